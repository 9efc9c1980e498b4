#pragma once

#include <bit>
#include <cfenv>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstring>
#include <limits>

#include "nir/eval/float_format.h"
#include "nir/eval/lanes.h"

/// A machine gives the expressions of the ALU table their operands and arithmetic. They know it as `m`.
namespace spinir::nir::eval {

/// The host's own types, for integers and for floats that round to nearest and keep their denormals.
struct Native : LaneMode {
  explicit Native(LaneMode mode) : LaneMode(mode) {}

  template <class T>
  static T load(const void* lanes, size_t lane) {
    T value;
    std::memcpy(&value, static_cast<const char*>(lanes) + lane * sizeof value, sizeof value);
    return value;
  }

  template <class T>
  static void store(void* lanes, size_t lane, T value) {
    // Which NaN comes out of host arithmetic depends on the processor and on the compiler's order of operands.
    if constexpr (std::floating_point<T>) value = std::isnan(value) ? std::numeric_limits<T>::quiet_NaN() : value;
    std::memcpy(static_cast<char*>(lanes) + lane * sizeof value, &value, sizeof value);
  }

  /// An intermediate result as a value of the op's type.
  static auto round(std::floating_point auto value) { return value; }
  template <class T>
  static T fma(T a, T b, T c) {
    return std::fma(a, b, c);
  }
  static bool is_normal(std::floating_point auto value) { return std::isnormal(value); }

  template <class R>
  static R to_float(std::integral auto value, R /*type*/) {
    return static_cast<R>(value);
  }

  template <class R, class A>
  static R to_integer(A value, R /*type*/) {
    constexpr R kMin = std::numeric_limits<R>::min();
    constexpr R kMax = std::numeric_limits<R>::max();
    if (value >= 2 * static_cast<A>((kMax >> 1) + 1)) return kMax;
    if (value > static_cast<A>(kMin)) return static_cast<R>(value);
    return std::isnan(value) ? 0 : kMin;
  }
};

/// Floats of any size, rounding and denormal mode, held as doubles. Operands of open size are double, int64_t or
/// uint64_t. Rounding to double first is harmless: it goes the same way as the final rounding if that is directed, and
/// otherwise a double has more than twice the digits of a narrower format.
class Emulated : public LaneMode {
 public:
  explicit Emulated(LaneMode mode);
  ~Emulated();
  Emulated(const Emulated&) = delete;
  Emulated& operator=(const Emulated&) = delete;

  template <class T>
  T load(const void* lanes, size_t lane) const {
    if constexpr (sizeof(T) < 8) return Native::load<T>(lanes, lane);
    const uint64_t bits = load_bits(lanes, lane);
    if constexpr (std::floating_point<T>) return decode(bits, src_bits);
    return static_cast<T>(std::signed_integral<T> ? sign_extend(bits, src_bits) : bits);
  }

  template <class T>
  void store(void* lanes, size_t lane, T value) const {
    if constexpr (std::floating_point<T>)
      store_bits(lanes, lane, encode(value));
    else
      store_bits(lanes, lane, value);
  }

  double round(double value) const { return decode(encode(value), dest_bits); }
  double fma(double a, double b, double c) const;
  bool is_normal(double value) const;
  double to_float(int64_t value, double type) const;
  double to_float(uint64_t value, double type) const;
  int64_t to_integer(double value, int64_t type) const;
  uint64_t to_integer(double value, uint64_t type) const;

 private:
  uint64_t load_bits(const void* lanes, size_t lane) const;
  void store_bits(void* lanes, size_t lane, uint64_t bits) const;
  double decode(uint64_t value, unsigned bits) const;
  uint64_t encode(double value) const;
  double integral(double value) const;

  std::fenv_t saved_;
};

}  // namespace spinir::nir::eval
