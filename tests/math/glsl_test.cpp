// GLSL.std.450 and the vendors' float functions, against Vulkan's "Precision of GLSL.std.450 Instructions".

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "math/accuracy.h"
#include "spinir/nir/evaluate.h"
#include "spinir/util/error.h"

namespace spinir::test {
namespace {

constexpr const char* kGlsl = "GLSL.std.450";
constexpr const char* kMinMax = "SPV_AMD_shader_trinary_minmax";
constexpr const char* kGcn = "SPV_AMD_gcn_shader";

// A result may be off by so many of its own ULPs, plus so many of the ULPs of 1.
struct Expected {
  Real value;
  Real ulps = 0;
  Real absolute = 0;
};

struct Function {
  const char* name;
  unsigned arity;
  Real range;  ///< Operands beyond this are left out, and so are those whose result is not finite.
  Expected (*reference)(Real x, Real y, Real z, bool is_half);
  const char* set = kGlsl;
};

void PrintTo(const Function& function, std::ostream* out) { *out << function.name; }

#define IS(...)                                                                                                  \
  []([[maybe_unused]] Real x, [[maybe_unused]] Real y, [[maybe_unused]] Real z, [[maybe_unused]] bool is_half) { \
    return Expected{__VA_ARGS__};                                                                                \
  }

Real smooth(Real along) { return along * along * (3 - 2 * along); }

// Vulkan allows the inverse trigonometric functions 4096 ULPs in single precision; docs/builtins.rst promises 20.
// A bound that Vulkan inherits from a formula is the sum of that formula's errors.
const Function kFunctions[] = {
    {"RoundEven", 1, kInfinity, IS(std::nearbyint(x))},
    {"Round", 1, kInfinity, IS(std::nearbyint(x))},
    {"Trunc", 1, kInfinity, IS(std::trunc(x))},
    {"FAbs", 1, kInfinity, IS(std::fabs(x))},
    {"FSign", 1, kInfinity, IS(x == 0 ? 0 : x / std::fabs(x))},
    {"Floor", 1, kInfinity, IS(std::floor(x))},
    {"Ceil", 1, kInfinity, IS(std::ceil(x))},
    {"Fract", 1, kInfinity, IS(x - std::floor(x), 0.501)},
    {"Radians", 1, kInfinity, IS(x* kPi / 180, 1.5)},
    {"Degrees", 1, 1000, IS(x * 180 / kPi, 1.5)},
    {"Sin", 1, kPi, IS(std::sin(x), 0, 8)},
    {"Cos", 1, kPi, IS(std::cos(x), 0, 8)},
    {"Tan", 1, 1.5, IS(std::tan(x), 4)},
    {"Asin", 1, 1, IS(std::asin(x), is_half ? 1.0L : 20)},
    {"Acos", 1, 1, IS(std::acos(x), is_half ? 1.0L : 20)},
    {"Atan", 1, kInfinity, IS(std::atan(x), is_half ? 1.0L : 20)},
    {"Atan2", 2, kInfinity, IS(x == 0 ? kNan : std::atan2(x, y), is_half ? 1.0L : 20)},
    {"Sinh", 1, 10, IS(std::sinh(x), 4 + 2 * std::fabs(x), 2)},
    {"Cosh", 1, 10, IS(std::cosh(x), 4 + 2 * std::fabs(x))},
    {"Tanh", 1, kInfinity, IS(std::tanh(x), 2, is_half ? 0.0L : 2)},
    {"Asinh", 1, 1e18, IS(std::asinh(x), 3, 4)},
    {"Acosh", 1, 1e18, IS(std::acosh(x), 3, 4 + 1 / std::sqrt(x - 1 + 1e-9L))},
    {"Atanh", 1, 1, IS(std::atanh(x), 3, 4)},
    {"Pow", 2, 4, IS(x > 0.1 ? std::pow(x, y) : kNan, 3)},
    {"Exp", 1, 800, IS(std::exp(x), (is_half ? 1 : 3) + 2 * std::fabs(x))},
    {"Log", 1, kInfinity, IS(std::log(x), 3)},
    {"Exp2", 1, 1100, IS(std::exp2(x), 1)},
    {"Log2", 1, kInfinity, IS(std::log2(x), 3)},
    {"Sqrt", 1, kInfinity, IS(std::sqrt(x), 1)},
    {"InverseSqrt", 1, kInfinity, IS(1 / std::sqrt(x), 2)},
    {"FMin", 2, kInfinity, IS(std::min(x, y))},
    {"FMax", 2, kInfinity, IS(std::max(x, y))},
    {"FClamp", 3, kInfinity, IS(y <= z ? std::clamp(x, y, z) : kNan)},
    {"FMix", 3, 2, IS(x * (1 - z) + y * z, 0, 12)},
    {"Step", 2, kInfinity, IS(y < x ? 0.0L : 1.0L)},
    {"SmoothStep", 3, 100, IS(x < y ? smooth(std::clamp((z - x) / (y - x), 0.0L, 1.0L)) : kNan, 0, 8)},
    {"Fma", 3, 100, IS(std::fma(x, y, z), 1, std::fabs(x* y))},
    {"FMin3AMD", 3, kInfinity, IS(std::min({x, y, z})), kMinMax},
    {"FMax3AMD", 3, kInfinity, IS(std::max({x, y, z})), kMinMax},
    {"FMid3AMD", 3, kInfinity, IS(std::clamp(z, std::min(x, y), std::max(x, y))), kMinMax},
};

// Vulkan asks no more of a double than of a float.
void check(const Function& function, unsigned bits, unsigned width, bool optimize) {
  const Numbers type{Numbers::real, bits, width};
  const std::vector<Column> columns = sample_floats(function.arity, bits, width);
  Call call{function.name, function.set, type, {}};
  call.optimize = optimize;
  for (const Column& column : columns) call.operands.push_back({type, column});
  const Column results = run(call).first;

  Errors errors(concat(function.name, " of ", bits, " bits", optimize ? ", optimised" : ""));
  const unsigned precision = std::min(bits, 32U);
  for (size_t i = 0; i < results.size(); ++i) {
    const auto operand = [&](size_t k) { return k < columns.size() ? value_of(columns[k][i], bits) : 0; };
    const std::array x = {operand(0), operand(1), operand(2)};
    if (!std::ranges::all_of(x, [&](Real value) { return std::fabs(value) < function.range; })) continue;
    const Expected expected = function.reference(x[0], x[1], x[2], bits == 16);
    if (!(std::fabs(expected.value) < largest(precision) / 2)) continue;
    const Real found = value_of(results[i], bits);
    const Real bound = expected.ulps * ulp(expected.value, precision) + expected.absolute * ulp(1, precision);
    errors.check(std::fabs(found - expected.value), bound, {x[0], x[1], x[2]}, found, expected.value);
  }
}

class Glsl : public testing::TestWithParam<Function> {};

TEST_P(Glsl, IsWithinItsBound) {
  check(GetParam(), 16, 2, false);
  check(GetParam(), 32, 1, false);
  check(GetParam(), 32, 3, true);
  check(GetParam(), 64, 4, false);
}

INSTANTIATE_TEST_SUITE_P(Std450, Glsl, testing::ValuesIn(kFunctions), testing::PrintToStringParamName());

Operand floats(const std::vector<double>& values, unsigned bits = 32) {
  Operand operand{{Numbers::real, bits, static_cast<unsigned>(values.size())}, {}};
  for (const double value : values) operand.values.push_back(nir::encode_float(value, bits));
  return operand;
}

void expect(const char* name, const std::vector<Operand>& operands, const Operand& result, const char* set = kGlsl) {
  EXPECT_EQ(run({name, set, result.type, operands}).first, result.values) << name;
}

TEST(GlslValues, Geometry) {
  expect("Length", {floats({2, 3, 6})}, floats({7}));
  expect("Length", {floats({-1e30})}, floats({1e30}));
  expect("Distance", {floats({1, 1}, 64), floats({4, 5}, 64)}, floats({5}, 64));
  expect("Normalize", {floats({2, -2, 2, 2}, 16)}, floats({0.5, -0.5, 0.5, 0.5}, 16));
  expect("Cross", {floats({1, 2, 3}), floats({4, 5, 7})}, floats({-1, 5, -3}));
  expect("FaceForward", {floats({1, 2}), floats({1, 1}), floats({3, -2})}, floats({-1, -2}));
  expect("Reflect", {floats({3, -4}), floats({0, 1})}, floats({3, 4}));
  expect("Refract", {floats({0.5, -1}), floats({0, 1}), floats({0.5})}, floats({0.25, -1}));
  expect("Refract", {floats({1, -0.25}), floats({0, 1}), floats({2})}, floats({0, 0}));
}

TEST(GlslValues, NumbersWinOverNan) {
  expect("NMin", {floats({NAN, 1}), floats({2, NAN})}, floats({2, 1}));
  expect("NMax", {floats({NAN, 1}), floats({2, NAN})}, floats({2, 1}));
  expect("NClamp", {floats({NAN, 9}), floats({2, 2}), floats({3, 3})}, floats({2, 3}));
}

TEST(GlslValues, Atan2OnTheAxes) {
  const auto pi = static_cast<double>(kPi);
  expect("Atan2", {floats({0, 0, -1, 0}), floats({1, -1, 0, 0})}, floats({0, pi, -pi / 2, 0}));
}

TEST(GlslValues, SignificandsAndExponents) {
  const Numbers integers{Numbers::integer, 32, 2};
  const Results parts = run({"Frexp", kGlsl, {Numbers::real, 64, 2}, {floats({-12, 0.125}, 64)}, integers});
  EXPECT_EQ(parts.first, floats({-0.75, 0.5}, 64).values);
  EXPECT_EQ(parts.second, (Column{4, 0xfffffffe}));
  const Results split = run({"Modf", kGlsl, {Numbers::real, 32}, {floats({-2.25})}, Numbers{Numbers::real, 32}});
  EXPECT_EQ(split.first, floats({-0.25}).values);
  EXPECT_EQ(split.second, floats({-2}).values);
  expect("Ldexp", {floats({3, 3}), {{Numbers::integer, 16, 2}, {2, 0xffff}}}, floats({12, 1.5}));
  expect("Ldexp", {floats({3}), {{Numbers::integer, 64}, {0xffffffff00000001}}}, floats({0}));
}

TEST(GlslValues, Packing) {
  const auto round_trip = [](const std::string& layout, const Operand& parts, const Operand& whole) {
    expect(("Pack" + layout).c_str(), {parts}, whole);
    expect(("Unpack" + layout).c_str(), {whole}, parts);
  };
  const Numbers word{Numbers::integer, 32};
  round_trip("Snorm4x8", floats({-1, 0, 1, 0}), {word, {0x007f0081}});
  round_trip("Unorm4x8", floats({1, 0, 0.2, 0}), {word, {0x003300ff}});
  round_trip("Snorm2x16", floats({-1, 1}), {word, {0x7fff8001}});
  round_trip("Unorm2x16", floats({0.2, 1}), {word, {0xffff3333}});
  round_trip("Half2x16", floats({1, -2}), {word, {0xc0003c00}});
  round_trip("Double2x32", {{Numbers::integer, 32, 2}, {0, 0x40080000}}, floats({3}, 64));
}

TEST(GlslValues, CubeFaces) {
  const std::vector<std::array<double, 6>> faces = {
      {4, 1, 2, 0, 0.25, 0.375}, {-4, 1, 2, 1, 0.75, 0.375}, {1, 4, 2, 2, 0.625, 0.75}, {1, -4, 2, 3, 0.625, 0.25},
      {1, 2, 4, 4, 0.625, 0.25}, {1, 2, -4, 5, 0.375, 0.25}, {1, 1, 1, 4, 1, 0}};
  for (const auto& [x, y, z, face, s, t] : faces) {
    expect("CubeFaceIndexAMD", {floats({x, y, z})}, floats({face}), kGcn);
    expect("CubeFaceCoordAMD", {floats({x, y, z})}, floats({s, t}), kGcn);
  }
}

TEST(GlslValues, MixedDotProducts) {
  expect("OpFDot2MixAcc32VALVE", {floats({1024, 3}, 16), floats({1024, 5}, 16), floats({2})}, floats({1048593}), "");
  expect("OpFDot2MixAcc16VALVE", {floats({2, 3}, 16), floats({4, 5}, 16), floats({1}, 16)}, floats({24}, 16), "");
  const Operand two_three{{Numbers::bfloat16, 16, 2}, {0x4000, 0x4040}};
  const Numbers bfloat{Numbers::bfloat16, 16};
  expect("OpFDot2MixAcc16VALVE", {two_three, two_three, {bfloat, {0x3f80}}}, {bfloat, {0x4160}}, "");
  expect(
      "OpFDot4MixAcc32VALVE",
      {{{Numbers::e4m3, 8, 4}, {0x38, 0x40, 0x7e, 0}}, {{Numbers::e5m2, 8, 4}, {0x3c, 0xc0, 0x40, 0x3c}}, floats({1})},
      floats({894}), "");
}

// Each operand is given a type that the function does not take.
TEST(GlslValues, RefusesWrongTypes) {
  const Operand integer{{Numbers::integer, 32}, {1}};
  const std::vector<Call> calls = {
      {"Sqrt", kGlsl, {Numbers::real, 32}, {integer}},
      {"FMin", kGlsl, {Numbers::real, 32, 2}, {floats({1, 2}), floats({1})}},
      {"SMax", kGlsl, {Numbers::integer, 16}, {integer, integer}},
      {"Cross", kGlsl, {Numbers::real, 32, 2}, {floats({1, 2}), floats({1, 2})}},
      {"Length", kGlsl, {Numbers::real, 64}, {floats({1, 2})}},
      {"PackHalf2x16", kGlsl, {Numbers::integer, 32}, {floats({1, 2, 3})}},
      {"Frexp", kGlsl, {Numbers::real, 32}, {floats({1})}, Numbers{Numbers::real, 32}},
      {"Determinant", kGlsl, {Numbers::real, 32}, {floats({1, 2})}},
      {"OpSDot", "", {Numbers::integer, 32}, {integer, integer}},
      {"pown", "OpenCL.std", {Numbers::real, 32}, {floats({1}), floats({1})}},
      {"remquo", "OpenCL.std", {Numbers::real, 32}, {floats({1}), floats({1})}, Numbers{Numbers::integer, 64}},
  };
  for (const Call& call : calls) {
    try {
      compile(module_text(call));
      ADD_FAILURE() << call.instruction << " was accepted";
    } catch (const Error& error) {
      EXPECT_TRUE(error.word_offset) << call.instruction << " got past vtn: " << error.message;
    }
  }
}

}  // namespace
}  // namespace spinir::test
