// Dot products of integers, and of small floats with an accumulator.

#include "vtn/alu_rules.h"
#include "vtn/builtin.h"

namespace spinir::vtn {
namespace {

// The components of an operand, extended to the size of the result.
Def* integer_factors(Translator& t, Id id, std::optional<spv::PackedVectorFormat> format, bool is_signed,
                     unsigned bits) {
  Def* factors = t.integer(id).def;
  if (factors->num_components() == 1) {
    require(format == spv::PackedVectorFormat::PackedVectorFormat4x8Bit && factors->bit_size() == 32,
            "a scalar operand must have 32 bits and a packed vector format");
    factors = t.b.unpack_32_4x8(factors);
  }
  require(factors->bit_size() <= bits, "the result must be at least as wide as the operands' components");
  return t.b.convert(is_signed ? Op::i2i : Op::u2u, factors, bits);
}

Def* integer_dot(Translator& t, spv::SDot op, std::optional<spv::PackedVectorFormat> format) {
  const spv::Op opcode = op.opcode();
  const bool first_is_signed = opcode != spv::Op::UDot && opcode != spv::Op::UDotAccSat;
  const bool second_is_signed = opcode == spv::Op::SDot || opcode == spv::Op::SDotAccSat;
  const unsigned bits = integer_result(t, op)->shape.bits;
  integer_operand(t, op.vector_2(), t.integer(op.vector_1()).type->shape);
  Def* first = integer_factors(t, op.vector_1(), format, first_is_signed, bits);
  Def* second = integer_factors(t, op.vector_2(), format, second_is_signed, bits);
  return t.b.fold_components(Op::iadd, t.b.imul(first, second));
}

Def* as_float32(nir::Builder& b, const Value& value) {
  const BaseType base = value.type->base;
  return is_encoded_float(base) ? b.alu(widening_op(base), {value.def}) : b.f2f(value.def, 32);
}

// Every form takes 32 bits of floats.
Def* float_factors(Translator& t, Id id, unsigned count) {
  const Value& factors = t.vector(id);
  require(factors.type->base >= BaseType::float16 && factors.type->shape == Shape(32 / count, count), "%", id,
          " must be ", count, " floats of ", 32 / count, " bits, but its type is ", factors.type);
  return as_float32(t.b, factors);
}

}  // namespace

void handle(Translator& t, OneOf<spv::SDot, spv::UDot, spv::SUDot> op) {
  t.define(op, integer_dot(t, op, op.packed_vector_format()));
}

// Only the last addition saturates. An overflow before it is undefined.
void handle(Translator& t, OneOf<spv::SDotAccSat, spv::UDotAccSat, spv::SUDotAccSat> op) {
  Def* product = integer_dot(t, op.as<spv::SDot>(), op.packed_vector_format());
  const Var accumulator = integer_operand(t, op.accumulator(), product->shape);
  t.define(op, t.b.alu(op.is<spv::UDotAccSat>() ? Op::uadd_sat : Op::iadd_sat, {product, accumulator.src()}));
}

void handle(Translator& t, OneOf<spv::FDot2MixAcc32VALVE, spv::FDot2MixAcc16VALVE, spv::FDot4MixAcc32VALVE> op) {
  const unsigned count = op.is<spv::FDot4MixAcc32VALVE>() ? 4 : 2;
  Def* first = float_factors(t, op.vector_1(), count);
  Def* second = float_factors(t, op.vector_2(), count);
  const BaseType base = op.is<spv::FDot2MixAcc16VALVE>() ? t.value(op.vector_1()).type->base : BaseType::float32;
  const Type* type = nir::scalar_type(base);
  t.require_same_type(t.type(op.result_type()), type);
  Def* accumulator = as_float32(t.b, t.value(op.accumulator(), type));
  Def* sum = t.b.fadd(t.b.fdot(first, second), accumulator);
  t.define(op.result(), type, base == BaseType::bfloat16 ? t.b.f2bf(sum) : t.b.f2f(sum, nir::bit_size(base)));
}

}  // namespace spinir::vtn
