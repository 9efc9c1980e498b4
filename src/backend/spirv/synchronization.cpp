// Scopes, memory semantics and memory operands, and the barriers and atomics that take them.

#include <algorithm>

#include "backend/spirv/emitter.h"
#include "mapping/mapping.h"

namespace spinir::backend::spirv {
namespace {

using nir::AtomicOp;
using nir::Index;
using nir::Scope;
using nir::Semantics;
using Bits = spv::MemorySemantics;

Bits storage_bits(const Emitter& e, Semantics semantics) {
  Bits bits{};
  if (has(semantics, Semantics::buffer | Semantics::global)) bits |= Bits::UniformMemory;
  if (has(semantics, Semantics::shared)) bits |= Bits::WorkgroupMemory;
  if (has(semantics, Semantics::image)) bits |= Bits::ImageMemory;
  // Without the Vulkan memory model, a barrier orders outputs unasked.
  if (has(semantics, Semantics::output) && e.shader.vulkan_memory_model) bits |= Bits::OutputMemory;
  return bits;
}

// Vulkan wants an order and the memory that it orders together or not at all, and has no sequential consistency.
Bits semantics_bits(const Emitter& e, Semantics semantics, Scope scope) {
  const bool acquires = has(semantics, Semantics::acquire);
  const bool releases = has(semantics, Semantics::release);
  Bits bits = storage_bits(e, semantics);
  if (bits == Bits{} || !(acquires || releases) || scope <= Scope::invocation) return {};
  bits |= acquires && releases ? Bits::AcquireRelease : acquires ? Bits::Acquire : Bits::Release;
  if (e.shader.vulkan_memory_model && releases && has(semantics, Semantics::make_available))
    bits |= Bits::MakeAvailable;
  if (e.shader.vulkan_memory_model && acquires && has(semantics, Semantics::make_visible)) bits |= Bits::MakeVisible;
  return bits;
}

Id emit_barrier(Emitter& e, const Instr& barrier, const Rule& rule) {
  const auto execution = index_of<Scope>(barrier, Index::execution_scope);
  auto memory = index_of<Scope>(barrier, Index::memory_scope);
  const Bits bits = semantics_bits(e, index_of<Semantics>(barrier, Index::semantics), memory);
  if (bits == Bits{}) memory = Scope::invocation;
  if (execution != Scope::none)
    return e.writer.effect(rule.opcode,
                           {e.scope(execution), e.scope(memory), e.types.uint32(static_cast<uint32_t>(bits))});
  if (bits == Bits{}) return nullptr;
  return e.writer.effect(spv::Op::MemoryBarrier, {e.scope(memory), e.types.uint32(static_cast<uint32_t>(bits))});
}

Id texel_pointer(Emitter& e, const Instr& atomic, Access access) {
  const Def* deref = atomic.src(0);
  const Id image = e.pointer(deref, access);
  if (!is_pointer_type(image->type)) refuse("Vulkan has no atomics on an image that is passed by value");
  const bool is_pair = atomic.num_components() > 1;
  const Id texel =
      e.types.vector_type(is_pair ? BaseType::float16 : deref->type()->base, is_pair ? atomic.num_components() : 1);
  OperandList operands{e.types.pointer_type(StorageClass::Image, pointee_of(image) ? texel : nullptr)};
  if (!pointee_of(image)) operands.add(e.types.type(deref->type()));
  operands.add({image, e.integer(atomic.src(1)), e.integer(atomic.src(2))});
  return e.writer.pure(pointee_of(image) ? spv::Op::ImageTexelPointer : spv::Op::UntypedImageTexelPointerEXT, operands,
                       image->traits);
}

spv::Op atomic_opcode(AtomicOp op) {
  using enum spv::Op;
  constexpr std::array<spv::Op, nir::kNumAtomicOps> kOpcodes = {
      AtomicIAdd,    AtomicSMin,    AtomicUMin,   AtomicSMax,     AtomicUMax,
      AtomicAnd,     AtomicOr,      AtomicXor,    AtomicExchange, AtomicCompareExchange,
      AtomicFAddEXT, AtomicFMinEXT, AtomicFMaxEXT};
  return kOpcodes[static_cast<unsigned>(op)];
}

void require_for_atomic(Emitter& e, spv::Op op, Id type) {
  using enum spv::Capability;
  constexpr std::array kAdd = {AtomicFloat16AddEXT, AtomicFloat32AddEXT, AtomicFloat64AddEXT};
  constexpr std::array kMinMax = {AtomicFloat16MinMaxEXT, AtomicFloat32MinMaxEXT, AtomicFloat64MinMaxEXT};
  const unsigned bits = bit_size(type->base);
  if (type->components > 1) {
    e.features.require(AtomicFloat16VectorNV, "an atomic on a vector");
  } else if (op == spv::Op::AtomicFAddEXT) {
    e.features.require(kAdd[bits / 32], name_of(op));
  } else if (op == spv::Op::AtomicFMinEXT || op == spv::Op::AtomicFMaxEXT) {
    e.features.require(kMinMax[bits / 32], name_of(op));
  } else if (bits == 64 && is_integer(type->base)) {
    e.features.require(Int64Atomics, "an atomic on a 64-bit integer");
  }
}

Id emit_atomic(Emitter& e, const Instr& atomic, const Rule& rule) {
  const auto access = index_of<Access>(atomic, Index::access);
  const auto scope = std::max(index_of<Scope>(atomic, Index::memory_scope), Scope::invocation);
  const auto semantics = index_of<Semantics>(atomic, Index::semantics);
  const Type* target = atomic.src(0)->type();
  const bool is_image = target->is(TypeKind::image);
  const Id pointer = is_image ? texel_pointer(e, atomic, access) : e.pointer(atomic.src(0), access);
  const Id type = pointee_of(pointer) ? pointee_of(pointer)
                  : is_image          ? e.types.vector_type(target->base)
                                      : e.types.type(target);
  const spv::Op op =
      rule.opcode != spv::Op::Nop ? rule.opcode : atomic_opcode(index_of<AtomicOp>(atomic, Index::atomic_op));
  require_for_atomic(e, op, type);

  const bool is_volatile = e.shader.vulkan_memory_model && has(semantics, Semantics::volatile_);
  const auto semantics_without = [&](Semantics dropped) {
    const Bits bits = semantics_bits(e, semantics & ~dropped, scope) | (is_volatile ? Bits::Volatile : Bits{});
    return e.types.uint32(static_cast<uint32_t>(bits));
  };
  OperandList operands;
  if (op != spv::Op::AtomicStore) operands.add(type);
  const Semantics impossible = op == spv::Op::AtomicLoad    ? Semantics::release
                               : op == spv::Op::AtomicStore ? Semantics::acquire
                                                            : Semantics::none;
  operands.add({pointer, e.scope(scope), semantics_without(impossible)});
  if (op == spv::Op::AtomicCompareExchange) operands.add(semantics_without(Semantics::release));
  // The new value comes before the one to compare with.
  for (unsigned i = atomic.num_srcs; i > (is_image ? 3U : 1U); --i)
    operands.add(e.value(atomic.src(i - 1), type->base));
  return e.writer.effect(op, operands);
}

constexpr Rule kRules[] = {
    {Op::barrier, emit_barrier, spv::Op::ControlBarrier},
    {Op::barrier_arrive, emit_barrier, spv::Op::ControlBarrierArriveINTEL},
    {Op::barrier_wait, emit_barrier, spv::Op::ControlBarrierWaitINTEL},
    {Op::deref_atomic_load, emit_atomic, spv::Op::AtomicLoad},
    {Op::deref_atomic_store, emit_atomic, spv::Op::AtomicStore},
    {Op::deref_atomic, emit_atomic},
    {Op::deref_atomic_swap, emit_atomic, spv::Op::AtomicCompareExchange},
    {Op::image_deref_atomic_load, emit_atomic, spv::Op::AtomicLoad},
    {Op::image_deref_atomic_store, emit_atomic, spv::Op::AtomicStore},
    {Op::image_deref_atomic, emit_atomic},
    {Op::image_deref_atomic_swap, emit_atomic, spv::Op::AtomicCompareExchange},
};

}  // namespace

std::span<const Rule> synchronization_rules() { return kRules; }

Id Emitter::scope(Scope scope) {
  if (scope == Scope::cross_device) scope = Scope::device;
  if (scope == Scope::device && shader.vulkan_memory_model)
    features.require(Capability::VulkanMemoryModelDeviceScope, "the Device scope");
  if (scope == Scope::queue_family && !shader.vulkan_memory_model) scope = Scope::device;
  return types.uint32(static_cast<uint32_t>(*mapping::to_spirv_scope(scope)));
}

void Emitter::add_memory_operands(OperandList& operands, const Def* deref, Access access, uint32_t align, Scope at,
                                  Access direction) {
  using enum spv::MemoryAccess;
  const Mode mode = deref->mode();
  const bool is_shared = mode == Mode::ssbo || mode == Mode::ubo || mode == Mode::shared || mode == Mode::global;
  const bool is_modelled = shader.vulkan_memory_model && is_shared;
  const bool has_scope = is_modelled && has(access, direction) && at != Scope::none;
  spv::MemoryAccess mask = None;
  if (has(access, Access::volatile_)) mask |= Volatile;
  if (mode == Mode::global) mask |= Aligned;
  if (has(access, Access::non_temporal)) mask |= Nontemporal;
  if (has_scope) mask |= direction == Access::visible ? MakePointerVisible : MakePointerAvailable;
  if (has_scope || (is_modelled && has(access, Access::non_private))) mask |= NonPrivatePointer;
  if (mask == None) return;
  operands.add(mask);
  if (mode == Mode::global) operands.add(std::max<uint32_t>(align, types.type_in(deref->type(), mode)->widest));
  if (has_scope) operands.add(scope(at));
}

}  // namespace spinir::backend::spirv
