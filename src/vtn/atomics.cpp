#include "vtn/operands.h"
#include "vtn/semantics.h"

namespace spinir::vtn {
namespace {

using nir::AtomicOp;
using nir::Semantics;

/// The memory that the ordering of an atomic covers because the atomic itself is there.
Semantics own_memory(const Translator& t, Mode mode) {
  switch (mode) {
    case Mode::ssbo: return Semantics::buffer;
    case Mode::shared: return Semantics::shared;
    case Mode::global: return t.is_kernel() ? Semantics::global : Semantics::buffer;
    case Mode::generic: return Semantics::shared | Semantics::global;
    case Mode::uniform: return Semantics::image;
    case Mode::atomic_counter: return Semantics::atomic_counter;
    default: return Semantics::none;
  }
}

bool takes_atomics(Mode mode, bool writes) {
  if (mode == Mode::ubo || mode == Mode::constant || mode == Mode::push_const || mode == Mode::shader_record)
    return !writes;
  return mode != Mode::shader_in && mode != Mode::system && mode != Mode::uniform && mode != Mode::tile_image;
}

/// Where an atomic acts, in memory or in an image, and how it is ordered.
class Atomic {
 public:
  Atomic(Translator& t, Id pointer_id, const Type* type, Id scope, Id semantics, bool writes = true)
      : t_(t), type_(type), texel_(t.texel_pointer(pointer_id)), scope_(memory_scope(t, scope)) {
    const bool is_half_vector = type->is(TypeKind::vector) && type->base == BaseType::float16 &&
                                (type->shape.components == 2 || type->shape.components == 4);
    require(is_half_vector || (type->is(TypeKind::scalar) && (is_integer(type->base) || is_float(type->base))),
            "atomics do not apply to ", type);
    if (texel_) {
      access_ = texel_->access;
      const BaseType base = texel_->image->type()->base;
      require(is_half_vector || base == BaseType::void_ || bit_size(base) == type->shape.bits,
              "the pointer points to a texel of ", base, ", not to ", type);
    } else {
      const Value& pointer = t.pointer(pointer_id);
      access_ = access_of(t, pointer);
      deref_ = t.deref(pointer, type);
      require(takes_atomics(deref_->mode(), writes), "atomics do not apply to ", deref_->mode(), " memory");
      require(deref_->type()->shape == type->shape, "the pointer points to ", deref_->type(), ", not to ", type);
    }
    order(semantics);
  }

  void order(Id semantics) {
    semantics_ |= memory_semantics(t_, semantics);
    // Only the Vulkan memory model asks that every storage class be named.
    if (has(semantics_, kAcquireRelease) && !t_.shader.vulkan_memory_model)
      semantics_ |= own_memory(t_, texel_ ? Mode::uniform : deref_->mode());
  }

  Def* load() const {
    if (!texel_) return t_.b.deref_atomic_load(type_->shape, deref_, {access_, scope_, semantics_});
    return t_.b.image_deref_atomic_load(type_->shape, texel_->image, texel_->coord, texel_->sample,
                                        {access_, scope_, semantics_});
  }

  void store(Def* value) const {
    if (texel_) {
      t_.b.image_deref_atomic_store(texel_->image, texel_->coord, texel_->sample, value, {access_, scope_, semantics_});
    } else {
      t_.b.deref_atomic_store(deref_, value, {access_, scope_, semantics_});
    }
  }

  Def* modify(AtomicOp op, Def* value) const {
    require(op == AtomicOp::xchg || (op >= AtomicOp::fadd) == is_float(type_->base), op, " does not apply to ", type_);
    if (!texel_) return t_.b.deref_atomic(deref_, value, {op, access_, scope_, semantics_});
    return t_.b.image_deref_atomic(texel_->image, texel_->coord, texel_->sample, value,
                                   {op, access_, scope_, semantics_});
  }

  Def* swap(Def* compare, Def* value) const {
    constexpr AtomicOp kOp = AtomicOp::cmpxchg;
    require(is_integer(type_->base), kOp, " does not apply to ", type_);
    if (!texel_) return t_.b.deref_atomic_swap(deref_, compare, value, {kOp, access_, scope_, semantics_});
    return t_.b.image_deref_atomic_swap(texel_->image, texel_->coord, texel_->sample, compare, value,
                                        {kOp, access_, scope_, semantics_});
  }

 private:
  Translator& t_;
  const Type* type_;
  const TexelPointer* texel_;
  Def* deref_ = nullptr;
  Access access_ = Access::none;
  nir::Scope scope_;
  Semantics semantics_ = Semantics::none;
};

AtomicOp atomic_op(spv::Op opcode) {
  switch (opcode) {
    case spv::Op::AtomicExchange: return AtomicOp::xchg;
    case spv::Op::AtomicSMin: return AtomicOp::imin;
    case spv::Op::AtomicUMin: return AtomicOp::umin;
    case spv::Op::AtomicSMax: return AtomicOp::imax;
    case spv::Op::AtomicUMax: return AtomicOp::umax;
    case spv::Op::AtomicAnd: return AtomicOp::iand;
    case spv::Op::AtomicOr: return AtomicOp::ior;
    case spv::Op::AtomicXor: return AtomicOp::ixor;
    case spv::Op::AtomicFAddEXT: return AtomicOp::fadd;
    case spv::Op::AtomicFMinEXT: return AtomicOp::fmin;
    case spv::Op::AtomicFMaxEXT: return AtomicOp::fmax;
    default: return AtomicOp::iadd;
  }
}

const Type* flag_type() { return nir::scalar_type(BaseType::uint32); }

}  // namespace

void handle(Translator& t, spv::AtomicLoad op) {
  t.define(op, Atomic(t, op.pointer(), t.type(op.result_type()), op.memory(), op.semantics(), false).load());
}

void handle(Translator& t, spv::AtomicStore op) {
  const Value& value = t.value(op.value());
  Atomic(t, op.pointer(), value.type, op.memory(), op.semantics()).store(value.def);
}

void handle(Translator& t, OneOf<spv::AtomicIAdd, spv::AtomicISub, spv::AtomicExchange, spv::AtomicSMin,
                                 spv::AtomicUMin, spv::AtomicSMax, spv::AtomicUMax, spv::AtomicAnd, spv::AtomicOr,
                                 spv::AtomicXor, spv::AtomicFAddEXT, spv::AtomicFMinEXT, spv::AtomicFMaxEXT>
                               op) {
  const Type* type = t.type(op.result_type());
  const Atomic atomic(t, op.pointer(), type, op.memory(), op.semantics());
  Def* value = t.value(op.value(), type).def;
  if (op.is<spv::AtomicISub>()) value = t.b.ineg(value);
  t.define(op, atomic.modify(atomic_op(op.opcode()), value));
}

void handle(Translator& t, OneOf<spv::AtomicIIncrement, spv::AtomicIDecrement> op) {
  const Type* type = t.type(op.result_type());
  const Atomic atomic(t, op.pointer(), type, op.memory(), op.semantics());
  t.define(op, atomic.modify(AtomicOp::iadd, t.b.imm(type->shape, op.is<spv::AtomicIIncrement>() ? 1 : UINT64_MAX)));
}

void handle(Translator& t, OneOf<spv::AtomicCompareExchange, spv::AtomicCompareExchangeWeak> op) {
  const Type* type = t.type(op.result_type());
  Atomic atomic(t, op.pointer(), type, op.memory(), op.equal());
  // NIR has one ordering for both outcomes.
  atomic.order(op.unequal());
  Def* comparator = t.value(op.comparator(), type).def;
  t.define(op, atomic.swap(comparator, t.value(op.value(), type).def));
}

void handle(Translator& t, spv::AtomicFlagTestAndSet op) {
  const Atomic atomic(t, op.pointer(), flag_type(), op.memory(), op.semantics());
  Def* old = atomic.modify(AtomicOp::xchg, t.b.imm32(1));
  t.define(op, t.b.ine(old, t.b.imm32(0)));
}

void handle(Translator& t, spv::AtomicFlagClear op) {
  const Atomic atomic(t, op.pointer(), flag_type(), op.memory(), op.semantics());
  atomic.store(t.b.imm32(0));
}

}  // namespace spinir::vtn
