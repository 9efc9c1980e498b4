#include "nir/eval/machines.h"

#include <algorithm>

#include "nir/eval/functions.h"

namespace spinir::nir::eval {
namespace {

static_assert(std::endian::native == std::endian::little, "a value's low bytes are taken to come first");

int host_rounding(Rounding rounding) {
  switch (rounding) {
    case Rounding::rtz: return FE_TOWARDZERO;
    case Rounding::ru: return FE_UPWARD;
    case Rounding::rd: return FE_DOWNWARD;
    default: return FE_TONEAREST;
  }
}

}  // namespace

// No arithmetic can be moved out from between these two: its operands come from a later call, and it feeds one.
Emulated::Emulated(LaneMode mode) : LaneMode(mode) {
  if (host_rounding(rounding) == FE_TONEAREST) return;
  std::fegetenv(&saved_);
  std::fesetround(host_rounding(rounding));
}

Emulated::~Emulated() {
  if (host_rounding(rounding) != FE_TONEAREST) std::fesetenv(&saved_);
}

uint64_t Emulated::load_bits(const void* lanes, size_t lane) const {
  uint64_t bits = 0;
  std::memcpy(&bits, static_cast<const char*>(lanes) + lane * (src_bits / 8), src_bits / 8);
  return bits;
}

void Emulated::store_bits(void* lanes, size_t lane, uint64_t bits) const {
  const unsigned size = (dest_bits + 7) / 8;
  std::memcpy(static_cast<char*>(lanes) + lane * size, &bits, size);
}

double Emulated::decode(uint64_t value, unsigned bits) const {
  const FloatFormat format = float_format(bits);
  return format.decode(has(flags, InstrFlags::flush_denorms) ? format.flush(value) : value);
}

uint64_t Emulated::encode(double value) const {
  const FloatFormat format = float_format(dest_bits);
  const uint64_t bits = format.encode(value, rounding);
  return has(flags, InstrFlags::flush_denorms) ? format.flush(bits) : bits;
}

// Through double, a float could land on a tie that the exact sum misses. A half cannot.
double Emulated::fma(double a, double b, double c) const {
  return dest_bits == 32 ? std::fma(static_cast<float>(a), static_cast<float>(b), static_cast<float>(c))
                         : std::fma(a, b, c);
}

bool Emulated::is_normal(double value) const {
  return std::isfinite(value) && std::fabs(value) >= std::ldexp(1.0, float_format(src_bits).min_exponent());
}

double Emulated::to_float(int64_t value, double /*type*/) const {
  const uint64_t magnitude = value < 0 ? 0 - wide(value) : wide(value);
  return decode(float_format(dest_bits).encode(value < 0, magnitude, 0, rounding), dest_bits);
}

double Emulated::to_float(uint64_t value, double /*type*/) const {
  return decode(float_format(dest_bits).encode(false, value, 0, rounding), dest_bits);
}

double Emulated::integral(double value) const {
  switch (rounding) {
    case Rounding::rtne: return round_even(value);
    case Rounding::ru: return std::ceil(value);
    case Rounding::rd: return std::floor(value);
    default: return value;
  }
}

int64_t Emulated::to_integer(double value, int64_t type) const {
  const auto most = static_cast<int64_t>(bit_mask(dest_bits - 1));
  return std::clamp(Native::to_integer(integral(value), type), -most - 1, most);
}

uint64_t Emulated::to_integer(double value, uint64_t type) const {
  return std::min(Native::to_integer(integral(value), type), bit_mask(dest_bits));
}

}  // namespace spinir::nir::eval
