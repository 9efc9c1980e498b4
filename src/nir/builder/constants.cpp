#include <algorithm>
#include <array>

#include "spinir/nir/builder.h"
#include "spinir/nir/evaluate.h"

namespace spinir::nir {
namespace {

// Past this many leaves, a loop is smaller than a store for each.
constexpr unsigned kLongestUnrolledFill = 16;

Def* address_of(Builder& b, const Constant& address) {
  Def* pointer = b.deref_var(address.variable);
  const Shape offset_shape = b.shader().types.pointer_bits;
  if (address.value != 0) {
    Def* bytes = b.deref_cast(pointer, scalar_type(BaseType::uint8));
    pointer = b.deref_ptr_as_array(bytes, b.imm(offset_shape, address.value));
  }
  const Shape shape = address.type->shape;
  if (!shape.is_pointer()) return b.ptr_to_int(shape, pointer);
  return shape == pointer->shape ? pointer : b.deref_cast(pointer, pointer->type(), shape.mode());
}

[[gnu::noinline]] Def* splat_constant(Builder& b, Shape shape, uint64_t bits) {
  Components components;
  components.fill(bits);
  return b.load_const(shape, components);
}

Def* vector_constant(Builder& b, const Constant& value) {
  const unsigned count = value.type->shape.components;
  const auto is_plain = [](const Constant* part) { return part->kind <= ConstantKind::zero; };
  if (std::ranges::all_of(value.elements, is_plain)) {
    Components bits;
    for (unsigned i = 0; i < count; ++i) bits[i] = value.element(i)->value;
    return b.load_const(value.type->shape, bits);
  }
  std::array<AluSrc, kMaxComponents> parts;
  for (unsigned i = 0; i < count; ++i) parts[i] = b.constant(*value.element(i));
  return b.vec(std::span(parts).first(count));
}

}  // namespace

Def* Builder::load_const(Shape shape, std::span<const uint64_t> components) {
  Instr* instr = function_->create_instr(Op::load_const, shape, 0, shape.components);
  for (unsigned i = 0; i < shape.components; ++i) instr->payload()[i] = components[i] & bit_mask(shape.bits);
  return insert(instr);
}

Def* Builder::imm(Shape shape, uint64_t bits) {
  if (shape.components != 1) return splat_constant(*this, shape, bits);
  Instr* instr = function_->create_instr(Op::load_const, shape, 0, 1);
  instr->payload()[0] = bits & bit_mask(shape.bits);
  return insert(instr);
}

Def* Builder::imm_float(Shape shape, double value) { return imm(shape, encode_float(value, shape.bits)); }

Def* Builder::undef(Shape shape) { return insert(function_->create_instr(Op::undefined, shape, 0, 0)); }

Def* Builder::constant(const Constant& value) {
  const Shape shape = value.type->shape;
  if (value.is_open()) return load_spec_constant(shape, &value);
  if (value.kind == ConstantKind::address) return address_of(*this, value);
  if (!value.elements.empty()) return vector_constant(*this, value);
  if (!shape.is_pointer()) return imm(shape, value.value);
  // A pointer of kind `scalar` is one that was made from a number.
  return value.kind == ConstantKind::zero ? null_ptr(shape)
                                          : int_to_ptr(shape, imm(shader().types.pointer_bits, value.value));
}

void Builder::store_constant(Def* deref, const Constant& value) {
  const Type* type = deref->type();
  const bool is_zero = value.kind == ConstantKind::zero;
  const auto store_child = [&](Def* child, uint32_t index) {
    store_constant(child,
                   is_zero ? Constant{.type = child->type(), .kind = ConstantKind::zero} : *value.element(index));
  };
  if (type->is_leaf()) {
    store(deref, constant(value));
  } else if (type->is(TypeKind::cooperative_matrix)) {
    cmat_construct(deref, is_zero ? imm(type->element->shape, 0) : constant(*value.elements[0]));
  } else if (type->is(TypeKind::array) && value.kind != ConstantKind::composite &&
             type->leaves > kLongestUnrolledFill) {
    Def* count = type->length.open ? u2u(constant(*type->length.open), 32) : imm32(type->length.value);
    for_range(count, [&](Def* i) { store_child(deref_array(deref, i), 0); });
  } else {
    for (uint32_t i = 0; i < type->num_children(); ++i) store_child(deref_child(deref, i), i);
  }
}

}  // namespace spinir::nir
