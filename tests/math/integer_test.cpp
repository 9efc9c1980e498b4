// The integer functions of every set, against arithmetic that is wide enough not to overflow.

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>

#include "math/accuracy.h"

namespace spinir::test {
namespace {

using Wide = __int128_t;

// The operands are extended as the function reads them.
struct Sample {
  Wide x, y, z;
  unsigned bits;
  bool is_signed;

  Wide saturate(Wide value) const {
    const Wide most = nir::bit_mask(bits - (is_signed ? 1 : 0));
    return std::clamp(value, is_signed ? -most - 1 : 0, most);
  }
  __uint128_t product() const { return static_cast<__uint128_t>(x) * static_cast<__uint128_t>(y); }
  Wide high() const { return static_cast<Wide>(product() >> bits); }
  Wide mad_sat() const { return !is_signed && product() >> 64 != 0 ? -1 : saturate(x * y + z); }
  uint64_t raw() const { return static_cast<uint64_t>(x) & nir::bit_mask(bits); }
  Wide highest_bit() const { return 63 - std::countl_zero(static_cast<uint64_t>(x < 0 ? ~x : x)); }
  Wide trailing_zeros() const { return x == 0 ? bits : std::countr_zero(raw()); }
};

// Where a function has two forms, they share a row.
struct Function {
  const char* set;
  const char* signed_name;
  const char* unsigned_name;
  unsigned arity;
  Wide (*reference)(Sample);
  bool only_32_bits = false;
};

constexpr const char* kOpencl = "OpenCL.std";
constexpr const char* kGlsl = "GLSL.std.450";
constexpr const char* kAmd = "SPV_AMD_shader_trinary_minmax";

#define IS(...)                                            \
  [](Sample s) -> Wide {                                   \
    [[maybe_unused]] const Wide x = s.x, y = s.y, z = s.z; \
    return __VA_ARGS__;                                    \
  }

const Function kFunctions[] = {
    {kOpencl, "s_abs", "u_abs", 1, IS(x < 0 ? -x : x)},
    {kOpencl, "s_abs_diff", "u_abs_diff", 2, IS(x < y ? y - x : x - y)},
    {kOpencl, "s_add_sat", "u_add_sat", 2, IS(s.saturate(x + y))},
    {kOpencl, "s_sub_sat", "u_sub_sat", 2, IS(s.saturate(x - y))},
    {kOpencl, "s_hadd", "u_hadd", 2, IS((x + y) >> 1)},
    {kOpencl, "s_rhadd", "u_rhadd", 2, IS((x + y + 1) >> 1)},
    {kOpencl, "s_clamp", "u_clamp", 3, IS(std::min(std::max(x, y), z))},
    {kOpencl, "s_max", "u_max", 2, IS(std::max(x, y))},
    {kOpencl, "s_min", "u_min", 2, IS(std::min(x, y))},
    {kOpencl, "s_mul_hi", "u_mul_hi", 2, IS(s.high())},
    {kOpencl, "s_mad_hi", "u_mad_hi", 3, IS(s.high() + z)},
    {kOpencl, "s_mad_sat", "u_mad_sat", 3, IS(s.mad_sat())},
    {kOpencl, "s_mul24", "u_mul24", 2, IS(x* y), true},
    {kOpencl, "s_mad24", "u_mad24", 3, IS(x* y + z), true},
    {kOpencl, nullptr, "clz", 1, IS(s.bits - 1 - s.highest_bit())},
    {kOpencl, nullptr, "ctz", 1, IS(s.trailing_zeros())},
    {kOpencl, nullptr, "popcount", 1, IS(std::popcount(s.raw()))},
    {kOpencl, nullptr, "rotate", 2, IS(x << y % s.bits | x >> (s.bits - y % s.bits))},
    {kOpencl, nullptr, "bitselect", 3, IS(x ^ ((x ^ y) & z))},
    {kOpencl, "select", nullptr, 3, IS(z < 0 ? y : x)},
    {kGlsl, "SAbs", nullptr, 1, IS(x < 0 ? -x : x)},
    {kGlsl, "SSign", nullptr, 1, IS(std::clamp<Wide>(x, -1, 1))},
    {kGlsl, "SMin", "UMin", 2, IS(std::min(x, y))},
    {kGlsl, "SMax", "UMax", 2, IS(std::max(x, y))},
    {kGlsl, "SClamp", "UClamp", 3, IS(std::min(std::max(x, y), z))},
    {kGlsl, "FindSMsb", "FindUMsb", 1, IS(s.highest_bit())},
    {kGlsl, nullptr, "FindILsb", 1, IS(x == 0 ? -1 : s.trailing_zeros())},
    {kAmd, "SMin3AMD", "UMin3AMD", 3, IS(std::min({x, y, z}))},
    {kAmd, "SMax3AMD", "UMax3AMD", 3, IS(std::max({x, y, z}))},
    {kAmd, "SMid3AMD", "UMid3AMD", 3, IS(x + y + z - std::min({x, y, z}) - std::max({x, y, z}))},
    {"", nullptr, "OpUCountLeadingZerosINTEL", 1, IS(31 - s.highest_bit()), true},
    {"", nullptr, "OpUCountTrailingZerosINTEL", 1, IS(s.trailing_zeros()), true},
    {"", "OpAbsISubINTEL", "OpAbsUSubINTEL", 2, IS(x < y ? y - x : x - y)},
    {"", "OpIAddSatINTEL", "OpUAddSatINTEL", 2, IS(s.saturate(x + y))},
    {"", "OpISubSatINTEL", "OpUSubSatINTEL", 2, IS(s.saturate(x - y))},
    {"", "OpIAverageINTEL", "OpUAverageINTEL", 2, IS((x + y) >> 1)},
    {"", "OpIAverageRoundedINTEL", "OpUAverageRoundedINTEL", 2, IS((x + y + 1) >> 1)},
    {"", "OpIMul32x16INTEL", "OpUMul32x16INTEL", 2, IS(x*(s.is_signed ? Wide{static_cast<int16_t>(y)} : y & 0xffff)),
     true},
};

Column sample_integers(unsigned bits, std::mt19937_64& random) {
  Column values((num_samples() + 2) / 3 * 3);
  for (uint64_t& value : values) {
    const uint64_t any = random();
    const uint64_t nudge = random() % 5 - 2;
    const std::array choices = {nudge, (uint64_t{1} << (bits - 1)) + nudge, any, any >> random() % 64,
                                ~(any >> random() % 64)};
    value = choices[random() % choices.size()] & nir::bit_mask(bits);
  }
  return values;
}

void check(const Function& function, bool is_signed, unsigned bits) {
  const char* name = is_signed ? function.signed_name : function.unsigned_name;
  if (!name) return;
  std::mt19937_64 random(bits);
  const Numbers type{Numbers::integer, bits, 3};
  Call call{name, function.set, type, {}};
  for (unsigned i = 0; i < function.arity; ++i) call.operands.push_back({type, sample_integers(bits, random)});
  const Column results = run(call).first;
  for (size_t i = 0; i < results.size(); ++i) {
    const auto operand = [&](size_t k) -> Wide {
      const uint64_t value = k < function.arity ? call.operands[k].values[i] : 0;
      return is_signed ? Wide{nir::sign_extend(value, bits)} : value;
    };
    const Wide expected = function.reference({operand(0), operand(1), operand(2), bits, is_signed});
    ASSERT_EQ(results[i], static_cast<uint64_t>(expected) & nir::bit_mask(bits))
        << name << " of " << bits << " bits, sample " << i;
  }
}

TEST(Integers, EveryFunctionIsExact) {
  for (const Function& function : kFunctions) {
    for (const unsigned bits : {8, 16, 32, 64}) {
      if (function.only_32_bits && bits != 32) continue;
      check(function, true, bits);
      check(function, false, bits);
    }
  }
}

Operand integers(unsigned bits, const Column& values) {
  return {{Numbers::integer, bits, static_cast<unsigned>(values.size())}, values};
}

Column result_of(const char* set, const char* name, unsigned bits, unsigned width, const std::vector<Operand>& operands,
                 const char* literals = "") {
  return run({name, set, {Numbers::integer, bits, width}, operands, {}, literals}).first;
}

TEST(Integers, Upsample) {
  EXPECT_EQ(result_of(kOpencl, "s_upsample", 16, 2, {integers(8, {0x80, 1}), integers(8, {2, 0xff})}),
            (Column{0x8002, 0x1ff}));
  EXPECT_EQ(result_of(kOpencl, "u_upsample", 64, 1, {integers(32, {3}), integers(32, {0x80000000})}),
            Column{0x380000000});
}

TEST(Integers, ScalarSelectLooksAtEveryBit) {
  EXPECT_EQ(result_of(kOpencl, "select", 32, 1, {integers(32, {5}), integers(32, {6}), integers(32, {2})}), Column{6});
}

TEST(Integers, ShuffleIgnoresTheHighBitsOfItsMask) {
  const Operand mask = integers(16, {3, 0xfff4, 1, 6});
  EXPECT_EQ(result_of(kOpencl, "shuffle", 16, 4, {integers(16, {10, 11}), mask}), (Column{11, 10, 11, 10}));
  EXPECT_EQ(
      result_of(kOpencl, "shuffle2", 16, 4, {integers(16, {10, 11, 12, 13}), integers(16, {20, 21, 22, 23}), mask}),
      (Column{13, 20, 11, 22}));
}

TEST(Integers, DotProducts) {
  const Operand a = integers(8, {0xff, 2, 0x80, 4});
  const Operand b = integers(8, {3, 0xfe, 1, 5});
  EXPECT_EQ(result_of("", "OpSDot", 16, 1, {a, b}), Column{0x10000 - 115});
  EXPECT_EQ(result_of("", "OpUDot", 32, 1, {a, b}), Column{1421});
  EXPECT_EQ(result_of("", "OpSUDot", 32, 1, {a, b}), Column{397});
  EXPECT_EQ(result_of("", "OpSDotAccSat", 16, 1, {a, b, integers(16, {0x8005})}), Column{0x8000});
  EXPECT_EQ(result_of("", "OpUDotAccSat", 16, 1, {a, b, integers(16, {0xff00})}), Column{0xffff});
  const std::vector packed = {integers(32, {0x048002ff}), integers(32, {0x0501fe03}), integers(64, {3})};
  EXPECT_EQ(result_of("", "OpSUDotAccSat", 64, 1, packed, "PackedVectorFormat4x8Bit"), Column{400});
}

}  // namespace
}  // namespace spinir::test
