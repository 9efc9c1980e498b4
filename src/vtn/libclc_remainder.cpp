// fmod, remainder and remquo in single precision, where libclc mistakes denormals.

#include "vtn/libclc_corrections.h"

namespace spinir::vtn {
namespace {

constexpr int kDigits = 24;
// So many more bits fit beside a significand in 32.
constexpr int kStep = 8;

Var significand(const Var& x) { return Var(frexp_sig(x) * 0x1p24).converted(Op::f2u, 32); }

// Long division of the significands of two magnitudes. The quotient keeps its low 32 bits.
Division divide_magnitudes(const Var& x, const Var& y) {
  nir::Builder& b = x.builder();
  const Var divisor = significand(y);
  const Var exponent = frexp_exp(y);
  const Var gap = imax(isub(frexp_exp(x), exponent), 0);
  const Mutable rest(significand(x));
  const Mutable quotient({b, b.imm32(0)});
  b.for_range(Var(iadd(udiv(gap, kStep), 1)).def(), [&](Def* i) {
    const Var shift = umin(isub(gap, imul(Var(b, i), kStep)), kStep);
    const Var dividend = ishl(rest.get(), shift);
    const Var digit = udiv(dividend, divisor);
    rest.set(isub(dividend, imul(digit, divisor)));
    quotient.set(iadd(ishl(quotient.get(), shift), digit));
  });
  const Var remainder = ldexp(rest.get().converted(Op::u2f, 32), isub(exponent, kDigits));
  const Var is_smaller = x < y;
  return {bcsel(is_smaller, x, remainder), bcsel(is_smaller, 0, quotient.get())};
}

}  // namespace

Division divide_exactly(const Var& x, const Var& y, bool to_nearest) {
  const Var dividend = fabs(x);
  const Var divisor = fabs(y);
  Division result = divide_magnitudes(dividend, divisor);
  if (to_nearest) {
    const Var lack = divisor - result.remainder;
    const Var rounds_up = (lack < result.remainder) | ((lack == result.remainder) & ine(result.quotient & 1, 0));
    result = {bcsel(rounds_up, -lack, result.remainder), bcsel(rounds_up, iadd(result.quotient, 1), result.quotient)};
  }
  const Var is_defined = fisfinite(x) & (divisor > 0.0);
  const Var low_bits = bcsel(is_defined, result.quotient & 0x7f, 0);
  return {bcsel(is_defined, result.remainder ^ (x & sign_bit(x)), kNan),
          bcsel(ilt(x ^ y, 0), ineg(low_bits), low_bits)};
}

}  // namespace spinir::vtn
