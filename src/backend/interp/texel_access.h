#pragma once

#include "backend/interp/decoder.h"
#include "backend/interp/machine.h"

/// What the steps of image intrinsics and of tex instructions share.
namespace spinir::interp {

/// What a step knows of its image's type. It fits one immediate.
struct ImageKind {
  static ImageKind of(const nir::Type* type, nir::BaseType texel);
  static ImageKind of(const Step& step) { return std::bit_cast<ImageKind>(step.imm[0]); }
  uint64_t immediate() const { return std::bit_cast<uint64_t>(*this); }

  nir::Dim dim;
  bool is_arrayed;
  nir::BaseType texel;  ///< As the shader reads or writes it.
  bool is_sparse = false;
  uint32_t detail = 0;  ///< Up to the op.
};

/// The handle for an index into one of the tables of lowered NIR.
Reg emit_indexed_handle(Decoder& d, Table table, Reg index);
/// Both fault if the descriptor is not bound.
const Descriptor& image_descriptor(const Machine& m, const Step& step, unsigned lane, Pointer handle);
const Sampler& sampler_of(const Machine& m, const Step& step, unsigned lane, Pointer handle);

/// Writes the step's results, and after them any residency code.
void set_texel(const Machine& m, const Step& step, unsigned lane, const Texel& texel);

// The sources of both are a handle and a level. A load has a sample and the coordinates after those.
void run_texel_load(Machine& m, const Step& step);
/// `detail` is the image_deref_* op that asks.
void run_image_query(Machine& m, const Step& step);

bool decode_tex(Decoder& d, const nir::Instr& instr);

}  // namespace spinir::interp
