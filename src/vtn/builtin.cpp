#include "vtn/builtin.h"

#include <numbers>

namespace spinir::vtn {

const Type* float_result(Translator& t, spv::Instruction op) {
  const Type* type = t.type(op.result_type_id());
  require(type->is_scalar_or_vector() && is_float(type->base), "the result must be a float, but its type is ", type);
  return type;
}

const Type* integer_result(Translator& t, spv::Instruction op) {
  const Type* type = t.type(op.result_type_id());
  require(type->is_scalar_or_vector() && is_integer(type->base), "the result must be an integer, but its type is ",
          type);
  return type;
}

Var integer_operand(Translator& t, Id id, Shape shape) {
  const Value& found = t.integer(id);
  require(found.type->shape == shape, "%", id, " must have the shape ", shape, ", but its type is ", found.type);
  return {t.b, found.def};
}

Var integer_operand_of_width(Translator& t, Id id, unsigned components) {
  return integer_operand(t, id, {t.integer(id).def->bit_size(), components});
}

Var exponent_operand(Translator& t, Id id, unsigned components) {
  const bool is_shared = t.integer(id).def->num_components() == 1;
  return integer_operand(t, id, {32, is_shared ? 1 : components});
}

void store_integers(Translator& t, Id pointer, Def* value) {
  const Type* pointee = t.pointer(pointer).type->element;
  const bool with_sign = pointee && is_signed(pointee->base);
  t.store(pointer,
          Value(nir::vector_type(nir::integer_type(value->bit_size(), with_sign), value->num_components()), value));
}

void Builtin::translate(Translator& t, spv::Instruction op, std::span<const Id> operands) const {
  const Type* type = domain_ == floats ? float_result(t, op) : integer_result(t, op);
  std::array<nir::AluSrc, 3> srcs;
  for (size_t i = 0; i < operands.size(); ++i)
    srcs[i] = domain_ == floats ? t.value(operands[i], type).def : integer_operand(t, operands[i], type->shape).src();

  Def* result = nullptr;
  if (unary_)
    result = unary_({t.b, srcs[0]}).def();
  else if (binary_)
    result = binary_({t.b, srcs[0]}, {t.b, srcs[1]}).def();
  else if (ternary_)
    result = ternary_({t.b, srcs[0]}, {t.b, srcs[1]}, {t.b, srcs[2]}).def();
  else
    result = t.b.alu(op_, std::span(srcs).first(operands.size()));
  t.define(op.result_id(), type, result);
}

Var radians(const Var& x) { return x * (std::numbers::pi / 180); }

Var degrees(const Var& x) { return x * (180 / std::numbers::pi); }

Var step(const Var& edge, const Var& x) { return bcsel(x < edge, x.number(0), 1.0); }

Var smoothstep(const Var& from, const Var& to, const Var& x) {
  const Var along = fsat((x - from) / (to - from));
  return along * along * (3.0 - 2.0 * along);
}

Var cross(const Var& x, const Var& y) {
  return x.swizzled({1, 2, 0}) * y.swizzled({2, 0, 1}) - y.swizzled({1, 2, 0}) * x.swizzled({2, 0, 1});
}

Var fraction(const Var& x, const Var& whole) {
  if (has_all(x.builder().flags, InstrFlags::ninf | InstrFlags::nsz)) return x - whole;
  return with_sign_of(bcsel(x == whole, 0.0, fabs(x - whole)), x);
}

Var fast_tan(const Var& x) { return fsin(x) / fcos(x); }

Var fast_exp(const Var& x) { return fexp2(x * std::numbers::log2e); }

Var fast_log(const Var& x) { return flog2(x) * std::numbers::ln2; }

Var fast_length(const Var& x) { return x.size() == 1 ? Var(fabs(x)) : Var(fsqrt(dot(x, x))); }

Var count_leading_zeros(const Var& x) {
  return Var(isub(x.bits() - 1, Alu{Op::ufind_msb}(x))).converted(Op::u2u, x.bits());
}

Var count_trailing_zeros(const Var& x) {
  return Var(umin(Alu{Op::find_lsb}(x), x.bits())).converted(Op::u2u, x.bits());
}

}  // namespace spinir::vtn
