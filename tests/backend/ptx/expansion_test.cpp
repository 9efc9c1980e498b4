// The interpreter runs each ALU op before and after it is expanded into what PTX has.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "backend/interp/interp.h"
#include "backend/ptx/arithmetic.h"
#include "spinir/nir/builder.h"
#include "spinir/nir/evaluate.h"
#include "spinir/nir/text.h"

namespace spinir::test {
namespace {

using namespace nir;

ShaderPtr function_of(Op op, unsigned bits, Rounding rounding, InstrFlags flags) {
  const OpInfo& info = op_info(op);
  std::vector<Param> params;
  for (const OperandRule& rule : std::span(info.srcs).first(info.num_srcs))
    params.push_back({vector_type(integer_type(rule.bits != 0 ? rule.bits : bits), std::max<int>(rule.components, 1))});
  ShaderPtr shader = Shader::create();
  Builder b(*shader->add_function("f", params));
  std::vector<AluSrc> srcs;
  for (unsigned i = 0; i < params.size(); ++i) srcs.emplace_back(b.param(i));
  b.rounding = rounding;
  b.flags = flags;
  Def* result = b.alu(op, srcs);
  b.function().return_type = result->bit_size() == 1
                                 ? scalar_type(BaseType::bool_)
                                 : vector_type(integer_type(result->bit_size()), result->num_components());
  b.jump_return(result);
  return shader;
}

// Runs of ones make zeros, denormals, infinities, ties and carries.
uint64_t draw(std::mt19937_64& random, OperandKind kind, unsigned bits) {
  if (kind == OperandKind::float_ && random() % 2 == 0)
    return encode_float(std::ldexp(static_cast<double>(random() % 129) - 64, static_cast<int>(random() % 32) - 18),
                        bits);
  uint64_t value = 0;
  for (uint64_t runs = random() % 5; runs != 0; --runs) value ^= bit_mask(random() % (bits + 1));
  return value;
}

void expect_kept(Op op, unsigned bits, Rounding rounding = Rounding::none, InstrFlags flags = InstrFlags::none) {
  const ShaderPtr original = function_of(op, bits, rounding, flags);
  const ShaderPtr expanded = function_of(op, bits, rounding, flags);
  backend::ptx::lower_arithmetic(*expanded);
  const Function& function = *original->functions[0];
  const interp::Program before(*original);
  const interp::Program after(*expanded);
  const auto result_of = [&](const interp::Program& program, const Shader& shader, std::span<const uint64_t> values) {
    std::vector<uint64_t> result = program.call(*shader.functions[0], values);
    const unsigned size = function.return_type->shape.bits;
    const auto is_nan = [&](uint64_t value) { return std::isnan(decode_float(value, size)); };
    if (op_info(op).dest.kind == OperandKind::float_) std::ranges::replace_if(result, is_nan, UINT64_MAX);
    return result;
  };
  std::mt19937_64 random(static_cast<unsigned>(op));
  for (unsigned turn = 0; turn < 100; ++turn) {
    std::vector<uint64_t> values;
    for (size_t i = 0; i < function.params.size(); ++i) {
      const Shape shape = function.params[i].type->shape;
      for (unsigned c = 0; c < shape.components; ++c)
        values.push_back(draw(random, op_info(op).srcs[i].kind, shape.bits));
    }
    ASSERT_EQ(result_of(after, *expanded, values), result_of(before, *original, values))
        << print(*original) << testing::PrintToString(values);
  }
}

TEST(PtxExpansion, KeepsIntegerOps) {
  using enum Op;
  for (const Op op : {isign, imod, iadd_sat, isub_sat, uadd_sat, usub_sat, ihadd, uhadd, irhadd, urhadd, uadd_carry,
                      usub_borrow, urol}) {
    for (const unsigned bits : {8, 32, 64}) expect_kept(op, bits);
  }
}

TEST(PtxExpansion, KeepsFloatOps) {
  using enum Op;
  expect_kept(fquantize2f16, 32);
  for (const Op op : {fsign, ffract, frexp_sig, frexp_exp, fisfinite, fisnormal, fmod, frem, ldexp, flrp, fmin, fneg}) {
    for (const unsigned bits : {16, 32, 64}) expect_kept(op, bits);
  }
  for (const Op op : {fsign, frexp_exp, frem, ldexp, fmin, fdiv, flt, fneg})
    expect_kept(op, 32, Rounding::rtz, InstrFlags::flush_denorms);
}

TEST(PtxExpansion, KeepsEncodings) {
  using enum Op;
  for (auto op = static_cast<unsigned>(pack_32_4x8); op <= static_cast<unsigned>(unpack_unorm_4x8); ++op)
    expect_kept(static_cast<Op>(op), 32);
  for (const Op op : {bf2f, e4m3fn2f, e5m22f}) expect_kept(op, 32);
  for (const Op op : {f2bf, f2e4m3fn, f2e5m2}) {
    for (const Rounding rounding : {Rounding::none, Rounding::rtz, Rounding::ru, Rounding::rd}) {
      expect_kept(op, 32, rounding);
      expect_kept(op, 64, rounding, InstrFlags::saturate);
    }
  }
}

}  // namespace
}  // namespace spinir::test
