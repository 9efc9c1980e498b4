#include "backend/spirv/kernels/soft_float.h"

#include <algorithm>

#include "nir/eval/float_format.h"

namespace spinir::backend::spirv::kernels::soft {

using namespace nir;
using namespace formula;  // NOLINT(google-build-using-namespace)

namespace {

// NOLINTNEXTLINE(readability-identifier-naming): they are used as functions.
constexpr Alu ult{Op::ult}, ufind_msb{Op::ufind_msb}, umul_high{Op::umul_high};

Var constant(const Var& like, uint64_t bits) { return {like.builder(), like.builder().imm(like.bits(), bits)}; }
Var one_if(const Var& condition, unsigned bits) { return condition.converted(Op::b2i, bits); }
Var magnitude_of(const Var& x) { return x & (sign_bit(x) - 1); }
Var is_finite(const Var& x) { return ult(magnitude_of(x), float_format(x.bits()).infinity()); }
/// Finite and not zero.
Var is_ordinary(const Var& x) { return ult(isub(magnitude_of(x), 1), float_format(x.bits()).infinity() - 1); }

/// 1 with the sign of an ordinary number, and any other as it is. An op with a zero, an infinity or a NaN gives the
/// same for it, and no device flushes it.
Var tamed(const Var& x) {
  const Var ordinary = is_ordinary(x);
  return bcsel(ordinary, with_sign_of(x.number(1), x), x);
}

/// The digits times 2 to the power of the exponent. The lowest digit may stand for all that were lost.
struct Number {
  Var is_negative;
  Var digits;
  Var exponent;
};

/// With the leading digit at bit `top`.
Number normalized(const Number& x, unsigned top) {
  const Var count = isub(top, ufind_msb(x.digits));
  return {x.is_negative, ishl(x.digits, count), isub(x.exponent, count)};
}

Number unpack(const Var& x, unsigned top) {
  const FloatFormat format = float_format(x.bits());
  const Var magnitude = magnitude_of(x);
  const Var above_least = imax(isub(Var(ushr(magnitude, format.fraction_bits)).converted(Op::u2u, 32), 1), 0);
  const Var digits = isub(magnitude, ishl(above_least.converted(Op::u2u, x.bits()), format.fraction_bits));
  return normalized({ilt(x, 0), digits, iadd(above_least, format.min_exponent() - format.fraction_bits)}, top);
}

/// Whether a directed rounding takes an inexact result away from zero.
Var rounds_away(const Var& is_negative, Rounding rounding) {
  if (rounding == Rounding::rtz) return constant(is_negative, 0);
  return rounding == Rounding::rd ? is_negative : Var(~is_negative);
}

/// The digits have at least two bits more than the result's significand.
Var pack(const Number& number, unsigned bits, Rounding rounding = Rounding::rtne) {
  const FloatFormat format = float_format(bits);
  const int width = number.digits.bits();
  const Number x = normalized(number, width - 1);
  const Var leading = imin(iadd(x.exponent, width - 1), 2 - format.min_exponent());
  const Var scale = imax(leading, format.min_exponent());
  const Var dropped = iadd(isub(scale, leading), width - 1 - format.fraction_bits);
  const Var kept = bcsel(ilt(dropped, width), ushr(x.digits, dropped), 0);
  const Var rest = bcsel(ilt(width, dropped), 1, ishl(x.digits, ineg(dropped)));

  Var rises = ult(sign_bit(rest), rest | (kept & 1));
  Var most = constant(kept, format.infinity());
  if (rounding > Rounding::rtne) {
    const Var away = rounds_away(x.is_negative, rounding);
    rises = away & ine(rest, 0);
    most = bcsel(away, most, isub(most, 1));
  }
  // The leading digit adds one to the exponent's field, and so does a carry out of the fraction.
  const Var field = ishl(Var(isub(scale, format.min_exponent())).converted(Op::u2u, width), format.fraction_bits);
  const Var rounded = umin(iadd(iadd(field, kept), one_if(rises, width)), most);
  const Var magnitude = Var(bcsel(ieq(x.digits, 0), 0, rounded)).converted(Op::u2u, bits);
  return bcsel(x.is_negative, magnitude | format.sign_bit(), magnitude);
}

/// An integer of two words.
struct Pair {
  Var high;
  Var low;
};

Pair select(const Var& condition, const Pair& a, const Pair& b) {
  return {bcsel(condition, a.high, b.high), bcsel(condition, a.low, b.low)};
}

Pair negate_if(const Var& condition, const Pair& a) {
  return select(condition, {iadd(~a.high, one_if(ieq(a.low, 0), a.low.bits())), ineg(a.low)}, a);
}

/// The bits that a shift to the right by `count`, modulo the size, pushes out, at the top of a word.
Var pushed_out(const Var& word, const Var& count) { return ishl(ishl(word, 1), ~count); }

Pair shift_right_noting_loss(const Pair& a, const Var& distance) {
  const unsigned width = a.low.bits();
  const Var count = imin(distance, 2 * width - 1);
  const Var is_near = ilt(count, width);
  const Var high = ushr(a.high, count);
  const Var crossing = pushed_out(a.high, count);
  const Var lost = bcsel(is_near, pushed_out(a.low, count), crossing | a.low);
  return {bcsel(is_near, high, 0), bcsel(is_near, ushr(a.low, count) | crossing, high) | umin(lost, 1)};
}

/// Emits a loop that replaces the state with `step(state)` so many times.
template <size_t kSize, class Step>
std::array<Var, kSize> repeat(uint32_t times, std::array<Var, kSize> state, const Step& step) {
  Builder& b = state[0].builder();
  std::array<Def*, kSize> first{};
  std::ranges::transform(state, first.begin(), &Var::def);
  b.for_range(b.imm32(times), [&](Def*) {
    for (Var& one : state) one = {b, b.function().add_phi(*b.cursor.block->loop()->arms[0], one.bits(), 2)};
    const std::array<Var, kSize> next = step(state);
    for (size_t i = 0; i < kSize; ++i)
      std::ranges::copy(std::array{first[i], next[i].def()}, state[i].def()->srcs().begin());
  });
  return state;
}

}  // namespace

// Both terms lead a few bits below the top of a pair, and end in zeros. So where aligning them loses digits, the sum
// cancels too few for that to matter.
Var fma(const Var& x, const Var& y, const Var& z) {
  constexpr int kBelowAll = -(1 << 16);
  const int width = x.bits();
  const Number a = unpack(x, width - 2);
  const Number b = unpack(y, width - 2);
  const Number c = unpack(z, width - 4);
  const Pair product{umul_high(a.digits, b.digits), imul(a.digits, b.digits)};
  const Pair addend{c.digits, constant(x, 0)};
  const Var product_exponent = iadd(a.exponent, b.exponent);
  const Var addend_exponent = bcsel(ieq(c.digits, 0), kBelowAll, isub(c.exponent, width));
  const Var product_is_negative = a.is_negative ^ b.is_negative;

  const Var addend_leads = ilt(product_exponent, addend_exponent);
  const Var exponent = imax(product_exponent, addend_exponent);
  const Pair first = select(addend_leads, addend, product);
  const Var distance = isub(exponent, imin(product_exponent, addend_exponent));
  const Pair aligned = shift_right_noting_loss(select(addend_leads, product, addend), distance);
  const Pair second = negate_if(product_is_negative ^ c.is_negative, aligned);
  const Var low = iadd(first.low, second.low);
  const Var high = iadd(iadd(first.high, second.high), one_if(ult(low, first.low), width));
  const Var turns = ilt(high, 0);
  const Pair sum = negate_if(turns, {high, low});

  const Var excess = iadd(ufind_msb(sum.high), 1);
  const Var digits = shift_right_noting_loss(sum, excess).low;
  const Var is_negative = (bcsel(addend_leads, c.is_negative, product_is_negative) ^ turns) & ine(digits, 0);
  const Var exact = pack({is_negative, digits, iadd(exponent, excess)}, width);

  const Var tame_x = tamed(x);
  const Var tame_product = tame_x * tamed(y);
  const Var other = bcsel(is_ordinary(z) & (tame_product == 0.0), z, tame_product + z);
  const Var product_is_ordinary = is_ordinary(tame_product);
  return bcsel(product_is_ordinary & is_finite(z), exact, other);
}

Var divide(const Var& x, const Var& y) {
  const unsigned width = x.bits();
  const unsigned steps = width - 2;
  const Number a = unpack(x, width - 2);
  const Number b = unpack(y, width - 2);
  const auto [rest, quotient] = repeat<2>(steps, {a.digits, constant(x, 0)}, [&](const std::array<Var, 2>& state) {
    const Var fits = ~ult(state[0], b.digits);
    return std::array<Var, 2>{ishl(bcsel(fits, isub(state[0], b.digits), state[0]), 1),
                              ishl(state[1], 1) | one_if(fits, width)};
  });
  const Var exact = pack(
      {a.is_negative ^ b.is_negative, quotient | umin(rest, 1), isub(isub(a.exponent, b.exponent), steps - 1)}, width);
  const Var tame_x = tamed(x);
  const Var other = tame_x / tamed(y);
  return bcsel(is_ordinary(other), exact, other);
}

// One digit of the root for each two of the operand.
Var sqrt(const Var& x) {
  const unsigned width = x.bits();
  const unsigned steps = width - 4;
  const Number a = unpack(x, width - 2);
  const Var odd = a.exponent & 1;
  const Var zero = constant(x, 0);
  const auto [digits, rest, root] =
      repeat<3>(steps, {ishl(a.digits, odd), zero, zero}, [&](const std::array<Var, 3>& state) {
        const Var grown = ishl(state[1], 2) | ushr(state[0], width - 2);
        const Var trial = ishl(state[2], 2) | 1;
        const Var fits = ~ult(grown, trial);
        return std::array<Var, 3>{ishl(state[0], 2), bcsel(fits, isub(grown, trial), grown),
                                  ishl(state[2], 1) | one_if(fits, width)};
      });
  const Var exponent = isub(ishr(a.exponent, 1), steps - width / 2);
  const Var exact = pack({constant(a.is_negative, 0), root | umin(rest, 1), exponent}, width);
  return bcsel(ult(sign_bit(x), x), float_format(width).nan(), bcsel(is_ordinary(x), exact, x));
}

Var narrow(const Var& x, unsigned bits, Rounding rounding) {
  const FloatFormat format = float_format(bits);
  const Var rounded = pack(unpack(x, x.bits() - 1), bits, rounding);
  const Var infinite = (rounded & format.sign_bit()) | format.infinity();
  const Var is_nan = ult(float_format(x.bits()).infinity(), magnitude_of(x));
  return bcsel(is_finite(x), rounded, bcsel(is_nan, infinite | format.nan(), infinite));
}

Var half_to_float(const Var& x) {
  constexpr unsigned kGap = kFloat32.fraction_bits - kFloat16.fraction_bits;
  constexpr uint32_t kBias = (kFloat16.min_exponent() - kFloat32.min_exponent()) << kFloat32.fraction_bits;
  const Var word = x.converted(Op::u2u, 32);
  const Var magnitude = word & (kFloat16.sign_bit() - 1);
  const Var denormal = magnitude.converted(Op::u2f, 32) * 0x1p-24;
  const Var moved = ishl(magnitude, kGap);
  const Var other = bcsel(ult(magnitude, kFloat16.infinity()), iadd(moved, kBias), moved | kFloat32.infinity());
  return bcsel(ult(magnitude, 1U << kFloat16.fraction_bits), denormal, other) | ishl(word & kFloat16.sign_bit(), 16);
}

Var from_integer(const Var& integer, bool with_sign, unsigned bits, Rounding rounding) {
  const Var x = integer.converted(with_sign ? Op::i2i : Op::u2u, std::max({integer.bits(), bits, 32U}));
  Builder& b = x.builder();
  const Var is_negative = with_sign ? Var(ilt(x, 0)) : Var(b, b.imm_bool(false));
  return pack({is_negative, bcsel(is_negative, ineg(x), x), {b, b.imm32(0)}}, bits, rounding);
}

}  // namespace spinir::backend::spirv::kernels::soft
