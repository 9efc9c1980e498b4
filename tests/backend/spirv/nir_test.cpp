// What only NIR can say: every ALU op at every size, and programs deeper than any stack.

#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "backend/spirv/spirv.h"
#include "judge.h"
#include "spinir/nir/builder.h"
#include "spinir/nir/clone.h"
#include "spinir/nir/evaluate.h"
#include "spinir/nir/optimize.h"
#include "spinir/nir/specialize.h"
#include "support/assemble.h"
#include "vtn/vtn.h"

namespace spinir::test {
namespace {

namespace spirv = backend::spirv;
using nir::BaseType;
using nir::Def;
using nir::Op;
using nir::OperandKind;

/// A compute shader that writes one number.
struct Program {
  Program() {
    const nir::Constant* one = shader->scalar_constant(BaseType::uint32, 1);
    entry->modes.push_back({nir::ExecutionMode::local_size, {one, one, one}});
  }

  const nir::Constant* open(BaseType base, uint32_t id) const {
    return shader->add_constant({.type = nir::scalar_type(base), .kind = nir::ConstantKind::spec, .spec_id = id});
  }

  std::vector<uint32_t> finish(Def* result) {
    if (result->bit_size() == 1) result = b.b2i(result, 32);
    const nir::Member member{.type = nir::scalar_type(nir::integer_type(result->bit_size()))};
    const nir::Type* block = shader->types.intern({.kind = nir::TypeKind::struct_,
                                                   .flags = nir::TypeFlags::block | nir::TypeFlags::explicit_layout,
                                                   .members = {&member, 1}});
    nir::Variable* output = entry->interface.emplace_back(shader->add_variable(nir::Mode::ssbo, block));
    output->decorations.set(nir::Field::descriptor_set, 0);
    output->decorations.set(nir::Field::binding, 0);
    b.store(b.deref_struct(b.deref_var(output), 0), result);
    b.jump_return();
    spirv::Options options;
    options.keep_open = true;
    options.optimize = false;
    return spirv::generate(*shader, options);
  }

  nir::ShaderPtr shader = nir::Shader::create();
  nir::EntryPoint* entry = shader->add_entry_point("main", nir::Stage::compute, shader->add_function("main"));
  nir::Builder b{*entry->function};
};

/// The number that a shader writes, once it has these values and is folded.
std::optional<uint64_t> result_of(const nir::Shader& source, std::span<const nir::SpecValue> values) {
  const nir::ShaderPtr shader = nir::clone(source);
  nir::specialize(*shader, {.values = values});
  nir::optimize(*shader);
  for (const nir::Instr& instr : shader->entry_point().function->first_block->instrs()) {
    if (instr.op == Op::store_deref) return instr.src(1)->as_constant();
  }
  return std::nullopt;
}

uint64_t sample(std::mt19937_64& random, BaseType base, bool is_place) {
  const unsigned bits = bit_size(base);
  if (is_place) return random() % 5;
  if (is_float(base)) {
    constexpr std::array kNumbers = {0.0,     1.0,      -2.5,   0.3, 1e-7,  -3e-6, 1e-42,
                                     70000.0, -65519.0, 1.0004, 3e9, -1e19, 1e39,  HUGE_VAL};
    return nir::encode_float(kNumbers[random() % kNumbers.size()], bits);
  }
  const uint64_t sign = uint64_t{1} << (bits - 1);
  const std::array<uint64_t, 8> values = {0, 1, UINT64_MAX, sign, sign - 1, random(), random() >> 40, random() << 36};
  return values[random() % values.size()] & nir::bit_mask(bits);
}

struct Variant {
  Op op;
  unsigned bits;
  unsigned result_bits = 0;
  nir::InstrFlags flags{};
  nir::Rounding rounding{};
};

// The front end and the constant folder say what the output means.
void check(const Variant& variant) {
  SCOPED_TRACE(
      concat(variant.op, " of ", variant.bits, " bits to ", variant.result_bits, ", rounding ", variant.rounding));
  const nir::OpInfo& info = nir::op_info(variant.op);
  Program program;
  std::vector<BaseType> bases;
  std::vector<nir::AluSrc> sources;
  for (unsigned i = 0; i < info.num_srcs; ++i) {
    const unsigned bits = info.srcs[i].bits != 0 ? info.srcs[i].bits : variant.bits;
    bases.push_back(info.srcs[i].kind == OperandKind::float_ ? nir::float_type(bits) : nir::integer_type(bits));
    sources.emplace_back(program.b.constant(*program.open(bases.back(), i)));
  }
  program.b.flags = variant.flags;
  program.b.rounding = variant.rounding;
  const std::vector<uint32_t> words = program.finish(program.b.alu(variant.op, sources, variant.result_bits));
  ASSERT_EQ(objections(words), "");

  vtn::Context context;
  const nir::ShaderPtr again = vtn::translate(context, words, {.open_spec_constants = true});
  std::mt19937_64 random(static_cast<unsigned>(variant.op));
  const bool is_bit_field = name_of(variant.op).find("bitfield") != std::string_view::npos;
  for (unsigned round = 0; round < 24; ++round) {
    std::vector<nir::SpecValue> values;
    for (uint32_t i = 0; i < bases.size(); ++i)
      values.push_back({i, sample(random, bases[i], is_bit_field && info.srcs[i].bits != 0)});
    const std::optional<uint64_t> expected = result_of(*program.shader, values);
    ASSERT_TRUE(expected);
    ASSERT_EQ(result_of(*again, values), expected) << std::hex << values[0].bits << ", " << values.back().bits;
  }
}

TEST(SpirvAlu, IntegerOpsKeepTheirMeaning) {
  for (auto op = Op::ineg; op <= Op::ifind_msb; op = static_cast<Op>(static_cast<unsigned>(op) + 1)) {
    for (const unsigned bits : {8, 16, 32, 64}) check({op, bits});
  }
}

TEST(SpirvAlu, FloatOpsThatVulkanLacksKeepTheirMeaning) {
  for (const unsigned bits : {16, 32, 64}) {
    for (const Op op : {Op::fisfinite, Op::fisnormal, Op::fsat, Op::frcp, Op::frexp_sig, Op::frexp_exp})
      check({op, bits});
    for (const unsigned to : {8, 32, 64}) {
      for (const Op op : {Op::f2i, Op::f2u}) check({op, bits, to, nir::InstrFlags::saturate});
    }
    for (const auto rounding : {nir::Rounding::rtne, nir::Rounding::rtz, nir::Rounding::ru, nir::Rounding::rd}) {
      for (unsigned to = 16; to < bits; to *= 2) check({Op::f2f, bits, to, {}, rounding});
    }
  }
}

TEST(SpirvAlu, AnotherEntryPointsRoundingIsNoDefault) {
  Program program;
  nir::Shader& shader = *program.shader;
  nir::EntryPoint* other = shader.add_entry_point("other", nir::Stage::compute, shader.add_function("other"));
  nir::Builder(*other->function).jump_return();
  other->modes = program.entry->modes;
  other->modes.push_back({nir::ExecutionMode::rounding_mode_rtz, {shader.scalar_constant(BaseType::uint32, 16)}});
  std::ranges::reverse(shader.entry_points);
  Def* wide = program.b.constant(*program.open(BaseType::float32, 0));
  program.b.rounding = nir::Rounding::rtz;
  EXPECT_NE(disassemble(program.finish(program.b.alu(Op::f2f, {wide}, 16))).find("Trunc"), std::string::npos);
}

TEST(SpirvLimits, DepthTakesNoStack) {
  constexpr unsigned kDepth = 30000;
  Program program;
  const nir::Constant* first = program.open(BaseType::uint32, 0);
  const nir::Constant* sum = first;
  for (unsigned i = 0; i < kDepth; ++i) {
    const std::array operands = {sum, first};
    sum = program.shader->add_constant(
        {.type = sum->type, .kind = nir::ConstantKind::expression, .op = Op::iadd, .elements = operands});
  }
  Def* value = program.b.constant(*sum);
  for (unsigned i = 0; i < kDepth; ++i) value = program.b.channel(program.b.vec({value, value}), 1);
  vtn::Context context;
  const nir::ShaderPtr again = vtn::translate(context, program.finish(value), {.open_spec_constants = true});
  EXPECT_EQ(result_of(*again, std::array{nir::SpecValue{0, 3}}), 3 * (kDepth + 1));
}

TEST(SpirvLimits, RefusesLibrariesByName) {
  Program program;
  program.b.jump_return();
  program.shader->entry_points.clear();
  EXPECT_EQ(spirv::can_generate(*program.shader, {}).value().code, ErrorCode::not_found);
}

TEST(DriverFaults, NoBooleanFromBeforeALoopGoesRoundIt) {
  Program program;
  nir::Builder& b = program.b;
  Def* first = b.constant(*program.open(BaseType::bool_, 0));
  Def* later = b.ieq(b.constant(*program.open(BaseType::uint32, 1)), b.imm32(7));
  Def* chosen = nullptr;
  b.for_range(b.imm32(2), [&](Def*) {
    chosen = b.function().add_phi(*b.cursor.block->loop()->arms[0], 1, 2);
    chosen->srcs()[0] = first;
    chosen->srcs()[1] = later;
  });
  vtn::Context context;
  const nir::ShaderPtr shader = vtn::translate(context, program.finish(chosen), {.open_spec_constants = true});
  for (const nir::Block& block : shader->entry_point().function->blocks()) {
    for (const nir::Instr& instr : block.instrs()) EXPECT_FALSE(instr.op == Op::phi && instr.bit_size() == 1);
  }
  nir::specialize(*shader, {.values = std::array{nir::SpecValue{0, 0}, nir::SpecValue{1, 7}}});
  nir::optimize(*shader, {.max_unroll_iterations = 4});
  EXPECT_EQ(result_of(*shader, {}), 1);
}

}  // namespace
}  // namespace spinir::test
