#include "nir/eval/float_format.h"

#include <algorithm>
#include <bit>

#include "spinir/nir/evaluate.h"

namespace spinir::nir {
namespace {

// A finite value without its sign: significand times 2 to the power exponent.
struct Finite {
  uint64_t significand;
  int exponent;
};

Finite split(FloatFormat format, uint64_t magnitude) {
  const int field = std::max(static_cast<int>(magnitude >> format.fraction_bits), 1) - 1;
  return {magnitude - (static_cast<uint64_t>(field) << format.fraction_bits),
          field + format.min_exponent() - format.fraction_bits};
}

bool is_nearest(Rounding rounding) { return rounding == Rounding::none || rounding == Rounding::rtne; }

bool is_away_from_zero(Rounding rounding, bool negative) {
  return rounding == (negative ? Rounding::rd : Rounding::ru);
}

uint64_t shift_and_round(uint64_t magnitude, int shift, Rounding rounding, bool negative) {
  if (shift <= 0) return magnitude << -shift;
  const uint64_t kept = shift < 64 ? magnitude >> shift : 0;
  const bool half = shift <= 64 && (magnitude >> (shift - 1) & 1) != 0;
  const bool below_half = (magnitude & bit_mask(shift - 1)) != 0;
  const bool up = is_nearest(rounding) ? half && (below_half || (kept & 1) != 0)
                                       : (half || below_half) && is_away_from_zero(rounding, negative);
  return kept + (up ? 1 : 0);
}

}  // namespace

uint64_t FloatFormat::encode(bool negative, uint64_t magnitude, int exponent, Rounding rounding, bool saturate) const {
  const uint64_t sign = negative ? sign_bit() : 0;
  if (magnitude == 0) return sign;
  const int top = std::max(exponent + 63 - std::countl_zero(magnitude), min_exponent());
  // The leading one, and any carry from rounding, add themselves to the exponent field.
  const uint64_t bits = (static_cast<uint64_t>(top - min_exponent()) << fraction_bits) +
                        shift_and_round(magnitude, top - fraction_bits - exponent, rounding, negative);
  if (bits < infinity()) return sign | bits;
  const bool overflows = !saturate && (is_nearest(rounding) || is_away_from_zero(rounding, negative));
  return sign | (overflows ? infinity() : infinity() - 1);
}

uint64_t FloatFormat::encode(double value, Rounding rounding, bool saturate) const {
  const auto bits = std::bit_cast<uint64_t>(value);
  const uint64_t magnitude = bits & ~kFloat64.sign_bit();
  const bool negative = bits != magnitude;
  if (magnitude > kFloat64.infinity()) return nan();
  if (magnitude == kFloat64.infinity()) return (negative ? sign_bit() : 0) | (saturate ? infinity() - 1 : infinity());
  const Finite finite = split(kFloat64, magnitude);
  return encode(negative, finite.significand, finite.exponent, rounding, saturate);
}

double FloatFormat::decode(uint64_t bits) const {
  if (fraction_bits == kFloat64.fraction_bits) return std::bit_cast<double>(bits);
  const uint64_t magnitude = bits & (sign_bit() - 1);
  const bool negative = (bits & sign_bit()) != 0;
  if (magnitude >= infinity()) {
    const uint64_t special = has_infinity && magnitude == infinity() ? kFloat64.infinity() : kFloat64.nan();
    return std::bit_cast<double>(special | (negative ? kFloat64.sign_bit() : 0));
  }
  const Finite finite = split(*this, magnitude);
  return std::bit_cast<double>(kFloat64.encode(negative, finite.significand, finite.exponent, Rounding::none));
}

uint64_t encode_float(double value, unsigned bits) { return float_format(bits).encode(value); }

double decode_float(uint64_t value, unsigned bits) { return float_format(bits).decode(value); }

}  // namespace spinir::nir
