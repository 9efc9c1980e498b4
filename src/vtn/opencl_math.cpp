#include "vtn/opencl_math.h"

#include <numbers>

#include "nir/eval/float_format.h"

namespace spinir::vtn::opencl {
namespace {

Var largest_magnitude(const Var& x) { return {x.builder(), x.builder().fold_components(Op::fmax, Var(fabs(x)).def())}; }

// A power of two that keeps the squares of components up to `largest` from overflow and underflow; or its reciprocal.
Var safe_scale(const Var& largest, bool reciprocal = false) {
  const double limit = largest.bits() == 32 ? 0x1p48 : 0x1p384;
  const double up = reciprocal ? 1 / (limit * limit) : limit * limit;
  return bcsel(largest > limit, 1 / up, bcsel(largest < 1 / limit, up, largest.number(1)));
}

}  // namespace

Var copysign(const Var& x, const Var& y) { return with_sign_of(x & ~sign_bit(x), y); }

Var fdim(const Var& x, const Var& y) { return bcsel(x <= y, 0.0, x - y); }

// The difference rounds up to 1 for a tiny negative x.
Var fract(const Var& x, const Var& floor) {
  const uint64_t below_one = nir::float_format(x.bits()).encode(1.0) - 1;
  const Var rest = x - floor;
  const Var size = fabs(x);
  return bcsel((size == kInfinity) | (size == 0.0), x & sign_bit(x), bcsel(rest >= 1.0, below_one, rest));
}

// FP_ILOGB0 and FP_ILOGBNAN are as Clang's headers have them.
Var ilogb(const Var& x) { return bcsel(x == 0.0, INT32_MIN, bcsel(fisfinite(x), isub(frexp_exp(x), 1), INT32_MAX)); }

Var logb(const Var& x) {
  const Var exponent = Var(isub(frexp_exp(x), 1)).converted(Op::i2f, x.bits());
  return bcsel(x == 0.0, -kInfinity, bcsel(fisfinite(x), exponent, x * x));
}

// A back end fuses the two where that is faster.
Var mad(const Var& x, const Var& y, const Var& z) {
  const Var product = x * y;
  const Var sum = product + z;
  product.def()->flags |= InstrFlags::contract;
  sum.def()->flags |= InstrFlags::contract;
  return sum;
}

Var maxmag(const Var& x, const Var& y) {
  const Var excess = fabs(x) - fabs(y);
  return bcsel(excess > 0.0, x, bcsel(excess < 0.0, y, fmax(x, y)));
}

Var minmag(const Var& x, const Var& y) {
  const Var excess = fabs(x) - fabs(y);
  return bcsel(excess < 0.0, x, bcsel(excess > 0.0, y, fmin(x, y)));
}

Var mix(const Var& x, const Var& y, const Var& along) { return x + (y - x) * along; }

// Neighbouring floats of one sign have neighbouring bits.
Var nextafter(const Var& x, const Var& y) {
  const Var rises = x < y;
  const Var stepped = bcsel(x == 0.0, (y & sign_bit(y)) | 1, bcsel(ieq(rises, x > 0.0), iadd(x, 1), isub(x, 1)));
  return bcsel(rises | (x > y), stepped, bcsel(x == y, y, x + y));
}

Var round(const Var& x) {
  const Var whole = ftrunc(x);
  return bcsel(fabs(x - whole) >= 0.5, whole + fsign(x), whole);
}

Var rsqrt(const Var& x) { return frsq(x); }

Var native_exp10(const Var& x) { return fexp2(x * (std::numbers::ln10 / std::numbers::ln2)); }

Var native_log10(const Var& x) { return flog2(x) * (std::numbers::ln2 / std::numbers::ln10); }

Var cross(const Var& x, const Var& y) {
  require(x.size() == 3 || x.size() == 4, "the operands must have three or four components");
  Var product = vtn::cross(x, y);
  if (x.size() == 3) return product;
  const Var zero = x.number(0);
  return {x.builder(), x.builder().vec({product[0].src(), product[1].src(), product[2].src(), zero.src()})};
}

Var length(const Var& x) {
  if (x.size() == 1) return fabs(x);
  const Var largest = largest_magnitude(x);
  const Var scaled_length = fast_length(x * safe_scale(largest));
  return scaled_length * safe_scale(largest, true);
}

// Beside an infinity, finite components count as zeros.
Var normalize(const Var& x) {
  const Var largest = largest_magnitude(x);
  const Var is_infinite = largest == kInfinity;
  const Var finite = bcsel(is_infinite, bcsel(fabs(x) == kInfinity, fsign(x), x * 0.0), x);
  const Var scale = safe_scale(bcsel(is_infinite, 1.0, largest));
  const Var scaled = finite * scale;
  const Var square = dot(scaled, scaled);
  // Scaling down comes last, so that a small component does not underflow on the way.
  return bcsel(square == 0.0, x, finite * fmax(scale, 1.0) * frsq(square) * fmin(scale, 1.0));
}

Var fast_normalize(const Var& x) {
  const Var square = dot(x, x);
  return bcsel(square == 0.0, x, x * frsq(square));
}

// The exact result has two words. It fits if the upper only repeats the sign of the lower.
Var signed_mad_sat(const Var& x, const Var& y, const Var& z) {
  const unsigned top = x.bits() - 1;
  const Var product = imul(x, y);
  const Var low = iadd(product, z);
  const Var high = iadd(iadd(Alu{Op::imul_high}(x, y), ishr(z, top)), Alu{Op::uadd_carry}(product, z));
  return bcsel(ieq(high, ishr(low, top)), low, ishr(high, top) ^ ~sign_bit(x));
}

Var unsigned_mad_sat(const Var& x, const Var& y, const Var& z) {
  return bcsel(ieq(Alu{Op::umul_high}(x, y), 0), Alu{Op::uadd_sat}(imul(x, y), z), -1);
}

Var popcount(const Var& x) { return Var(Alu{Op::bit_count}(x)).converted(Op::u2u, x.bits()); }

Var rotate(const Var& x, const Var& count) { return Alu{Op::urol}(x, count.converted(Op::u2u, 32)); }

}  // namespace spinir::vtn::opencl
