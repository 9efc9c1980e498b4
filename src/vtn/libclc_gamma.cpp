// tgamma. libclc takes exp(lgamma(x)), which magnifies the error of the logarithm hundreds of times.

#include "vtn/libclc_corrections.h"

namespace spinir::vtn {
namespace {

// (1 / Γ(1 + f) - 1) / f for f from -1/2 to 1/2, by the Remez algorithm: within 2e-8 and 2e-17.
constexpr std::array kForFloat = {0.577215672,   -0.655878047,   -0.0420035135, 0.166538202,
                                  -0.0421802259, -0.00962475513, 0.00710792228, -0.00111764223};
constexpr std::array kForDouble = {0.57721566490153286,    -0.65587807152025361,   -0.042002635034093506,
                                   0.16653861138225021,    -0.042197734555648658,  -0.009621971526079816,
                                   0.0072189432489648932,  -0.0011651676262864303, -0.00021524169706920302,
                                   0.00012805062037767938, -2.0134752280034061e-5, -1.2522675064246933e-6,
                                   1.1329142913378207e-6,  -2.0090426369464497e-7, 5.6127414549083538e-9};

// `start` times f + step, f + 2 step and so on, for `count` factors. Each factor is exact, and the product carries its
// rounding errors in a second word.
Var rising_product(const Var& start, const Var& f, const Var& step, const Var& count) {
  nir::Builder& b = f.builder();
  const Mutable high(start);
  const Mutable low(f.number(0));
  b.for_range(count.converted(Op::f2u, 32).def(), [&](Def* i) {
    const Var factor = f + step * (Var(b, i).converted(Op::u2f, f.bits()) + 1.0);
    const Var before = high.get();
    const Var after = before * factor;
    low.set(low.get() * factor + ffma(before, factor, -after));
    high.set(after);
  });
  const Var sum = high.get();
  return sum + low.get();
}

}  // namespace

// With n the integer nearest to x and f = x - n, the recurrence Γ(x + 1) = x Γ(x) leads to Γ(1 + f):
//
//   Γ(x) = Γ(1 + f) (f + 1) ... (f + n - 1)      for n > 0
//   Γ(x) = Γ(1 + f) / (f (f - 1) ... (f + n))    otherwise
Var gamma_function(const Var& x) {
  const bool is_float = x.bits() == 32;
  // Beyond these every result is infinite or zero. The scale keeps the product finite up to there.
  const double farthest = is_float ? 46 : 190;
  const double scale = is_float ? 0x1p-80 : 0x1p-256;
  const Var nearest = fround_even(x);
  const Var f = x - nearest;
  const Var n = fmin(fmax(nearest, -farthest), farthest);
  const Var is_rising = n > 0.0;
  const Var step = bcsel(is_rising, x.number(1), -1.0);
  const Var product = rising_product(x.number(scale), f, step, bcsel(is_rising, n - 1.0, fabs(n)));
  const Var reciprocal = f * polynomial(f, is_float ? std::span<const double>(kForFloat) : kForDouble) + 1.0;

  // The factors that are left out beyond `farthest` still decide the sign.
  const Var is_flipped = is_odd(nearest - n);
  const Var falling = scale / (product * reciprocal);
  const Var tiny = 1.0 / (product * reciprocal * f) * scale;
  const Var below = bcsel(n == 0.0, falling / x, bcsel(is_flipped, -tiny, tiny));
  const Var is_pole = (x < 0.0) & (f == 0.0);
  const Var finite = bcsel(is_rising, product / reciprocal * (1 / scale), below);
  return bcsel(x == kInfinity, x, bcsel(is_pole, kNan, finite));
}

}  // namespace spinir::vtn
