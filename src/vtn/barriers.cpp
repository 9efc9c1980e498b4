#include <bit>

#include "mapping/mapping.h"
#include "vtn/semantics.h"

namespace spinir::vtn {
namespace {

using nir::Scope;
using nir::Semantics;
using Bits = spv::MemorySemantics;

constexpr Bits kOrderings = Bits::Acquire | Bits::Release | Bits::AcquireRelease | Bits::SequentiallyConsistent;
constexpr Semantics kIgnoredByVulkan = Semantics::subgroup | Semantics::global | Semantics::atomic_counter;
constexpr Semantics kMemory =
    kIgnoredByVulkan | Semantics::buffer | Semantics::shared | Semantics::image | Semantics::output;

bool is_dynamic(Translator& t, Id id) { return t.is_kernel() && !t.try_literal(id) && t.int_scalar(id); }

Semantics ordering(Translator& t, Bits bits) {
  switch (bits) {
    case Bits::Relaxed: return Semantics::none;
    case Bits::Acquire: return Semantics::acquire;
    case Bits::Release: return Semantics::release;
    case Bits::AcquireRelease: return kAcquireRelease;
    case Bits::SequentiallyConsistent: return kAcquireRelease | Semantics::sequential;
    default:
      // glslang set all four until July 2016.
      t.warn("the memory semantics have more than one ordering; taking AcquireRelease");
      return kAcquireRelease;
  }
}

nir::Barrier::Indices read_barrier(Translator& t, spv::ControlBarrier op) {
  const Scope execution = t.scope(op.execution());
  return {execution, memory_scope(t, op.memory()), memory_semantics(t, op.semantics())};
}

}  // namespace

Scope memory_scope(Translator& t, Id id) { return is_dynamic(t, id) ? Scope::cross_device : t.scope(id); }

Semantics memory_semantics(Translator& t, Id id) {
  if (is_dynamic(t, id))
    return kAcquireRelease | Semantics::sequential | Semantics::shared | Semantics::global | Semantics::image;

  const auto bits = static_cast<Bits>(t.literal(id));
  const Bits others = bits & ~kOrderings;
  Semantics semantics = mapping::each_bit(others, mapping::to_semantics);
  if (std::popcount(static_cast<uint32_t>(semantics)) != std::popcount(static_cast<uint32_t>(others)))
    t.warn("ignoring unknown memory semantics bits");
  if (t.shader.environment == nir::Environment::vulkan) semantics &= ~kIgnoredByVulkan;
  return semantics | ordering(t, bits & kOrderings);
}

void handle(Translator& t, spv::ControlBarrier op) {
  nir::Barrier::Indices barrier = read_barrier(t, op);
  if (t.has_workaround(Workaround::glslang_cs_barrier) && t.has_stage(nir::Stage::compute) &&
      (barrier.execution_scope == Scope::workgroup || barrier.execution_scope == Scope::device) &&
      t.try_literal(op.semantics()) == 0U) {
    barrier = {Scope::workgroup, Scope::workgroup, kAcquireRelease | Semantics::shared};
  }
  // In the stages whose invocations share their outputs, a barrier orders those without being asked.
  if (t.has_stage(nir::Stage::tess_ctrl) || t.has_stage(nir::Stage::task) || t.has_stage(nir::Stage::mesh)) {
    barrier.semantics |= kAcquireRelease | Semantics::output;
    barrier.memory_scope = std::max(barrier.memory_scope, Scope::workgroup);
  }
  t.b.barrier(barrier);
}

void handle(Translator& t, OneOf<spv::ControlBarrierArriveINTEL, spv::ControlBarrierWaitINTEL> op) {
  const auto [execution, memory, semantics] = read_barrier(t, op.as<spv::ControlBarrier>());
  if (op.is<spv::ControlBarrierArriveINTEL>()) {
    t.b.barrier_arrive({execution, memory, semantics});
  } else {
    t.b.barrier_wait({execution, memory, semantics});
  }
}

void handle(Translator& t, spv::MemoryBarrier op) {
  const Scope scope = memory_scope(t, op.memory());
  const Semantics semantics = memory_semantics(t, op.semantics());
  // A fence that orders nothing has no effect.
  if (has(semantics, kAcquireRelease) && has(semantics, kMemory)) t.b.barrier({Scope::none, scope, semantics});
}

}  // namespace spinir::vtn
