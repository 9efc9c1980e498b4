#include "spinir/nir/evaluate.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cfenv>
#include <cmath>
#include <cstring>
#include <random>
#include <vector>

#include "nir/eval/float_format.h"
#include "nir/eval/lanes.h"
#include "spinir/nir/builder.h"

namespace spinir::nir {
namespace {

constexpr InstrFlags kFlush = InstrFlags::flush_denorms;
constexpr InstrFlags kSaturate = InstrFlags::saturate;
constexpr uint64_t kOnes = ~uint64_t{0};
constexpr uint64_t kTop = uint64_t{1} << 63;

// `operands` lists every component that is read.
uint64_t run(Op op, LaneMode mode, const std::vector<uint64_t>& operands) {
  std::vector<const void*> srcs;
  srcs.reserve(operands.size());
  for (const uint64_t& operand : operands) srcs.push_back(&operand);
  const DefaultFloatEnvironment environment;
  uint64_t result = 0;
  lane_op(op, mode)(&result, srcs.data(), 1);
  return result;
}

uint64_t f32(float value) { return std::bit_cast<uint32_t>(value); }
uint64_t f64(double value) { return std::bit_cast<uint64_t>(value); }

struct Known {
  Op op;
  uint8_t dest_bits;
  uint8_t src_bits;
  std::vector<uint64_t> operands;
  uint64_t result;
  Rounding rounding = Rounding::none;
  InstrFlags flags = InstrFlags::none;
  uint8_t component = 0;
};

void check(const std::vector<Known>& rows) {
  for (const Known& row : rows) {
    const LaneMode mode{row.dest_bits, row.src_bits, row.rounding, row.component, row.flags};
    EXPECT_EQ(run(row.op, mode, row.operands), row.result) << name_of(row.op) << " " << std::hex << row.operands[0];
  }
}

TEST(Evaluate, IntegersAtTheirEdges) {
  check({
      {Op::inot, 1, 1, {1}, 0},
      {Op::inot, 16, 16, {1}, 0xfffe},
      {Op::bcsel, 64, 64, {0, 5, kTop}, kTop},
      {Op::i2i, 64, 8, {0x80}, kOnes << 7},
      {Op::u2u, 16, 64, {0x12345}, 0x2345},
      {Op::imul, 16, 16, {0xffff, 0xffff}, 1},
      {Op::iabs, 64, 64, {kTop}, kTop},
      {Op::isign, 8, 8, {0x80}, 0xff},
      {Op::idiv, 64, 64, {kTop, kOnes}, kTop},
      {Op::idiv, 8, 8, {0xf9, 2}, 0xfd},
      {Op::udiv, 8, 8, {0xf9, 0xff}, 0},
      {Op::udiv, 32, 32, {7, 0}, 0},
      {Op::irem, 32, 32, {0x80000000, 0xffffffff}, 0},
      {Op::irem, 8, 8, {0xf9, 3}, 0xff},
      {Op::imod, 8, 8, {0xf9, 3}, 2},
      {Op::imod, 8, 8, {7, 0xfd}, 0xfe},
      {Op::imul_high, 64, 64, {kTop, 3}, kOnes - 1},
      {Op::umul_high, 64, 64, {kOnes, kOnes}, kOnes - 1},
      {Op::imul_high, 8, 8, {0x80, 0x7f}, 0xc0},
      {Op::iadd_sat, 8, 8, {0x80, 0xff}, 0x80},
      {Op::uadd_sat, 64, 64, {kTop, kTop}, kOnes},
      {Op::isub_sat, 16, 16, {0, 0x8000}, 0x7fff},
      {Op::usub_sat, 32, 32, {1, 2}, 0},
      {Op::uhadd, 64, 64, {kOnes, kOnes - 1}, kOnes - 1},
      {Op::irhadd, 8, 8, {0x80, 0x7f}, 0},
      {Op::ihadd, 8, 8, {0x80, 0x7f}, 0xff},
      {Op::uadd_carry, 8, 8, {0x80, 0x80}, 1},
      {Op::ishl, 8, 8, {0x81, 9}, 2},
      {Op::ishr, 16, 16, {0x8000, 31}, 0xffff},
      {Op::urol, 8, 8, {0x81, 0xffffffff}, 0xc0},
      {Op::ibitfield_extract, 16, 16, {0x0f00, 8, 4}, 0xffff},
      {Op::ubitfield_extract, 64, 64, {kOnes, 0, 64}, kOnes},
      {Op::ubitfield_extract, 32, 32, {7, 32, 0}, 0},
      {Op::bitfield_insert, 32, 32, {0xffffffff, 0x35, 28, 4}, 0x5fffffff},
      {Op::bitfield_reverse, 16, 16, {0x1234}, 0x2c48},
      {Op::bit_count, 32, 64, {kOnes}, 64},
      {Op::find_lsb, 32, 8, {0}, 0xffffffff},
      {Op::ufind_msb, 32, 64, {kTop}, 63},
      {Op::ifind_msb, 32, 8, {0xff}, 0xffffffff},
      {Op::ifind_msb, 32, 8, {0x80}, 6},
      {Op::pack_64_4x16, 64, 16, {1, 2, 3, 0x8004}, 0x8004000300020001},
      {Op::unpack_32_4x8, 8, 32, {0x44332211}, 0x33, {}, {}, 2},
  });
}

std::vector<Known> float_rows() {
  return {
      {Op::fadd, 32, 32, {1, 1}, 2},
      {Op::fadd, 32, 32, {f32(1), f32(0x1.8p-24)}, f32(1) + 1},
      {Op::fadd, 32, 32, {f32(1), f32(0x1.8p-24)}, f32(1), Rounding::rtz},
      {Op::fadd, 32, 32, {0x00400000, 0x00400000}, 0, {}, kFlush},
      {Op::fadd, 16, 16, {0x6800, 0x3c00}, 0x6800},
      {Op::fadd, 16, 16, {0x6801, 0x3c00}, 0x6802},
      {Op::fadd, 16, 16, {0x7bff, 0x7bff}, 0x7bff, Rounding::rtz},
      {Op::fsub, 64, 64, {f64(1), 1}, f64(1) - 1, Rounding::rtz},
      {Op::fsub, 32, 32, {f32(INFINITY), f32(INFINITY)}, 0x7fc00000},
      {Op::fmul, 16, 16, {0x8400, 0x3800}, 0x8000, {}, kFlush},
      {Op::fdiv, 16, 16, {0x3c00, 0x4200}, 0x3555},
      {Op::fneg, 16, 16, {0x7c01}, 0xfc01},
      {Op::fabs, 64, 64, {kOnes}, kOnes >> 1},
      // The sum is a hair below a tie, and would be the tie itself as a double.
      {Op::ffma, 32, 32, {f32(0x1.000002p0), f32(0x1.fffffcp-25), f32(1) + 1}, f32(1) + 1, {}, kFlush},
      {Op::fdot2, 32, 32, {f32(4097), f32(4097), f32(4097), f32(-4097)}, 0},
      {Op::fdot3, 16, 16, {0x6800, 0x3c00, 0x3c00, 0x3c00, 0x3c00, 0x3c00}, 0x6800},
      {Op::flrp, 32, 32, {f32(2), f32(10), f32(0.25)}, f32(4)},
      {Op::fmin, 32, 32, {0, f32(-0.0F)}, f32(-0.0F)},
      {Op::fmax, 32, 32, {0, f32(-0.0F)}, 0},
      {Op::fmax, 64, 64, {f64(NAN), f64(-3)}, f64(-3)},
      {Op::fsat, 32, 32, {f32(NAN)}, 0},
      {Op::fsign, 16, 16, {0x8000}, 0x8000},
      {Op::fmod, 32, 32, {f32(-7), f32(3)}, f32(2)},
      {Op::frem, 32, 32, {f32(-7), f32(3)}, f32(-1)},
      {Op::fround_even, 32, 32, {f32(-0.5)}, f32(-0.0F)},
      {Op::fround_even, 64, 64, {f64(3.5)}, f64(4), Rounding::rtz},
      {Op::ffloor, 64, 64, {f64(0.5)}, 0, Rounding::rd},
      {Op::fceil, 32, 32, {f32(-0.5)}, f32(-0.0F), Rounding::ru},
      {Op::fceil, 32, 32, {0}, 0, Rounding::rd},
      {Op::ftrunc, 16, 16, {0x3800}, 0, Rounding::rd},
      {Op::fround_even, 32, 32, {f32(0.25)}, 0, Rounding::rd},
      {Op::frexp_exp, 32, 16, {1}, 0xffffffe9},
      {Op::frexp_sig, 16, 16, {0x8003}, 0xba00},
      {Op::fisnormal, 1, 16, {0x03ff}, 0},
      {Op::fisnormal, 1, 16, {0x0400}, 1},
      {Op::feq, 1, 32, {1, 0}, 1, {}, kFlush},
      {Op::ldexp, 16, 16, {0x3e00, 0xffffffe8}, 2},
      {Op::ldexp, 32, 32, {f32(1), 0x7fffffff}, 0x7f7fffff, Rounding::rtz},
      {Op::fquantize2f16, 32, 32, {f32(-0x1p-15)}, f32(-0.0F)},
      {Op::fquantize2f16, 32, 32, {f32(65520)}, f32(INFINITY)},
      {Op::f2f, 16, 64, {f64(1 + 0x1p-11 + 0x1p-40)}, 0x3c01},
      {Op::f2f, 32, 64, {1}, 1, Rounding::ru},
      {Op::f2i, 8, 32, {f32(-200)}, 0x80, {}, kSaturate},
      {Op::f2i, 64, 64, {f64(0x1p63)}, kTop - 1, {}, kSaturate},
      {Op::f2i, 32, 16, {0x7e00}, 0, {}, kSaturate},
      {Op::f2i, 32, 32, {f32(2.5)}, 2, Rounding::rtne},
      {Op::f2i, 32, 32, {f32(2.75)}, 3, Rounding::rtne},
      {Op::f2i, 16, 32, {f32(-0.25)}, 0xffff, Rounding::rd},
      {Op::f2u, 64, 32, {f32(0x1p63)}, kTop},
      {Op::f2u, 8, 64, {f64(255.25)}, 0xff, Rounding::ru, kSaturate},
      {Op::u2f, 32, 64, {kTop + (kTop >> 24) + 1}, f32(0x1p63) + 1, {}, kFlush},
      {Op::u2f, 16, 32, {70000}, 0x7bff, Rounding::rtz},
      {Op::u2f, 64, 64, {0}, 0, Rounding::rd},
      {Op::i2f, 32, 32, {0xfeffffff}, f32(-0x1.000002p24), Rounding::rd},
      {Op::b2f, 16, 1, {1}, 0x3c00},
      {Op::f2bf, 16, 32, {0x3f818000}, 0x3f82},
      {Op::f2e4m3fn, 8, 32, {f32(464)}, 0x7e},
      {Op::f2e4m3fn, 8, 32, {f32(465)}, 0x7f},
      {Op::f2e4m3fn, 8, 32, {f32(-INFINITY)}, 0xfe, {}, kSaturate},
      {Op::f2e5m2, 8, 16, {0x7bff}, 0x7c},
      {Op::f2e5m2, 8, 16, {0x7bff}, 0x7b, {}, kSaturate},
      {Op::e4m3fn2f, 32, 8, {0x7e}, f32(448)},
      {Op::e5m22f, 32, 8, {0x81}, f32(-0x1p-16)},
      {Op::bf2f, 32, 16, {1}, 0x10000},
      {Op::pack_half_2x16, 32, 32, {f32(1), f32(-2)}, 0xc0003c00},
      {Op::pack_snorm_4x8, 32, 32, {f32(-2), f32(0.5), 0, f32(1)}, 0x7f004081},
      {Op::pack_unorm_2x16, 32, 32, {f32(0.5), f32(7)}, 0xffff8000},
      {Op::unpack_snorm_2x16, 32, 32, {0x80000000}, f32(-1), {}, {}, 1},
      {Op::unpack_unorm_4x8, 32, 32, {0x33000000}, f32(0.2F), {}, {}, 3},
  };
}

TEST(Evaluate, FloatsAtTheirEdges) { check(float_rows()); }

TEST(Evaluate, IgnoresAndKeepsTheHostRounding) {
  const std::vector<Known> rows = float_rows();
  for (const int mode : {FE_DOWNWARD, FE_UPWARD, FE_TOWARDZERO}) {
    std::fesetround(mode);
    check(rows);
    volatile float tiny = 0x1p-60F;
    EXPECT_EQ(1 + tiny > 1, mode == FE_UPWARD);
    EXPECT_EQ(1 - tiny < 1, mode != FE_UPWARD);
  }
  std::fesetround(FE_TONEAREST);
}

// Every gap between neighbours of the narrow formats, with values taken from the definition of the encoding.
TEST(FloatFormat, RoundsEachGapInEachMode) {
  for (const FloatFormat format : {kFloat16, kBfloat16, kE5m2, kE4m3fn}) {
    const auto value_of = [&](uint64_t bits) {
      const int field = static_cast<int>(bits >> format.fraction_bits);
      const double fraction = std::ldexp(bits & bit_mask(format.fraction_bits), -format.fraction_bits);
      const int bias = (1 << (format.exponent_bits - 1)) - 1;
      return field == 0 ? std::ldexp(fraction, 1 - bias) : std::ldexp(1 + fraction, field - bias);
    };
    for (uint64_t low = 0; low < format.infinity(); ++low) {
      const double tie = (value_of(low) + value_of(low + 1)) / 2;
      ASSERT_EQ(format.decode(low), value_of(low));
      ASSERT_EQ(format.encode(value_of(low), Rounding::ru), low);
      ASSERT_EQ(format.encode(tie), low + low % 2);
      ASSERT_EQ(format.encode(std::nextafter(tie, 0)), low);
      ASSERT_EQ(format.encode(std::nextafter(tie, INFINITY)), low + 1);
      ASSERT_EQ(format.encode(tie, Rounding::rtz), low);
      ASSERT_EQ(format.encode(-tie, Rounding::ru), low | format.sign_bit());
      ASSERT_EQ(format.encode(-tie, Rounding::rd), (low + 1) | format.sign_bit());
    }
  }
}

bool has_size(const OperandRule& rule, unsigned bits) {
  return rule.bits != 0 ? bits == rule.bits : bits >= (rule.kind == OperandKind::float_ ? 16 : 8);
}

void compare_many_with_one(Op op, LaneMode mode, std::mt19937_64& random) {
  constexpr unsigned kLanes = 71;
  using Lanes = std::array<unsigned char, size_t{8} * kLanes>;
  const OpInfo& info = op_info(op);
  std::vector<Lanes> arrays;
  std::vector<std::vector<uint64_t>> operands(kLanes);
  for (const OperandRule& src : std::span(info.srcs).first(info.num_srcs)) {
    const unsigned bits = src.bits != 0 ? src.bits : mode.src_bits;
    const size_t size = (bits + 7) / 8;
    for (unsigned part = 0; part < std::max<unsigned>(src.components, 1); ++part) {
      arrays.emplace_back();
      for (unsigned lane = 0; lane < kLanes; ++lane) {
        const uint64_t quarters = encode_float(static_cast<double>(random() % 41) / 4 - 5, std::max(bits, 16U));
        const std::array<uint64_t, 7> choices = {0,        kOnes,   kTop >> (64 - bits), random() % 70, quarters,
                                                 random(), random()};
        operands[lane].push_back(choices[random() % choices.size()] & bit_mask(bits));
        std::memcpy(&arrays.back()[lane * size], &operands[lane].back(), size);
      }
    }
  }
  std::vector<const void*> srcs(arrays.size());
  std::ranges::transform(arrays, srcs.begin(), [](const Lanes& lanes) { return lanes.data(); });
  Lanes results{};
  lane_op(op, mode)(results.data(), srcs.data(), kLanes);
  const size_t size = (mode.dest_bits + 7) / 8;
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    uint64_t result = 0;
    std::memcpy(&result, &results[lane * size], size);
    ASSERT_EQ(result, run(op, mode, operands[lane])) << name_of(op) << " of " << int{mode.src_bits} << " bits";
  }
}

// Guards against a vectoriser's faults, and shows under the sanitizers that no input is undefined behaviour.
TEST(Evaluate, ManyLanesAgreeWithOne) {
  std::mt19937_64 random(1);
  for (unsigned index = 0; index < kNumOps; ++index) {
    const auto op = static_cast<Op>(index);
    const OpInfo& info = op_info(op);
    if (info.kind != OpKind::alu || op == Op::vec) continue;
    const OperandRule& src = info.srcs[op == Op::bcsel ? 1 : 0];
    const bool are_apart = has(info.properties, OpProperty::conversion) || src.bits != 0 || info.dest.bits != 0;
    for (const uint8_t from : {1, 8, 16, 32, 64}) {
      for (const uint8_t to : {1, 8, 16, 32, 64}) {
        if (has_size(src, from) && has_size(info.dest, to) && (are_apart || from == to))
          compare_many_with_one(op, {to, from}, random);
      }
    }
  }
}

TEST(Evaluate, ReadsInstructionsThroughTheirSwizzles) {
  const ShaderPtr shader = Shader::create();
  Builder b(*shader->add_function("f"));
  const std::array<uint64_t, 3> values = {f32(2), f32(3), f32(5)};
  Def* vector = b.load_const({32, 3}, values);
  const std::array srcs = {values.data(), values.data()};
  Components result{};
  evaluate(*b.fsub({vector, Swizzle{0x02}, 2}, {vector, 1}), srcs, result.data());
  EXPECT_EQ(result, (Components{f32(2), f32(-1)}));
  evaluate(*b.unpack_32_2x16({vector, 2}), srcs, result.data());
  EXPECT_EQ(result, (Components{0, 0x40a0}));
  evaluate(*b.fdot2({vector, Swizzle{0x12}, 2}, {vector, Swizzle{0x20}, 2}), srcs, result.data());
  EXPECT_EQ(result[0], f32(25));
}

TEST(Evaluate, ComputesConstantExpressions) {
  const ShaderPtr shader = Shader::create();
  const std::array elements = {shader->scalar_constant(BaseType::int16, 0x8000),
                               shader->scalar_constant(BaseType::int16, 1)};
  const Constant less{
      .type = scalar_type(BaseType::bool_), .kind = ConstantKind::expression, .op = Op::ilt, .elements = elements};
  EXPECT_EQ(evaluate(less), 1);
}

}  // namespace
}  // namespace spinir::nir
