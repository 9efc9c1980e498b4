#include "nir/lower/wide.h"

#include <array>

namespace spinir::nir::wide {
namespace {

using namespace formula;  // NOLINT(google-build-using-namespace)

// NOLINTNEXTLINE(readability-identifier-naming): they are used as functions.
constexpr Alu ult{Op::ult}, umul_high{Op::umul_high}, uadd_carry{Op::uadd_carry}, usub_borrow{Op::usub_borrow};

Var number(Builder& b, uint32_t value) { return {b, b.imm32(value)}; }

Wide full_product(const Var& a, const Var& b) { return {imul(a, b), umul_high(a, b)}; }

// One bit of the quotient at a time. It takes the place of the dividend, which is shifted out into the remainder.
Division divide_by_bits(const Wide& dividend, const Wide& divisor) {
  Builder& b = dividend.builder();
  Def* zero = b.imm32(0);
  const std::array<Def*, 5> first = {dividend.lo.def(), dividend.hi.def(), zero, zero, zero};
  Construct* loop = b.push_loop();
  std::array<Var, 5> phis;
  for (Var& phi : phis) phi = {b, b.function().add_phi(*b.cursor.block, 32, 2)};
  const Wide quotient{phis[0], phis[1]};
  const Wide rest{phis[2], phis[3]};
  b.push_if(Var(ieq(phis[4], 64)).def());
  b.jump_break(loop);
  b.pop();

  const Wide grown{ishl(rest.lo, 1) | ushr(quotient.hi, 31), ishl(rest.hi, 1) | ushr(rest.lo, 31)};
  const Var fits = ~less(grown, divisor, false);
  const Wide reduced = select(fits, subtract(grown, divisor), grown);
  const Var bit = fits.converted(Op::b2i, 32);
  const std::array<Var, 5> next = {ishl(quotient.lo, 1) | bit, ishl(quotient.hi, 1) | ushr(quotient.lo, 31), reduced.lo,
                                   reduced.hi, iadd(phis[4], 1)};
  for (size_t i = 0; i < phis.size(); ++i) {
    phis[i].def()->srcs()[0] = first[i];
    phis[i].def()->srcs()[1] = next[i].def();
  }
  b.pop();
  return {quotient, rest};
}

Wide split_if_phi(Builder& b, const Wide& then_value, const Wide& else_value) {
  return {{b, b.if_phi(then_value.lo.def(), else_value.lo.def())},
          {b, b.if_phi(then_value.hi.def(), else_value.hi.def())}};
}

}  // namespace

Wide Wide::split(const Var& whole) {
  const Var halves(whole.builder(), whole.builder().unpack_64_2x32(whole.src()));
  return {halves[0], halves[1]};
}

Wide Wide::constant(Builder& b, uint64_t value) { return {number(b, value), number(b, value >> 32)}; }

Wide Wide::extended(const Var& low, bool with_sign) {
  return {low, with_sign ? Var(ishr(low, 31)) : number(low.builder(), 0)};
}

Var Wide::joined() const { return {builder(), builder().pack_64_2x32(builder().vec({lo.src(), hi.src()}))}; }

Wide bitwise(Op op, const Wide& a, const Wide& b) { return {Alu{op}(a.lo, b.lo), Alu{op}(a.hi, b.hi)}; }

Wide complement(const Wide& a) { return {~a.lo, ~a.hi}; }

Wide select(const Var& condition, const Wide& a, const Wide& b) {
  return {bcsel(condition, a.lo, b.lo), bcsel(condition, a.hi, b.hi)};
}

Wide add(const Wide& a, const Wide& b) { return {iadd(a.lo, b.lo), iadd(iadd(a.hi, b.hi), uadd_carry(a.lo, b.lo))}; }

Wide subtract(const Wide& a, const Wide& b) {
  return {isub(a.lo, b.lo), isub(isub(a.hi, b.hi), usub_borrow(a.lo, b.lo))};
}

Wide negate_if(const Var& condition, const Wide& a) {
  return select(condition, subtract(Wide::constant(a.builder(), 0), a), a);
}

Wide multiply(const Wide& a, const Wide& b) {
  return {imul(a.lo, b.lo), iadd(umul_high(a.lo, b.lo), iadd(imul(a.lo, b.hi), imul(a.hi, b.lo)))};
}

Wide multiply_high(const Wide& a, const Wide& b, bool with_sign) {
  const Var zero = number(a.builder(), 0);
  const auto plus = [&](const Wide& sum, const Var& word) { return add(sum, {word, zero}); };
  // No sum overflows: a product of two words leaves room for two more.
  const Var lowest = umul_high(a.lo, b.lo);
  const Wide first = plus(full_product(a.hi, b.lo), lowest);
  const Wide second = plus(full_product(a.lo, b.hi), first.lo);
  Wide high = plus(plus(full_product(a.hi, b.hi), first.hi), second.hi);
  if (!with_sign) return high;
  for (const auto& [factor, other] : {std::pair(a, b), std::pair(b, a)}) {
    const Var sign = ishr(factor.hi, 31);
    high = subtract(high, {other.lo & sign, other.hi & sign});
  }
  return high;
}

Wide shift(Op op, const Wide& a, const Var& count) {
  // The bits that cross over move in two steps, since a shift by 32 would be one by 0.
  const Var is_far = ine(count & 32, 0);
  if (op == Op::ishl) {
    const Var low = ishl(a.lo, count);
    return {bcsel(is_far, 0, low), bcsel(is_far, low, ishl(a.hi, count) | ushr(ushr(a.lo, 1), ~count))};
  }
  const Wide high = Wide::extended(Alu{op}(a.hi, count), op == Op::ishr);
  return {bcsel(is_far, high.lo, ushr(a.lo, count) | ishl(ishl(a.hi, 1), ~count)), bcsel(is_far, high.hi, high.lo)};
}

Var equal(const Wide& a, const Wide& b) { return ieq(a.lo, b.lo) & ieq(a.hi, b.hi); }
Var is_zero(const Wide& a) { return ieq(a.lo | a.hi, 0); }
Var is_negative(const Wide& a) { return ilt(a.hi, 0); }

Var less(const Wide& a, const Wide& b, bool with_sign) {
  return bcsel(ieq(a.hi, b.hi), ult(a.lo, b.lo), (with_sign ? ilt : ult)(a.hi, b.hi));
}

Division divide(const Wide& a, const Wide& b) {
  Builder& builder = a.builder();
  const Var zero = number(builder, 0);
  // The 32-bit ops also give the zeros that a divisor of zero must.
  builder.push_if(Var(ieq(b.hi, 0) & (ieq(a.hi, 0) | ieq(b.lo, 0))).def());
  const Division narrow{{udiv(a.lo, b.lo), zero}, {Alu{Op::umod}(a.lo, b.lo), zero}};
  builder.next_arm();
  const Division full = divide_by_bits(a, b);
  builder.pop();
  return {split_if_phi(builder, narrow.quotient, full.quotient),
          split_if_phi(builder, narrow.remainder, full.remainder)};
}

Var to_float(const Wide& a, bool with_sign, unsigned bits) {
  const Op convert = with_sign ? Op::i2f : Op::u2f;
  if (bits == 64) {
    const Var high = a.hi.converted(convert, 64);
    const Var low = a.lo.converted(Op::u2f, 64);
    return high * 0x1p32 + low;
  }
  // Shifts it into one word, whose lowest bit then says whether any that were lost were set.
  const Var magnitude = with_sign ? Var(ishl(a.hi ^ ishr(a.hi, 31), 1) | ushr(a.lo ^ ishr(a.hi, 31), 31)) : a.hi;
  const Var count = iadd(Alu{Op::ufind_msb}(magnitude), 1);
  const Wide shifted = shift(with_sign ? Op::ishr : Op::ushr, a, count);
  const Var lost = bcsel(ieq(count, 0), 0, ishl(a.lo, ineg(count)));
  const Var rounded = Var(shifted.lo | umin(lost, 1)).converted(convert, bits);
  // A half has overflowed long before.
  return bits == 16 ? rounded : Var(rounded * ishl(iadd(count, 127), 23));
}

Wide from_float(const Var& x, bool with_sign, bool saturates) {
  Builder& b = x.builder();
  const Var magnitude = fabs(x);
  const Var high = ftrunc(magnitude * 0x1p-32);
  const Var low = magnitude - high * 0x1p32;
  Wide result{low.converted(Op::f2u, 32), high.converted(Op::f2u, 32)};
  if (with_sign) result = negate_if(x < 0.0, result);
  if (!saturates) return result;

  const auto replace_if = [&](const Var& condition, uint64_t value) {
    result = select(condition, Wide::constant(b, value), result);
  };
  replace_if(x >= (with_sign ? 0x1p63 : 0x1p64), with_sign ? INT64_MAX : UINT64_MAX);
  replace_if(x <= (with_sign ? -0x1p63 : 0.0), with_sign ? INT64_MIN : 0);
  replace_if(x != x, 0);  // NOLINT(misc-redundant-expression)
  return result;
}

}  // namespace spinir::nir::wide
