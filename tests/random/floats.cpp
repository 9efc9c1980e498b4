// Float expressions that never round. Nothing here can tell the sign of a zero.
#include <algorithm>
#include <bit>
#include <cmath>

#include "random/generator.h"

namespace spinir::test::random {

using Glsl = spv::glsl::Op;
using OpenCl = spv::opencl::Op;

namespace {

/// What an op may take: the sum of four products in this range is still exact.
Range factor_range(uint32_t bits) { return bits == 16 ? Range{3, 1} : bits == 32 ? Range{7, 3} : Range{9, 4}; }

Range either(Range a, Range b) { return {std::max(a.magnitude, b.magnitude), std::max(a.fraction, b.fraction)}; }
Range sum(Range a, Range b) { return {either(a, b).magnitude + 1, either(a, b).fraction}; }
Range product(Range a, Range b) { return {a.magnitude + b.magnitude, a.fraction + b.fraction}; }
Range dot_product(Range a, Range b) { return product(product(a, b), {2, 0}); }

}  // namespace

Range tame_range(uint32_t bits) { return bits == 16 ? Range{3, 1} : Range{5, 2}; }

uint64_t float_bits(double number, uint32_t bits) {
  if (bits == 64) return std::bit_cast<uint64_t>(number);
  const auto single = std::bit_cast<uint32_t>(static_cast<float>(number));
  if (bits == 32 || number == 0) return single;
  return (single >> 16 & 0x8000) | ((single & 0x7fffffff) - ((127 - 15) << 23)) >> 13;
}

uint64_t tame_float(Rng& rng, uint32_t bits) {
  if (rng.one_in(2)) return float_bits(rng.pick({0.0, 1.0, 1.0, -1.0, 2.0, 0.5}), bits);
  const auto [magnitude, fraction] = tame_range(bits);
  const int most = 1 << (magnitude + fraction);
  return float_bits(std::ldexp(rng.between(-most, most), -static_cast<int>(fraction)), bits);
}

Value Generator::confine(Value value, Range range) {
  const Type* type = value.type;
  if (value.range.magnitude > range.magnitude) {
    const double most = 1U << range.magnitude;
    value =
        extended(Glsl::FClamp, OpenCl::Fclamp, type, {value.id, real_constant(type, -most), real_constant(type, most)},
                 {range.magnitude, value.range.fraction});
  }
  if (value.range.fraction <= range.fraction) return value;
  return extended(Glsl::Floor, OpenCl::Floor, type, {value.id}, {value.range.magnitude, 0});
}

Value Generator::tame(Value value) {
  return value.type->kind == Kind::real ? confine(value, tame_range(value.type->bits)) : value;
}

Value Generator::factor(const Type* type) { return confine(value(type), factor_range(type->bits)); }

Value Generator::real(const Type* type) {
  static constexpr Maker kMakers[] = {{8, &Generator::real_arithmetic}, {4, &Generator::real_unary},
                                      {2, &Generator::real_extreme},    {5, &Generator::real_conversion},
                                      {1, &Generator::vector_product},  {3, &Generator::matrix_product}};
  return make_one_of(kMakers, type);
}

Value Generator::real_arithmetic(const Type* type) {
  const Value a = factor(type);
  const Value b = factor(type);
  if (rng_.one_in(2)) return compute(rng_.pick({Op::FAdd, Op::FSub}), type, {a.id, b.id}, sum(a.range, b.range));
  if (!rng_.one_in(3)) return compute(Op::FMul, type, {a.id, b.id}, product(a.range, b.range));
  const Value c = factor(type);
  if (rng_.one_in(3))
    return extended(Glsl::FMix, OpenCl::Mad, type, {a.id, b.id, c.id},
                    dot_product(either(a.range, either(b.range, c.range)), either(b.range, c.range)));
  return extended(Glsl::Fma, OpenCl::Fma, type, {a.id, b.id, c.id}, sum(product(a.range, b.range), c.range));
}

Value Generator::real_unary(const Type* type) {
  const Value x = value(type);
  if (rng_.one_in(3)) return compute(Op::FNegate, type, {x.id}, x.range);
  if (rng_.one_in(3)) return extended(rng_.pick({Glsl::FAbs, Glsl::Fract}), OpenCl::Fabs, type, {x.id}, x.range);
  const auto [in_shader, in_kernel] = rng_.pick<std::pair<Glsl, OpenCl>>({{Glsl::Floor, OpenCl::Floor},
                                                                          {Glsl::Ceil, OpenCl::Ceil},
                                                                          {Glsl::Trunc, OpenCl::Trunc},
                                                                          {Glsl::RoundEven, OpenCl::Rint},
                                                                          {Glsl::FSign, OpenCl::Sign}});
  return extended(in_shader, in_kernel, type, {x.id}, {x.range.magnitude, 0});
}

Value Generator::real_extreme(const Type* type) {
  const Value a = factor(type);
  if (rng_.one_in(4))
    return extended(Glsl::FClamp, OpenCl::Fclamp, type, {a.id, real_constant(type, 0), real_constant(type, 1)},
                    {0, a.range.fraction});
  const Value b = factor(type);
  const auto [in_shader, in_kernel] = rng_.pick<std::pair<Glsl, OpenCl>>(
      {{Glsl::FMin, OpenCl::Fmin}, {Glsl::FMax, OpenCl::Fmax}, {Glsl::Step, OpenCl::Step}});
  return extended(in_shader, in_kernel, type, {a.id, b.id}, either(a.range, b.range));
}

Value Generator::real_conversion(const Type* type) {
  if (rng_.one_in(6))
    return compute(Op::Select, type,
                   {operand(types_.boolean(type->width())), real_constant(type, 1), real_constant(type, 0)});
  if (const Type* other = some_real(type->width()); other != type) {
    const Value x = confine(value(other), factor_range(std::min(type->bits, other->bits)));
    return compute(Op::FConvert, type, {x.id}, x.range);
  }
  const Type* from = some_integer(type->width());
  const uint32_t bits = rng_.between(2, static_cast<int>(tame_range(type->bits).magnitude));
  const bool is_signed = rng_.one_in(2);
  const Value small = compute(is_signed ? Op::ShiftRightArithmetic : Op::BitwiseAnd, from,
                              {operand(from), splat(from, is_signed ? from->bits - bits : (1U << bits) - 1)});
  return compute(is_signed ? Op::ConvertSToF : Op::ConvertUToF, type, {small.id}, {bits, 0});
}

Value Generator::vector_product(const Type* type) {
  const Value a = factor(type->is_vector() ? type : types_.basic(Kind::real, type->bits, rng_.between(2, 4)));
  const Value b = factor(type->is_vector() ? type->component() : a.type);
  return compute(type->is_vector() ? Op::VectorTimesScalar : Op::Dot, type, {a.id, b.id},
                 dot_product(a.range, b.range));
}

// Only tame matrices are kept, so a product that is a matrix gives up one column at once.
Value Generator::matrix_product(const Type* type) {
  if (is_kernel() || !type->is_vector()) return {};
  const Type* other = types_.basic(Kind::real, type->bits, rng_.one_in(2) ? type->width() : rng_.between(2, 4));
  const Type* matrix = types_.matrix(type, other->width());
  const Range range = dot_product(tame_range(type->bits), tame_range(type->bits));
  if (rng_.one_in(3)) return compute(Op::MatrixTimesVector, type, {operand(matrix), operand(other)}, range);
  if (rng_.one_in(3))
    return compute(Op::VectorTimesMatrix, type, {operand(other), operand(types_.matrix(other, type->width()))}, range);
  const Op op = rng_.pick({Op::OuterProduct, Op::MatrixTimesScalar, Op::MatrixTimesMatrix});
  const Type* right = op == Op::OuterProduct        ? other
                      : op == Op::MatrixTimesScalar ? type->component()
                                                    : types_.matrix(other, other->width());
  Words operands = {operand(op == Op::OuterProduct ? type : matrix), operand(right)};
  // Lavapipe 26.2 can crash on the product of two transposes.
  const auto is_transpose = [&](Id id) { return recipes_.contains(id) && recipes_.at(id).op == Op::Transpose; };
  if (std::ranges::all_of(operands, is_transpose)) operands[1] = constant(right).id;
  const Id whole = emit(op, matrix->id, operands);
  return compute(Op::CompositeExtract, type, {whole, rng_.below(other->width())}, range);
}

Value Generator::real_to_integer(const Type* type) {
  const Value x = tame(value(some_real(type->width())));
  if (rng_.one_in(2)) return compute(Op::ConvertFToS, type, {x.id});
  return compute(Op::ConvertFToU, type, {extended(Glsl::FAbs, OpenCl::Fabs, x.type, {x.id}, x.range).id});
}

Value Generator::real_comparison(const Type* type) {
  const Type* compared = some_real(type->width());
  // The twelve comparisons have consecutive opcodes.
  const auto op = static_cast<Op>(word(Op::FOrdEqual) + rng_.below(12));
  return compute(op, type, {value(compared).id, value(compared).id});
}

}  // namespace spinir::test::random
