#include "vtn/glsl_math.h"

#include <numbers>

namespace spinir::vtn::glsl {
namespace {

using std::numbers::ln2;
using std::numbers::log2e;
using std::numbers::pi;

// The polynomials have the least relative error for their degree, by the Remez algorithm.

// asin(x) / x in x * x, for x up to 1/2, within 9e-8.
constexpr std::array kAsin = {1.0, 0.1666558, 0.0754053117, 0.0400349845, 0.049953118};
// acos(x) / sqrt(1 - x) in x, from 0 to 1, within 8e-7.
constexpr std::array kAcos = {1.57079515, -0.214509429, 0.0878526081, -0.0448921349, 0.0192733704, -0.00430706178};
// atan(x) / x in x * x, for x up to 1, within 8e-7.
constexpr std::array kAtan = {1.0, -0.333284919, 0.198978734, -0.135445765, 0.0848410473, -0.0377967274, 0.00810637009};

// The angle of a slope that is at most 1, or of its reciprocal where `is_steep`.
Var first_quadrant_angle(const Var& slope, const Var& is_steep) {
  const Var angle = slope * polynomial(slope * slope, kAtan);
  return bcsel(is_steep, pi / 2 - angle, angle);
}

}  // namespace

// Above 1/2, asin(x) = pi/2 - 2 asin(sqrt((1 - x) / 2)), and that root is the smaller of the two.
Var asin(const Var& x) {
  const Var size = fabs(x);
  const Var reduced = fmin(size, fsqrt(0.5 - 0.5 * size));
  const Var angle = reduced * polynomial(reduced * reduced, kAsin);
  return with_sign_of(bcsel(size > 0.5, pi / 2 - (angle + angle), angle), x);
}

Var acos(const Var& x) {
  const Var size = fabs(x);
  const Var angle = fsqrt(1.0 - size) * polynomial(size, kAcos);
  return bcsel(x < 0.0, pi - angle, angle);
}

Var atan(const Var& x) {
  const Var size = fabs(x);
  const Var slope = fmin(size, frcp(size));
  return with_sign_of(first_quadrant_angle(slope, size > 1.0), x);
}

Var atan2(const Var& y, const Var& x) {
  if (x.bits() == 16) {
    const Var wide_y = widened(y);
    return atan2(wide_y, widened(x)).converted(Op::f2f, 16);
  }
  const Var rise = fabs(y);
  const Var run = fabs(x);
  const Var is_steep = rise > run;
  const Var smaller = bcsel(is_steep, run, rise);
  const Var larger = bcsel(is_steep, rise, run);
  // GPUs divide by way of the reciprocal, which they flush to zero for the largest floats.
  const Var scale = bcsel(larger > 0x1p100, x.number(0.25), 1.0);
  // Two zeros have the slope 0, and two infinities 1.
  const Var slope = bcsel(rise == run, fsign(run), (smaller * scale) / (larger * scale));
  const Var angle = first_quadrant_angle(slope, is_steep);
  return with_sign_of(bcsel(ilt(x, 0), pi - angle, angle), y);
}

Var sinh(const Var& x) {
  const Var power = x * log2e;
  return (fexp2(power) - fexp2(-power)) * 0.5;
}

Var cosh(const Var& x) {
  const Var power = x * log2e;
  return (fexp2(power) + fexp2(-power)) * 0.5;
}

// The quotient would overflow for a large x and cancel for a small one. NaN takes the series too.
Var tanh(const Var& x) {
  const Var grown = fexp2(fmin(x, 20.0) * (2 * log2e));
  return bcsel(fabs(x) >= 0.0625, (grown - 1.0) / (grown + 1.0), x * (x * x * (-1.0 / 3) + 1.0));
}

Var asinh(const Var& x) { return with_sign_of(fast_log(fabs(x) + fsqrt(x * x + 1.0)), x); }

Var acosh(const Var& x) { return fast_log(x + fsqrt(x * x - 1.0)); }

Var atanh(const Var& x) { return flog2((1.0 + x) / (1.0 - x)) * (ln2 / 2); }

}  // namespace spinir::vtn::glsl
