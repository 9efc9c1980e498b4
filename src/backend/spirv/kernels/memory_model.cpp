// In OpenCL a barrier or an atomic orders all accesses to the memory that it names. In Vulkan it orders only those that
// are not private, and makes nothing visible unless it says so.

#include "backend/spirv/kernels/lowering.h"
#include "nir/lower/derefs.h"
#include "nir/op_ranges.h"

namespace spinir::backend::spirv::kernels {

using namespace nir;

namespace {

template <class Value>
void set(const Instr& instr, Index index, Value value) {
  *instr.find(index) = static_cast<uint32_t>(value);
}

// Every queue that runs kernels is of one family, and that scope needs no feature of its own.
Scope scope_for(const Instr& instr) {
  const auto scope = static_cast<Scope>(*instr.find(Index::memory_scope));
  if (instr.num_srcs == 0) return std::min(scope, Scope::queue_family);
  // Compilers give OpenCL 1.2's atomics the scope of a workgroup, even in global memory.
  return instr.src(0)->mode() == Mode::shared ? Scope::workgroup : Scope::queue_family;
}

/// Returns the memory that the barrier or atomic orders.
Semantics restate_ordering(const Instr& instr) {
  auto semantics = static_cast<Semantics>(*instr.find(Index::semantics));
  set(instr, Index::memory_scope, scope_for(instr));
  if (!has(semantics, Semantics::acquire | Semantics::release)) return Semantics::none;
  if (instr.num_srcs != 0) semantics |= instr.src(0)->mode() == Mode::shared ? Semantics::shared : Semantics::global;
  if (has(semantics, Semantics::acquire)) semantics |= Semantics::make_visible;
  if (has(semantics, Semantics::release)) semantics |= Semantics::make_available;
  set(instr, Index::semantics, semantics);
  return semantics;
}

void restate_access(const Instr& instr, Semantics ordered) {
  const Mode mode = instr.src(0)->mode();
  const Semantics own = mode == Mode::shared    ? Semantics::shared
                        : mode == Mode::global  ? Semantics::global
                        : mode == Mode::uniform ? Semantics::image
                                                : Semantics::none;
  auto access = static_cast<Access>(*instr.find(Index::access));
  if (has(ordered, own)) access |= Access::non_private;
  // Programs for OpenCL 1.2 have no other way to see what other workgroups write.
  if (own != Semantics::none && has(access, Access::volatile_)) {
    access |= Access::non_private | (instr.shape.empty() ? Access::available : Access::visible);
    set(instr, Index::memory_scope, scope_for(instr));
  }
  set(instr, Index::access, access);
}

}  // namespace

void adopt_vulkan_memory_model(Shader& shader) {
  Semantics ordered = Semantics::none;
  for_each_instr(shader, [&](const Instr& instr) {
    if (instr.find(Index::semantics)) ordered |= restate_ordering(instr);
  });
  for_each_instr(shader, [&](const Instr& instr) {
    if (instr.op == Op::load_deref || instr.op == Op::store_deref ||
        is_between(instr.op, Op::image_deref_load, Op::image_deref_store))
      restate_access(instr, ordered);
  });
}

}  // namespace spinir::backend::spirv::kernels
