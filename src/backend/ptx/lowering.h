#pragma once

#include "backend/ptx/ptx.h"
#include "spinir/nir/builder.h"

/// The passes that bring NIR down to what PTX has an instruction for.
namespace spinir::backend::ptx {

constexpr uint32_t kWarpSize = 32;
constexpr uint32_t kMostThreads = 1024;
/// The first GPUs with redux, bfloat16 and the larger forms of mma.
constexpr uint32_t kAmpere = 80;
/// In bytes. The kernel parameter is aligned to it.
constexpr uint32_t kWidestAccess = 16;

template <class... Parts>
[[noreturn]] void refuse(const Parts&... feature) {
  fail(ErrorCode::unsupported, "the PTX back end does not support ", feature...);
}

/// Vulkan and OpenGL let any instruction flush them, unless the shader says otherwise.
inline bool keeps_denormals(const nir::Shader& shader) {
  return shader.environment == nir::Environment::opencl ||
         shader.entry_point().find(nir::ExecutionMode::denorm_preserve);
}

/// Refuses a stage, an execution mode or an instruction that the back end lacks.
void check_features(const nir::Shader& shader);

/// Lets a kernel divide, take roots and compute the commonest functions as roughly as OpenCL allows. It marks the first
/// two with InstrFlags::relaxed_precision, and must run before libclc's functions are inlined.
void use_opencl_bounds(nir::Shader& shader, Precision precision);

/// Turns cooperative matrices into arrays, and their ops into what each thread does. Optimise afterwards.
bool lower_matrices(nir::Shader& shader, uint32_t sm);

/// Makes each turn of a short counted loop do the work of several. Optimise afterwards.
bool unroll_partly(nir::Shader& shader);

/// Gives a phi of generic pointers the mode that all of them come from.
bool infer_address_spaces(nir::Shader& shader);

/// Marks the loads from each `restrict` argument that the kernel neither writes through nor hands on.
void mark_unchanging_loads(nir::Shader& shader);

/// Turns a[i + c] into (&a[i])[c], for lower_explicit_io() to take next.
bool split_indices(nir::Shader& shader);

/// Makes constants of the private variables that keep their initializer, so that no thread fills a copy of its own.
void move_tables_to_constant_memory(nir::Shader& shader);

/// Builds the atomics that PTX lacks from compare-and-swap, and those on private memory from a load and a store.
bool lower_atomics(nir::Shader& shader);

/// Leaves ballots, shuffles and native reductions. `has_whole_warps` promises that each warp starts with 32 threads.
void lower_warp_ops(nir::Shader& shader, uint32_t sm, bool has_whole_warps);

/// Picks the instructions for halves, dot products of bytes and a few more, while vectors are still whole.
void select_instructions(nir::Shader& shader, uint32_t sm);

/// Divides integers by constants with a multiplication, and those of 64 bits in 32 where they fit. They must be
/// scalars.
bool lower_division(nir::Shader& shader);

/// Where the flags allow, orders sums of scalars so that every product can be fused. It leaves dead code.
bool reorder_sums(nir::Shader& shader);

/// Whether the instruction of this op has a form that flushes denormals.
bool flushes_natively(const nir::Instr& alu);

/// A scalar or packing op in terms of simpler ones, or null if it needs no change.
nir::Def* expand_integer_op(nir::Builder& b, const nir::Instr& alu);
nir::Def* expand_encoding_op(nir::Builder& b, const nir::Instr& alu);

}  // namespace spinir::backend::ptx
