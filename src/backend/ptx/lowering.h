#pragma once

#include "backend/ptx/ptx.h"
#include "spinir/nir/builder.h"

/// The passes that bring NIR down to what PTX has an instruction for.
namespace spinir::backend::ptx {

constexpr uint32_t kWarpSize = 32;
/// In bytes. The kernel parameter is aligned to it.
constexpr uint32_t kWidestAccess = 16;

template <class... Parts>
[[noreturn]] void refuse(const Parts&... feature) {
  fail(ErrorCode::unsupported, "the PTX back end does not support ", feature...);
}

/// Zero if the op has no such index.
template <class Value>
Value index_of(const nir::Instr& instr, nir::Index index) {
  const uint32_t* word = instr.find(index);
  return static_cast<Value>(word ? *word : 0);
}

/// Refuses a stage, an execution mode or an instruction that the back end lacks.
void check_features(const nir::Shader& shader);

/// Makes constants of the private variables that keep their initializer, so that no thread fills a copy of its own.
void move_tables_to_constant_memory(nir::Shader& shader);

/// Lays out the kernel parameter, and turns all that the host supplies into a load_push_constant at its offset there.
/// Only the arguments that point into shared memory stay as load_kernel_input.
Launch lower_launch(nir::Shader& shader);

/// Builds the atomics that PTX lacks from compare-and-swap, and those on private memory from a load and a store.
bool lower_atomics(nir::Shader& shader);

/// Gives reductions and scans a path of five steps, which a warp takes when all of it is active.
bool add_full_warp_reductions(nir::Shader& shader);

/// Whether the instruction of this op has a form that flushes denormals.
bool flushes_natively(const nir::Instr& alu);

/// A scalar or packing op in terms of simpler ones, or null if it needs no change.
nir::Def* expand_integer_op(nir::Builder& b, const nir::Instr& alu);
nir::Def* expand_encoding_op(nir::Builder& b, const nir::Instr& alu);

}  // namespace spinir::backend::ptx
