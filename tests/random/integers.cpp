// Integer and boolean expressions.
#include "random/generator.h"

namespace spinir::test::random {

using Glsl = spv::glsl::Op;
using OpenCl = spv::opencl::Op;

Value Generator::integer(const Type* type) {
  static constexpr Maker kMakers[] = {
      {14, &Generator::integer_arithmetic},
      {2, &Generator::integer_unary},
      {4, &Generator::shift},
      {2, &Generator::quotient},
      {3, &Generator::extreme},
      {3, &Generator::shader_bits},
      {1, &Generator::shader_wide_arithmetic},
      {3, &Generator::kernel_function},
      {4, &Generator::integer_conversion},
      {2, &Generator::bitcast},
      {2, &Generator::real_to_integer},
  };
  return make_one_of(kMakers, type);
}

Value Generator::integer_arithmetic(const Type* type) {
  const Op op = rng_.pick({Op::IAdd, Op::IAdd, Op::ISub, Op::IMul, Op::BitwiseAnd, Op::BitwiseOr, Op::BitwiseXor});
  return compute(op, type, {operand(type), rng_.one_in(3) ? keep(constant(type)).id : operand(type)});
}

Value Generator::integer_unary(const Type* type) {
  const Id x = operand(type);
  if (rng_.one_in(4)) return extended(rng_.pick({Glsl::SAbs, Glsl::SSign}), OpenCl::Popcount, type, {x});
  return compute(rng_.pick({Op::Not, Op::SNegate}), type, {x});
}

Value Generator::shift(const Type* type) {
  const Op op = rng_.pick({Op::ShiftLeftLogical, Op::ShiftRightLogical, Op::ShiftRightArithmetic});
  const Type* count = !is_kernel() && rng_.one_in(3) ? some_integer(type->width()) : type;
  const Id x = operand(type);
  if (!rng_.one_in(3))
    return compute(op, type, {x, splat(count, rng_.pick({1U, 8U, 24U, 31U, rng_.below(64)}) % type->bits)});
  return compute(op, type, {x, compute(Op::BitwiseAnd, count, {operand(count), splat(count, type->bits - 1)}).id});
}

Value Generator::quotient(const Type* type) {
  const Op op = rng_.pick({Op::UDiv, Op::UMod, Op::SDiv, Op::SRem, Op::SMod});
  const uint64_t positive = (uint64_t{1} << (type->bits - 1)) - 1;
  // Vulkan leaves the remainders of negative numbers undefined.
  const bool takes_negatives = is_kernel() || (op != Op::SRem && op != Op::SMod);
  Id x = operand(type);
  if (!takes_negatives) x = compute(Op::BitwiseAnd, type, {x, splat(type, positive)}).id;
  const bool negates = takes_negatives && rng_.one_in(4);
  // The divisor is neither 0 nor -1.
  if (rng_.one_in(2)) {
    const uint64_t divisor = std::max<uint64_t>(some_bits(type->bits) & positive, 1);
    return compute(op, type, {x, splat(type, negates ? ~divisor : divisor)});
  }
  const Words masked = {operand(type), splat(type, rng_.pick<uint64_t>({0x3f, positive}))};
  const Id divisor = compute(Op::BitwiseOr, type, {compute(Op::BitwiseAnd, type, masked).id, splat(type, 1)}).id;
  return compute(op, type, {x, negates ? compute(Op::Not, type, {divisor}).id : divisor});
}

Value Generator::extreme(const Type* type) {
  const auto [in_shader, in_kernel] = rng_.pick<std::pair<Glsl, OpenCl>>(
      {{Glsl::UMin, OpenCl::UMin}, {Glsl::UMax, OpenCl::UMax}, {Glsl::SMin, OpenCl::SMin}, {Glsl::SMax, OpenCl::SMax}});
  if (!rng_.one_in(6)) return extended(in_shader, in_kernel, type, {operand(type), operand(type)});
  return extended(Glsl::SClamp, OpenCl::SClamp, type,
                  {operand(type), splat(type, -rng_.between(0, 100)), splat(type, rng_.between(0, 100))});
}

// Vulkan has these for 32 bits alone.
Value Generator::shader_bits(const Type* type) {
  if (is_kernel() || type->bits != 32) return {};
  const Id x = operand(type);
  if (rng_.one_in(4)) return compute(rng_.pick({Op::BitCount, Op::BitReverse}), type, {x});
  if (rng_.one_in(3)) {
    const Glsl search = rng_.pick({Glsl::FindILsb, Glsl::FindUMsb, Glsl::FindSMsb});
    if (search != Glsl::FindSMsb) return extended(search, search, type, {x});
    // Lavapipe 26.2 gives 0 for -1, so the operand is kept from being the negation of a power of two.
    const Id cleared = compute(Op::BitwiseAnd, type, {x, splat(type, ~3U)}).id;
    return extended(search, search, type, {compute(Op::BitwiseOr, type, {cleared, splat(type, 1)}).id});
  }
  const uint32_t count = rng_.below(33);
  const Words field = {rng_.one_in(2) ? number(rng_.below(33 - count)) : index_below(33 - count), number(count)};
  if (rng_.one_in(3)) return compute(Op::BitFieldInsert, type, Words{x, operand(type)} + field);
  return compute(rng_.pick({Op::BitFieldUExtract, Op::BitFieldSExtract}), type, Words{x} + field);
}

Value Generator::shader_wide_arithmetic(const Type* type) {
  if (is_kernel()) return {};
  const Op op = rng_.pick({Op::IAddCarry, Op::ISubBorrow, Op::UMulExtended, Op::SMulExtended});
  const Id pair = writer_.intern(Op::TypeStruct, 0, {type->id, type->id});
  return compute(Op::CompositeExtract, type,
                 {emit(op, pair, {operand(type), operand(type)}), rng_.one_in(4) ? 0U : 1U});
}

Value Generator::kernel_function(const Type* type) {
  if (!is_kernel()) return {};
  const bool is_unary = rng_.one_in(5);
  const OpenCl function = is_unary ? rng_.pick({OpenCl::Clz, OpenCl::Ctz})
                                   : rng_.pick({OpenCl::SAddSat, OpenCl::UAddSat, OpenCl::SSubSat, OpenCl::USubSat,
                                                OpenCl::SHadd, OpenCl::UHadd, OpenCl::SRhadd, OpenCl::URhadd,
                                                OpenCl::SMulHi, OpenCl::UMulHi, OpenCl::Rotate, OpenCl::UAbsDiff});
  return extended(function, function, type, is_unary ? Words{operand(type)} : Words{operand(type), operand(type)});
}

Value Generator::resize(Value from, const Type* type, bool is_signed) {
  return from.type == type ? from : compute(is_signed ? Op::SConvert : Op::UConvert, type, {from.id});
}

Value Generator::integer_conversion(const Type* type) {
  if (rng_.one_in(4))
    return compute(Op::Select, type, {operand(types_.boolean(type->width())), splat(type, 1), splat(type, 0)});
  const Value from = value(some_integer(type->width()));
  return resize(from, type, rng_.one_in(2));
}

Value Generator::bitcast(const Type* type) {
  const uint32_t bits = rng_.pick({8, 16, 32, 64});
  const uint32_t total = type->bits * type->width();
  if (bits == type->bits || type->width() == 3 || total < bits || total > 4 * bits) return {};
  return compute(Op::Bitcast, type, {operand(types_.integer(bits, total / bits))});
}

Value Generator::boolean(const Type* type) {
  static constexpr Maker kMakers[] = {
      {6, &Generator::integer_comparison}, {2, &Generator::real_comparison}, {3, &Generator::logic}};
  return make_one_of(kMakers, type);
}

Value Generator::integer_comparison(const Type* type) {
  const Type* compared = some_integer(type->width());
  const Id x = operand(compared);
  // Testing one bit makes invocations go both ways.
  if (rng_.one_in(3)) {
    const Id bit = compute(Op::BitwiseAnd, compared, {x, splat(compared, 1U << rng_.below(3))}).id;
    const Id zero = splat(compared, 0);
    return compute(rng_.pick({Op::IEqual, Op::INotEqual}), type, {bit, zero});
  }
  const Op op =
      rng_.pick({Op::IEqual, Op::INotEqual, Op::ULessThan, Op::ULessThanEqual, Op::UGreaterThan, Op::UGreaterThanEqual,
                 Op::SLessThan, Op::SLessThanEqual, Op::SGreaterThan, Op::SGreaterThanEqual});
  return compute(op, type, {x, rng_.one_in(3) ? constant(compared).id : operand(compared)});
}

Value Generator::logic(const Type* type) {
  if (rng_.one_in(4)) return compute(Op::LogicalNot, type, {operand(type)});
  if (type->is_scalar() && rng_.one_in(4)) {
    const Id vector = operand(types_.boolean(rng_.between(2, 4)));
    return compute(rng_.pick({Op::Any, Op::All}), type, {vector});
  }
  const Op op = rng_.pick({Op::LogicalAnd, Op::LogicalOr, Op::LogicalEqual, Op::LogicalNotEqual});
  return compute(op, type, {operand(type), operand(type)});
}

}  // namespace spinir::test::random
