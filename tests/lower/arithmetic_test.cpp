// Evaluates every ALU op of the lowered sizes on awkward values, before and after.

#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "backend/interp/interp.h"
#include "passes.h"
#include "spinir/nir/builder.h"
#include "spinir/nir/evaluate.h"
#include "spinir/nir/text.h"

namespace spinir::test {
namespace {

using namespace nir;

struct Form {
  Op op;
  unsigned bits;       // Of the sources without a fixed size.
  unsigned dest_bits;  // Of a conversion.
  Rounding rounding = Rounding::none;
};

Shape shape_of(const Form& form, unsigned src) {
  const OperandRule rule = op_info(form.op).srcs[src];
  return {rule.bits != 0 ? rule.bits : form.bits, rule.components != 0 ? rule.components : 2U};
}

ShaderPtr make(const Form& form) {
  ShaderPtr shader = Shader::create();
  std::vector<Param> params;
  for (unsigned i = 0; i < op_info(form.op).num_srcs; ++i)
    params.push_back({vector_type(integer_type(shape_of(form, i).bits), shape_of(form, i).components)});
  Builder b(*shader->add_function("f", params));
  std::vector<AluSrc> srcs;
  for (unsigned i = 0; i < params.size(); ++i) srcs.emplace_back(b.param(i));
  b.rounding = form.rounding;
  b.flags = InstrFlags::saturate;
  Def* result = b.alu(form.op, srcs, form.dest_bits);
  b.function().return_type = vector_type(integer_type(result->bit_size()), result->num_components());
  b.jump_return(result);
  return shader;
}

// Runs of ones and zeros reach the carries, ties and limits that even bits would miss.
uint64_t awkward(std::mt19937_64& random, OperandKind kind, unsigned bits) {
  if (kind == OperandKind::float_ && random() % 2 == 0)
    return encode_float(std::ldexp(static_cast<double>(random() % 65) - 32, static_cast<int>(random() % 72) - 8), bits);
  uint64_t value = random() % 3 == 0 ? random() >> random() % 64 : 0;
  for (uint64_t runs = random() % 4; runs != 0; --runs) value ^= bit_mask(random() % (bits + 1));
  return value & bit_mask(bits);
}

std::vector<uint64_t> arguments_for(const Form& form, std::mt19937_64& random) {
  const OpInfo& info = op_info(form.op);
  std::vector<uint64_t> arguments;
  for (unsigned i = 0; i < info.num_srcs; ++i) {
    const Shape shape = shape_of(form, i);
    for (unsigned c = 0; c < shape.components; ++c) arguments.push_back(awkward(random, info.srcs[i].kind, shape.bits));
  }
  if (form.op == Op::bitfield_insert || form.op == Op::ibitfield_extract || form.op == Op::ubitfield_extract) {
    for (const size_t at : {arguments.size() - 4, arguments.size() - 3}) {
      arguments[at] = random() % (form.bits + 1);
      arguments[at + 2] = random() % (form.bits + 1 - arguments[at]);
    }
  }
  return arguments;
}

void expect_same(const Form& form, std::string_view pass, unsigned gone_bits) {
  const ShaderPtr original = make(form);
  const ShaderPtr lowered = make(form);
  SCOPED_TRACE(print(*original));
  ASSERT_TRUE(run_passes(*lowered, pass));
  const auto computes_in_that_size = [&](const Instr& instr) {
    return instr.op >= Op::fneg && instr.op < Op::pack_64_2x32 && instr.src(0)->bit_size() == gone_bits &&
           (gone_bits != 64 || instr.info().srcs[0].kind > OperandKind::bool_) &&
           (gone_bits != 64 || instr.info().srcs[0].kind != OperandKind::float_);
  };
  EXPECT_EQ(count_instrs(*lowered, computes_in_that_size), 0);
  const interp::Program before(*original);
  const interp::Program after(*lowered);
  std::mt19937_64 random(static_cast<unsigned>(form.op));
  for (unsigned i = 0; i < 150; ++i) {
    const std::vector<uint64_t> arguments = arguments_for(form, random);
    ASSERT_EQ(after.call(*lowered->functions[0], arguments), before.call(*original->functions[0], arguments))
        << testing::PrintToString(arguments);
  }
}

std::vector<Op> ops_from(Op first, Op last) {
  std::vector<Op> ops;
  for (auto op = static_cast<unsigned>(first); op <= static_cast<unsigned>(last); ++op)
    ops.push_back(static_cast<Op>(op));
  return ops;
}

TEST(Int64, KeepsEveryOp) {
  for (const Op op : ops_from(Op::ineg, Op::ifind_msb)) expect_same({op, 64, 0}, "lower_int64", 64);
  expect_same({Op::bcsel, 64, 0}, "lower_int64", 64);
}

TEST(Int64, KeepsEveryConversion) {
  expect_same({Op::b2i, 1, 64}, "lower_int64", 64);
  for (const Op op : {Op::i2i, Op::u2u}) {
    for (const unsigned bits : {8, 16, 32}) {
      expect_same({op, 64, bits}, "lower_int64", 64);
      expect_same({op, bits, 64}, "lower_int64", 64);
    }
  }
  for (const unsigned bits : {16, 32, 64}) {
    for (const Rounding rounding : {Rounding::none, Rounding::rtne, Rounding::rtz, Rounding::ru, Rounding::rd}) {
      for (const Op op : {Op::i2f, Op::u2f}) expect_same({op, 64, bits, rounding}, "lower_int64", 64);
      for (const Op op : {Op::f2i, Op::f2u}) expect_same({op, bits, 64, rounding}, "lower_int64", 64);
    }
  }
}

TEST(BitSize, KeepsEveryIntegerOp) {
  for (const Op op : ops_from(Op::ineg, Op::ifind_msb)) {
    for (const unsigned bits : {8, 16}) expect_same({op, bits, 0}, "lower_bit_size", bits);
  }
}

TEST(BitSize, KeepsEveryOpOnHalves) {
  for (const Op op : ops_from(Op::fneg, Op::fneu)) {
    const bool is_approximate = (op >= Op::fexp2 && op <= Op::fcos) || op == Op::fpow;
    if (op == Op::fquantize2f16 || is_approximate) continue;
    for (const Rounding rounding : {Rounding::none, Rounding::rtz})
      expect_same({op, 16, 0, rounding}, "lower_bit_size(float16)", 16);
  }
}

// The product is a tie between two halves, and what is added is too small to change a float.
TEST(BitSize, RoundsAFusedHalfOnce) {
  const ShaderPtr shader = make({Op::ffma, 16, 0});
  run_passes(*shader, "lower_bit_size(float16)");
  const std::array<uint64_t, 6> arguments = {0x3c01, 0x3c01, 0x3e00, 0x3e00, 0x8001, 0x0001};
  EXPECT_EQ(interp::Program(*shader).call(*shader->functions[0], arguments), (std::vector<uint64_t>{0x3e01, 0x3e02}));
}

TEST(Scalarize, KeepsEveryOp) {
  for (const Op op : ops_from(Op::fneg, Op::ifind_msb)) expect_same({op, 32, 0}, "lower_alu_to_scalar", 0);
}

}  // namespace
}  // namespace spinir::test
