#pragma once

#include <cstdint>

#include "spinir/nir/shader.h"

namespace spinir::nir {

/// Splits ALU ops into one for each component, and dot products into sums. Moves, vecs and packing ops stay.
bool lower_alu_to_scalar(Shader& shader);
bool lower_phis_to_scalar(Shader& shader);

struct BitSizeOptions {
  bool int8 = true;
  bool int16 = true;
  bool float16 = false;
};

/// Does narrow arithmetic in wider ops, with the same results. Narrow values remain in moves, conversions and memory.
bool lower_bit_size(Shader& shader, const BitSizeOptions& options = {});

/// Does 64-bit integer arithmetic and conversions in 32-bit ops. 64-bit values remain in moves, packing and memory.
bool lower_int64(Shader& shader);

struct TexOptions {
  bool projector = false;       ///< Divides the coordinate and the comparator.
  bool rect = false;            ///< Samples rectangle textures with normalised coordinates.
  bool fetch_offset = false;    ///< Adds the offset of a fetch to its coordinate.
  bool sample_offset = false;   ///< Adds other offsets too, where that is exact: in gathers and rectangle textures.
  bool gather_offsets = false;  ///< Splits a gather with four offsets into four gathers.
  bool implicit_lod = false;    ///< Samples level 0 in stages that have no derivatives.
};

bool lower_tex(Shader& shader, const TexOptions& options);

/// What a target lacks. All of it is rebuilt from ballot, shuffle and subgroup_local_invocation_id.
struct SubgroupOptions {
  uint32_t subgroup_size = 0;     ///< A power of two up to 128 that replaces the system value, or 0 if unknown.
  bool to_scalar = false;         ///< Operations on vectors.
  bool to_32bit = false;          ///< Moving values of other sizes between invocations.
  bool vote = false;              ///< vote_any, vote_all, vote_ieq and vote_feq.
  bool elect = false;             ///< elect and read_first_invocation.
  bool masks = false;             ///< The system values subgroup_eq_mask to subgroup_lt_mask.
  bool ballot_ops = false;        ///< inverse_ballot and the ballot_* ops.
  bool relative_shuffle = false;  ///< shuffle_xor, shuffle_up, shuffle_down and rotate.
  bool quad = false;              ///< The quad_* ops.
  bool reductions = false;        ///< reduce and the scans.
};

/// Operations with workgroup scope are left alone.
bool lower_subgroups(Shader& shader, const SubgroupOptions& options);

}  // namespace spinir::nir
