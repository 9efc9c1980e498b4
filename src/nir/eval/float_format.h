#pragma once

#include <cstdint>

#include "spinir/nir/shape.h"

namespace spinir::nir {

/// A binary floating-point encoding. Its conversions give the same in every floating-point environment.
struct FloatFormat {
  constexpr uint64_t sign_bit() const { return uint64_t{1} << (exponent_bits + fraction_bits); }
  constexpr int min_exponent() const { return 2 - (1 << (exponent_bits - 1)); }
  /// NaN, in a format without infinities.
  constexpr uint64_t infinity() const { return sign_bit() - (has_infinity ? uint64_t{1} << fraction_bits : 1); }
  constexpr uint64_t nan() const { return infinity() | uint64_t{1} << (fraction_bits - 1); }
  /// Denormals become zeros of their sign.
  constexpr uint64_t flush(uint64_t bits) const {
    return (bits & ~sign_bit()) >> fraction_bits == 0 ? bits & sign_bit() : bits;
  }

  /// Rounds `magnitude` times 2 to the power `exponent`. With `saturate`, an overflow gives the largest finite value.
  uint64_t encode(bool negative, uint64_t magnitude, int exponent, Rounding rounding, bool saturate = false) const;
  uint64_t encode(double value, Rounding rounding = Rounding::none, bool saturate = false) const;
  double decode(uint64_t bits) const;

  uint8_t exponent_bits;
  uint8_t fraction_bits;
  bool has_infinity = true;
};

constexpr FloatFormat kFloat64{11, 52};
constexpr FloatFormat kFloat32{8, 23};
constexpr FloatFormat kFloat16{5, 10};
constexpr FloatFormat kBfloat16{8, 7};
constexpr FloatFormat kE5m2{5, 2};
constexpr FloatFormat kE4m3fn{4, 3, false};

/// The IEEE format of 16, 32 or 64 bits.
constexpr FloatFormat float_format(unsigned bits) {
  if (bits == 16) return kFloat16;
  return bits == 32 ? kFloat32 : kFloat64;
}

}  // namespace spinir::nir
