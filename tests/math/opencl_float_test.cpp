// Every float function of OpenCL.std against "Relative Error as ULPs" and "Edge Case Behavior" in the OpenCL SPIR-V
// Environment Specification, for the full profile.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "math/accuracy.h"
#include "nir/eval/float_format.h"
#include "spinir/util/error.h"

namespace spinir::test {
namespace {

// An integer operand stands in `y`.
struct Sample {
  Real x, y, z;
  unsigned bits;
};

struct Expected {
  Expected(Real exact) : value(exact) {}  // NOLINT(google-explicit-constructor)
  Expected(Real exact, Real second_result) : value(exact), second(second_result) {}

  static Expected within(Real exact, Real distance) {
    Expected expected(exact);
    expected.absolute = distance;
    return expected;
  }
  static Expected undefined() { return within(0, kInfinity); }

  Real value;
  Real second = 0;
  Real absolute = -1;  ///< If not negative, the bound, as a distance.
};

struct Function {
  const char* name;
  /// `f` is a float and `i` an integer; after `>` stands what a pointer receives.
  std::string_view signature;
  Real bound;       ///< In ULPs, for float and double.
  Real half_bound;  ///< Negative for a function that takes only floats.
  Expected (*reference)(Sample);
};

void PrintTo(const Function& function, std::ostream* out) { *out << function.name; }

// The reference is itself rounded, to eleven more bits.
constexpr Real kRounded = 0.5L + 0x1p-10L;
constexpr Real kHalfPrecision = 8192;

bool is_odd(Real x) { return std::fabs(std::fmod(x, 2)) == 1; }

Real sinpi(Real x) {
  const Real whole = std::nearbyint(x);
  if (std::isfinite(x) && x == whole) return std::copysign(0, x);
  return std::sin((x - whole) * kPi) * (is_odd(whole) ? -1 : 1);
}

Real cospi(Real x) { return sinpi(0.5L - std::fabs(std::remainder(x, 2))) + 0; }

Real powr(Real x, Real y) {
  const bool is_open = (y == 0 && (x == 0 || std::isinf(x))) || (x == 1 && std::isinf(y));
  return x < 0 || is_open || std::isnan(x) || std::isnan(y) ? kNan : std::pow(std::fabs(x), y);
}

Real rootn(Real x, Real n) {
  if (n == 0 || (x < 0 && !is_odd(n))) return kNan;
  return std::copysign(std::pow(std::fabs(x), 1 / n), is_odd(n) ? x : 1);
}

Expected fract(Sample s) {
  if (s.x == 0 || std::isinf(s.x)) return {std::copysign(0.0L, s.x), s.x};
  return {std::min(s.x - std::floor(s.x), 1 - ulp(0.5, s.bits)), std::floor(s.x)};
}

Expected frexp(Sample s) {
  int exponent = 0;
  const Real significand = std::frexp(s.x, &exponent);
  return {significand, std::isfinite(s.x) ? static_cast<Real>(exponent) : 0};
}

// The specification sets no bound, so this is ours: relative, but absolute near the zeros.
Expected lgamma(Sample s) {
  const Real exact = std::lgamma(s.x);
  const bool is_pole = s.x <= 0 && s.x == std::floor(s.x);
  Expected expected = std::fabs(exact) < largest(s.bits) / 2 && exact != 0
                          ? Expected::within(exact, 64 * ulp(std::max(std::fabs(exact), 1.0L), s.bits))
                          : exact;
  expected.second = s.x < 0 && is_odd(std::floor(s.x)) ? -1 : 1;
  if (is_pole) expected.second = 0;
  if (!std::isfinite(s.x)) expected.second = kNan;
  return expected;
}

// Seven bits of the quotient, with its sign.
Expected remquo(Sample s) {
  const Real rest = std::remainder(s.x, s.y);
  if (std::isnan(rest)) return rest;
  const Real size = std::fabs(s.y);
  const Real reduced = std::fmod(std::fabs(s.x), 128 * size);
  const Real quotient = std::fmod(std::nearbyint((reduced - std::remainder(reduced, size)) / size), 128);
  return {rest, std::signbit(s.x) == std::signbit(s.y) ? quotient : -quotient};
}

Expected nextafter(Sample s) {
  if (std::isnan(s.x) || std::isnan(s.y)) return kNan;
  if (s.x == s.y) return s.y;
  const Real nudged = std::nextafter(s.x, s.y);
  const Real gap = ulp(std::min(std::fabs(s.x), std::fabs(nudged)), s.bits);
  const Real next = std::isinf(s.x) ? std::copysign(largest(s.bits), s.x) : s.x + (s.x < s.y ? gap : -gap);
  return next == 0 ? std::copysign(0.0L, s.x) : next;
}

// Either of two zeros will do.
Expected extreme(Real value) { return value == 0 ? Expected::within(0, 0) : value; }

Expected magnitude_extreme(Real x, Real y, bool wants_larger) {
  if (std::fabs(x) > std::fabs(y)) return wants_larger ? x : y;
  if (std::fabs(x) < std::fabs(y)) return wants_larger ? y : x;
  return extreme(wants_larger ? std::fmax(x, y) : std::fmin(x, y));
}

bool is_moderate(Sample s) { return std::fabs(s.x) + std::fabs(s.y) + std::fabs(s.z) < 100; }

// Fused or not.
Expected mad(Sample s) {
  const Real exact = s.x * s.y + s.z;
  return is_moderate(s) ? Expected::within(exact, ulp(s.x * s.y, s.bits) / 2 + ulp(exact, s.bits))
                        : Expected::undefined();
}

Expected mix(Sample s) {
  if (!is_moderate(s) || s.z < 0 || s.z > 1) return Expected::undefined();
  return Expected::within(s.x + (s.y - s.x) * s.z, 4 * ulp(std::fabs(s.x) + std::fabs(s.y), s.bits));
}

Expected smoothstep(Sample s) {
  if (!is_moderate(s) || s.x >= s.y) return Expected::undefined();
  const Real along = std::clamp((s.z - s.x) / (s.y - s.x), 0.0L, 1.0L);
  return Expected::within(along * along * (3 - 2 * along), 8 * ulp(1, s.bits));
}

// The native_ functions have no bound either. They must at least be the right function.
Expected roughly(Sample s, Real exact) {
  const bool is_easy = s.x > 0.01 && s.x < 1.5 && std::fabs(s.y) < 8 && std::fabs(exact) < 1e30;
  return is_easy ? Expected::within(exact, 1e-5 * std::max(std::fabs(exact), 1.0L)) : Expected::undefined();
}

#define IS(...)                                            \
  [](Sample s) -> Expected {                               \
    [[maybe_unused]] const Real x = s.x, y = s.y, z = s.z; \
    return __VA_ARGS__;                                    \
  }

const Function kFunctions[] = {
    {"acos", "f", 4, 2, IS(std::acos(x))},
    {"acosh", "f", 4, 2, IS(std::acosh(x))},
    {"acospi", "f", 5, 2, IS(std::acos(x) / kPi)},
    {"asin", "f", 4, 2, IS(std::asin(x))},
    {"asinh", "f", 4, 2, IS(std::asinh(x))},
    {"asinpi", "f", 5, 2, IS(std::asin(x) / kPi)},
    {"atan", "f", 5, 2, IS(std::atan(x))},
    {"atan2", "ff", 6, 2, IS(std::atan2(x, y))},
    {"atanh", "f", 5, 2, IS(std::atanh(x))},
    {"atanpi", "f", 5, 2, IS(std::atan(x) / kPi)},
    {"atan2pi", "ff", 6, 2, IS(std::atan2(x, y) / kPi)},
    {"cbrt", "f", 2, 2, IS(std::cbrt(x))},
    {"ceil", "f", 0, 0, IS(std::ceil(x))},
    {"copysign", "ff", 0, 0, IS(std::copysign(x, y))},
    {"cos", "f", 4, 2, IS(std::cos(x))},
    {"cosh", "f", 4, 2, IS(std::cosh(x))},
    {"cospi", "f", 4, 2, IS(cospi(x))},
    {"erfc", "f", 16, 4, IS(std::erfc(x))},
    {"erf", "f", 16, 4, IS(std::erf(x))},
    {"exp", "f", 3, 2, IS(std::exp(x))},
    {"exp2", "f", 3, 2, IS(std::exp2(x))},
    {"exp10", "f", 3, 2, IS(std::pow(10.0L, x))},
    {"expm1", "f", 3, 2, IS(std::expm1(x))},
    {"fabs", "f", 0, 0, IS(std::fabs(x))},
    {"fdim", "ff", kRounded, kRounded, IS(std::fdim(x, y))},
    {"floor", "f", 0, 0, IS(std::floor(x))},
    {"fma", "fff", kRounded, kRounded, IS(std::fma(x, y, z))},
    {"fmax", "ff", 0, 0, IS(extreme(std::fmax(x, y)))},
    {"fmin", "ff", 0, 0, IS(extreme(std::fmin(x, y)))},
    {"fmod", "ff", 0, 0, IS(std::fmod(x, y))},
    {"fract", "f>f", kRounded, kRounded, fract},
    {"frexp", "f>i", 0, 0, frexp},
    {"hypot", "ff", 4, 2, IS(std::hypot(x, y))},
    {"ldexp", "fi", kRounded, kRounded, IS(std::ldexp(x, static_cast<int>(y)))},
    {"lgamma", "f", 64, 64, lgamma},
    {"lgamma_r", "f>i", 64, 64, lgamma},
    {"log", "f", 3, 2, IS(std::log(x))},
    {"log2", "f", 3, 2, IS(std::log2(x))},
    {"log10", "f", 3, 2, IS(std::log10(x))},
    {"log1p", "f", 2, 2, IS(std::log1p(x))},
    {"logb", "f", 0, 0, IS(std::logb(x))},
    {"mad", "fff", 0, 0, mad},
    {"maxmag", "ff", 0, 0, IS(magnitude_extreme(x, y, true))},
    {"minmag", "ff", 0, 0, IS(magnitude_extreme(x, y, false))},
    {"modf", "f>f", 0, 0, IS({std::copysign(std::isinf(x) ? 0 : x - std::trunc(x), x), std::trunc(x)})},
    {"nextafter", "ff", 0, 0, nextafter},
    {"pow", "ff", 16, 4, IS(std::pow(x, y))},
    {"pown", "fi", 16, 4, IS(std::pow(x, y))},
    {"powr", "ff", 16, 4, IS(powr(x, y))},
    {"remainder", "ff", 0, 0, IS(std::remainder(x, y))},
    {"remquo", "ff>i", 0, 0, remquo},
    {"rint", "f", 0, 0, IS(std::nearbyint(x))},
    {"rootn", "fi", 16, 4, IS(rootn(x, y))},
    {"round", "f", 0, 0, IS(std::round(x))},
    {"rsqrt", "f", 2, 1, IS(1 / std::sqrt(x))},
    {"sin", "f", 4, 2, IS(std::sin(x))},
    {"sincos", "f>f", 4, 2, IS({std::sin(x), std::cos(x)})},
    {"sinh", "f", 4, 2, IS(std::sinh(x))},
    {"sinpi", "f", 4, 2, IS(sinpi(x))},
    {"sqrt", "f", kRounded, kRounded, IS(std::sqrt(x))},
    {"tan", "f", 5, 2, IS(std::tan(x))},
    {"tanh", "f", 5, 2, IS(std::tanh(x))},
    {"tanpi", "f", 6, 2, IS(sinpi(x) / cospi(x))},
    {"tgamma", "f", 16, 4, IS(std::tgamma(x))},
    {"trunc", "f", 0, 0, IS(std::trunc(x))},
    {"half_cos", "f", kHalfPrecision, -1, IS(std::cos(x))},
    {"half_divide", "ff", kHalfPrecision, -1, IS(x / y)},
    {"half_exp", "f", kHalfPrecision, -1, IS(std::exp(x))},
    {"half_exp2", "f", kHalfPrecision, -1, IS(std::exp2(x))},
    {"half_exp10", "f", kHalfPrecision, -1, IS(std::pow(10.0L, x))},
    {"half_log", "f", kHalfPrecision, -1, IS(std::log(x))},
    {"half_log2", "f", kHalfPrecision, -1, IS(std::log2(x))},
    {"half_log10", "f", kHalfPrecision, -1, IS(std::log10(x))},
    {"half_powr", "ff", kHalfPrecision, -1, IS(powr(x, y))},
    {"half_recip", "f", kHalfPrecision, -1, IS(1 / x)},
    {"half_rsqrt", "f", kHalfPrecision, -1, IS(1 / std::sqrt(x))},
    {"half_sin", "f", kHalfPrecision, -1, IS(std::sin(x))},
    {"half_sqrt", "f", kHalfPrecision, -1, IS(std::sqrt(x))},
    {"half_tan", "f", kHalfPrecision, -1, IS(std::tan(x))},
    {"native_cos", "f", 0, -1, IS(roughly(s, std::cos(x)))},
    {"native_divide", "ff", 0, -1, IS(roughly(s, x / y))},
    {"native_exp", "f", 0, -1, IS(roughly(s, std::exp(x)))},
    {"native_exp2", "f", 0, -1, IS(roughly(s, std::exp2(x)))},
    {"native_exp10", "f", 0, -1, IS(roughly(s, std::pow(10.0L, x)))},
    {"native_log", "f", 0, -1, IS(roughly(s, std::log(x)))},
    {"native_log2", "f", 0, -1, IS(roughly(s, std::log2(x)))},
    {"native_log10", "f", 0, -1, IS(roughly(s, std::log10(x)))},
    {"native_powr", "ff", 0, -1, IS(roughly(s, powr(x, y)))},
    {"native_recip", "f", 0, -1, IS(roughly(s, 1 / x))},
    {"native_rsqrt", "f", 0, -1, IS(roughly(s, 1 / std::sqrt(x)))},
    {"native_sin", "f", 0, -1, IS(roughly(s, std::sin(x)))},
    {"native_sqrt", "f", 0, -1, IS(roughly(s, std::sqrt(x)))},
    {"native_tan", "f", 0, -1, IS(roughly(s, std::tan(x)))},
    {"fclamp", "fff", 0, 0, IS(y <= z ? extreme(std::fmin(std::fmax(x, y), z)) : Expected::undefined())},
    {"degrees", "f", 2, 2, IS(x * 180 / kPi)},
    {"fmax_common", "ff", 0, 0, IS(std::isfinite(x + y) ? extreme(std::max(x, y)) : Expected::undefined())},
    {"fmin_common", "ff", 0, 0, IS(std::isfinite(x + y) ? extreme(std::min(x, y)) : Expected::undefined())},
    {"mix", "fff", 0, 0, mix},
    {"radians", "f", 2, 2, IS(x* kPi / 180)},
    {"step", "ff", 0, 0, IS(y < x ? 0.0L : 1.0L)},
    {"smoothstep", "fff", 0, 0, smoothstep},
    {"sign", "f", 0, 0, IS(std::isnan(x) ? 0 : std::copysign(x == 0 ? 0.0L : 1.0L, x))},
};

// Turns sampled floats into integers, so that small, large and special ones all occur.
void make_integers(Column& column, unsigned bits) {
  for (uint64_t& value : column) {
    const Real real = value_of(value, bits);
    value = static_cast<uint32_t>(
        std::isnan(real) ? 0 : static_cast<int32_t>(std::clamp<Real>(real, INT32_MIN, INT32_MAX)));
  }
}

// At a zero or an infinity, results such as exp(0) = 1 and atan2pi(inf, -inf) = 0.75 are prescribed exactly.
bool is_prescribed(Sample s, size_t arity, Real result) {
  const auto is_edge = [](Real x) { return x == 0 || std::isinf(x); };
  return (is_edge(s.x) || (arity == 2 && is_edge(s.y))) && std::fabs(result) <= 2 && result != 0 &&
         std::fabs(std::remainder(result, 0.25L)) < 0x1p-60L * std::fabs(result);
}

// The square root of a float is correctly rounded only on request.
Real bound_of(const Function& function, unsigned bits, Precision precision) {
  if (bits == 32 && function.name == std::string_view("sqrt") && precision != Precision::strict) return 3;
  return bits == 16 ? function.half_bound : function.bound;
}

void check(const Function& function, unsigned bits, unsigned width, bool optimize,
           Precision precision = Precision::environment) {
  const std::string_view kinds = function.signature.substr(0, function.signature.find('>'));
  const auto type_of = [&](char kind) {
    return kind == 'f' ? Numbers{Numbers::real, bits, width} : Numbers{Numbers::integer, 32, width};
  };
  const auto read = [&](char kind, uint64_t value) -> Real {
    return kind == 'f' ? value_of(value, bits) : static_cast<int32_t>(value);
  };
  Call call{function.name, "OpenCL.std", type_of('f'), {}};
  call.optimize = optimize;
  call.precision = precision;
  if (kinds != function.signature) call.second_result = type_of(function.signature.back());
  std::vector<Column> columns = sample_floats(kinds.size(), bits, width);
  if (kinds.back() == 'i') make_integers(columns.back(), bits);
  for (size_t i = 0; i < kinds.size(); ++i) call.operands.push_back({type_of(kinds[i]), columns[i]});
  const Results results = run(call);

  Errors errors(concat(function.name, " of ", width, " x ", bits, " bits", optimize ? ", optimised" : ""));
  const Real bound = bound_of(function, bits, precision);
  for (size_t i = 0; i < results.first.size(); ++i) {
    const auto operand = [&](size_t k) { return k < kinds.size() ? read(kinds[k], columns[k][i]) : 0; };
    const Sample s{operand(0), operand(1), operand(2), bits};
    const Expected expected = function.reference(s);
    const Real found = read('f', results.first[i]);
    if (expected.absolute < 0 && is_prescribed(s, kinds.size(), expected.value))
      errors.check(ulp_error(found, expected.value, bits), 0.01, {s.x, s.y}, found, expected.value);
    else if (expected.absolute < 0)
      errors.check(ulp_error(found, expected.value, bits), bound, {s.x, s.y, s.z}, found, expected.value);
    else if (expected.absolute != kInfinity)
      errors.check(std::fabs(found - expected.value), expected.absolute, {s.x, s.y, s.z}, found, expected.value);

    if (!call.second_result) continue;
    const Real second = read(function.signature.back(), results.second[i]);
    if (function.signature.back() == 'f')
      errors.check(ulp_error(second, expected.second, bits), bound, {s.x}, second, expected.second);
    else if (!std::isnan(expected.second))
      errors.check(std::fabs(second - expected.second), 0, {s.x, s.y}, second, expected.second);
  }
}

class OpenclFloat : public testing::TestWithParam<Function> {};

TEST_P(OpenclFloat, IsWithinItsBound) {
  constexpr std::array kWidths = {2U, 3U, 4U, 8U, 16U};
  const Function& function = GetParam();
  const unsigned width = kWidths[(function.name[0] + function.name[2]) % kWidths.size()];
  check(function, 32, 1, false, Precision::strict);
  check(function, 32, 2, true);
  if (function.half_bound < 0) return;
  check(function, 16, width, false);
  check(function, 64, 1, false);
  check(function, 64, 3, true);
}

INSTANTIATE_TEST_SUITE_P(Std, OpenclFloat, testing::ValuesIn(kFunctions), testing::PrintToStringParamName());

TEST(OpenclBits, IlogbAndNan) {
  for (const unsigned bits : {16, 32, 64}) {
    const Column x = sample_floats(1, bits, 1)[0];
    const Numbers real{Numbers::real, bits, 4};
    const Column exponents = run({"ilogb", "OpenCL.std", {Numbers::integer, 32, 4}, {{real, x}}}).first;
    const Column nans = run({"nan", "OpenCL.std", real, {{{Numbers::integer, bits, 4}, x}}}).first;
    const uint64_t quiet = nir::float_format(bits).nan();
    for (size_t i = 0; i < x.size(); ++i) {
      const Real value = value_of(x[i], bits);
      const int32_t exponent = value == 0 ? INT32_MIN : std::ilogb(value);
      ASSERT_EQ(static_cast<int32_t>(exponents[i]), std::isfinite(value) ? exponent : INT32_MAX) << value;
      ASSERT_EQ(nans[i] & quiet, quiet);
    }
  }
}

}  // namespace
}  // namespace spinir::test
