#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <concepts>
#include <limits>
#include <type_traits>

#include "nir/eval/float_format.h"

/// What the expressions of the ALU table call when they outgrow a line. Each is defined for every input.
namespace spinir::nir::eval {

template <class T>
constexpr unsigned kBits = 8 * sizeof(T);

/// As an unsigned type that C++ does not promote to int, so that arithmetic wraps.
template <std::integral T>
constexpr auto wide(T value) {
  return static_cast<std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>>(value);
}

template <class T>
T divide(T a, T b) {
  if (b == 0) return 0;
  return std::signed_integral<T> && b == static_cast<T>(-1) ? 0 - wide(a) : a / b;
}

template <class T>
T truncated_remainder(T a, T b) {
  return b == 0 || (std::signed_integral<T> && b == static_cast<T>(-1)) ? 0 : a % b;
}

template <std::integral T>
T floored_remainder(T a, T b) {
  const T rest = truncated_remainder(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

template <std::floating_point T>
T floored_remainder(T a, T b) {
  const T rest = std::fmod(a, b);
  if (rest == 0) return std::copysign(rest, b);
  return (rest < 0) != (b < 0) ? rest + b : rest;
}

template <class T>
T multiply_high(T a, T b) {
  // Given a wider product than it needs, GCC 12 vectorises the signed 16-bit case as an unsigned one.
  using Signed = std::conditional_t<sizeof(T) == 8, __int128_t, std::conditional_t<sizeof(T) == 4, int64_t, int32_t>>;
  using Unsigned = std::conditional_t<sizeof(T) == 8, __uint128_t, uint64_t>;
  using Product = std::conditional_t<std::signed_integral<T>, Signed, Unsigned>;
  return static_cast<Product>(a) * static_cast<Product>(b) >> kBits<T>;
}

template <class T>
T add_saturated(T a, T b) {
  T sum;
  if (!__builtin_add_overflow(a, b, &sum)) return sum;
  return b > 0 ? std::numeric_limits<T>::max() : std::numeric_limits<T>::min();
}

template <class T>
T subtract_saturated(T a, T b) {
  T difference;
  if (!__builtin_sub_overflow(a, b, &difference)) return difference;
  return b > 0 ? std::numeric_limits<T>::min() : std::numeric_limits<T>::max();
}

template <class T>
constexpr bool is_field(uint32_t offset, uint32_t count) {
  return count != 0 && uint64_t{offset} + count <= kBits<T>;
}

template <class T>
T extract_field(T a, uint32_t offset, uint32_t count) {
  if (!is_field<T>(offset, count)) return 0;
  return static_cast<T>(wide(a) << (kBits<T> - offset - count)) >> (kBits<T> - count);
}

template <class T>
T insert_field(T a, T field, uint32_t offset, uint32_t count) {
  if (!is_field<T>(offset, count)) return a;
  const uint64_t mask = bit_mask(count) << offset;
  return (a & ~mask) | (uint64_t{field} << offset & mask);
}

template <class T>
T reverse_bits(T a) {
  uint64_t bits = __builtin_bswap64(a);
  bits = (bits & 0x0f0f0f0f0f0f0f0f) << 4 | (bits >> 4 & 0x0f0f0f0f0f0f0f0f);
  bits = (bits & 0x3333333333333333) << 2 | (bits >> 2 & 0x3333333333333333);
  bits = (bits & 0x5555555555555555) << 1 | (bits >> 1 & 0x5555555555555555);
  return bits >> (64 - kBits<T>);
}

inline int highest_bit(uint64_t a) { return 63 - std::countl_zero(a); }

template <class T>
T minimum_number(T a, T b) {
  return std::isnan(b) || a < b || (a == b && std::signbit(a)) ? a : b;
}

template <class T>
T maximum_number(T a, T b) {
  return std::isnan(b) || a > b || (a == b && std::signbit(b)) ? a : b;
}

/// Compilers expand floor() with a subtraction, whose zero is negative while the host rounds down.
template <class T>
T round_down(T a) {
  return std::copysign(std::floor(a), a);
}

template <class T>
T round_up(T a) {
  return -round_down(-a);
}

/// Every step is exact, so the rounding mode has no say.
template <class T>
T round_even(T a) {
  const T whole = std::trunc(std::fabs(a));
  const T rest = std::fabs(a) - whole;
  const bool up = rest > T{0.5} || (rest == T{0.5} && std::trunc(whole / 2) * 2 != whole);
  return std::copysign(up ? whole + 1 : whole, a);
}

template <class T>
T significand_of(T a) {
  int exponent = 0;
  return std::frexp(a, &exponent);
}

template <class T>
int exponent_of(T a) {
  return a != 0 && std::isfinite(a) ? std::ilogb(a) + 1 : 0;
}

inline double quantize_to_half(float a) {
  return std::fabs(a) < 0x1p-14F ? std::copysign(0.0F, a) : kFloat16.decode(kFloat16.encode(a));
}

template <class T, size_t kCount>
T dot(const std::array<T, kCount>& a, const std::array<T, kCount>& b, const auto& m) {
  T sum = m.round(a[0] * b[0]);
  for (size_t i = 1; i < kCount; ++i) sum = m.round(sum + m.round(a[i] * b[i]));
  return sum;
}

/// The low `bits` bits of each encoded part, the first lowest.
template <class T, size_t kCount>
uint64_t join(const std::array<T, kCount>& parts, unsigned bits, auto encode) {
  uint64_t whole = 0;
  for (size_t i = 0; i < kCount; ++i) whole |= (static_cast<uint64_t>(encode(parts[i])) & bit_mask(bits)) << (i * bits);
  return whole;
}

inline int32_t to_normalised(float a, float least, float scale) {
  return static_cast<int32_t>(round_even(minimum_number(maximum_number(a, least), 1.0F) * scale));
}

}  // namespace spinir::nir::eval
