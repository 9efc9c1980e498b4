// The interpreter runs programs before and after the back end's own passes.

#include <gtest/gtest.h>

#include <random>

#include "backend/interp/interp.h"
#include "backend/ptx/arithmetic.h"
#include "backend/ptx/lowering.h"
#include "random/interpret.h"
#include "random/seeds.h"
#include "spinir/nir/lower_memory.h"
#include "spinir/nir/optimize.h"
#include "spinir/nir/text.h"
#include "spinir/nir/validate.h"

namespace spinir::test {
namespace {

using namespace nir;
namespace ptx = backend::ptx;

TEST(PtxPasses, KeepRandomPrograms) {
  unsigned split = 0;
  const uint64_t tried = random::for_each_seed(24, [&](uint64_t seed) {
    const random::Program program = random::generate(random::flavour_of(seed), seed);
    const random::Results expected = random::reference_results(program);
    for (const bool optimizes : {false, true}) {
      random::expect_results(program, expected, optimizes ? "optimised" : "not optimised", [&] {
        const ShaderPtr shader = random::translate(program);
        if (optimizes) optimize(*shader);
        ptx::unroll_partly(*shader);
        ptx::infer_address_spaces(*shader);
        validate(*shader);
        split += ptx::split_indices(*shader, true) ? 1 : 0;
        lower_explicit_io(*shader, AddressFormats::all(*shader));
        ptx::lower_arithmetic(*shader);
        validate(*shader);
        return random::interpret(program, *shader);
      });
    }
  });
  EXPECT_GE(split, tried / 2);
}

struct Loop {
  /// A function that returns a hash of the counter's values.
  std::string text(bool is_known) const {
    const auto given = [&](unsigned index, uint32_t value, bool is_constant) {
      return is_constant ? concat("load_const (", value, ")\n") : concat("@load_param (param_idx=", index, ")\n");
    };
    const std::string tested = tests_last ? "%next" : "%i";
    const std::string test =
        concat("1 %c = ", compare, is_swapped ? concat(" %bound, ", tested) : concat(" ", tested, ", %bound"),
               stays_if ? "\nif %c {\n} else {\nbreak\n}\n" : "\nif %c {\nbreak\n}\n");
    const std::string work = "32 %m = imul %hash, %k\n32 %mixed = iadd %m, %i\n32 %next = iadd %i, %step\n";
    return concat("decl_function f (uint, uint, uint) -> uint\nimpl f {\n32 %k = load_const (31)\n32 %start = ",
                  given(0, start, is_known), "32 %bound = ", given(1, bound, is_known),
                  "32 %step = ", given(2, step, is_known || has_known_step),
                  "loop {\n32 %i = phi %start, %next\n32 %hash = phi %k, %mixed\n",
                  tests_last ? work + test : test + work, "}\n32 %r = ixor %hash, %i\nreturn %r\n}\n");
  }

  bool ends_soon() const {
    uint32_t i = tests_last ? start + step : start;
    for (unsigned turn = 0; turn < 200; ++turn, i += step) {
      const uint32_t sign = compare == Op::ilt || compare == Op::ige ? 1U << 31 : 0;
      const bool is_less = is_swapped ? (bound ^ sign) < (i ^ sign) : (i ^ sign) < (bound ^ sign);
      const bool is_equality = compare == Op::ieq || compare == Op::ine;
      const bool is_negated = compare == Op::ige || compare == Op::uge || compare == Op::ine;
      if (((is_equality ? i == bound : is_less) != is_negated) != stays_if) return true;
    }
    return false;
  }

  Op compare;
  bool is_swapped, stays_if, tests_last, has_known_step;
  uint32_t start, bound, step;
};

// The counters start near the places where they wrap.
TEST(PtxPasses, UnrollEveryKindOfCountedLoop) {
  constexpr std::array kCompares = {Op::ilt, Op::ige, Op::ult, Op::uge, Op::ieq, Op::ine};
  constexpr std::array<uint32_t, 7> kSteps = {1, 2, 3, 0U - 1, 0U - 3, 1U << 26, (1U << 30) + 1};
  std::mt19937 random(1);
  const auto draw = [&](uint32_t count) { return static_cast<uint32_t>(random() % count); };
  unsigned unrolled = 0;
  for (unsigned turn = 0; turn < 2000; ++turn) {
    Loop loop{kCompares[draw(6)], draw(2) == 0, draw(2) == 0, draw(2) == 0, draw(2) == 0, 0, 0, kSteps[draw(7)]};
    loop.start = draw(2) << 31;
    loop.start += draw(64) - 32;
    loop.bound = loop.start + loop.step * draw(48);
    loop.bound += draw(3) - 1;
    if (!loop.ends_soon()) continue;
    const std::string text = loop.text(draw(2) == 0);
    const ShaderPtr shader = parse(text);
    const std::array<uint64_t, 3> arguments = {loop.start, loop.bound, loop.step};
    const auto result = [&] { return interp::Program(*shader).call(*shader->functions[0], arguments); };
    const std::vector<uint64_t> expected = result();
    if (!ptx::unroll_partly(*shader)) continue;
    ++unrolled;
    validate(*shader);
    ASSERT_EQ(result(), expected) << text << testing::PrintToString(arguments);
  }
  EXPECT_GT(unrolled, 200U);
}

TEST(PtxPasses, DivideByConstants) {
  std::mt19937_64 random(1);
  const auto draw = [&] { return (random() >> random() % 64) ^ (random() % 4 == 0 ? UINT64_MAX : 0); };
  for (unsigned turn = 0; turn < 600; ++turn) {
    const unsigned bits = 8U << turn % 4;
    const Op op = std::array{Op::idiv, Op::udiv, Op::irem, Op::umod, Op::imod}[turn % 5];
    const uint64_t divisor = turn % 3 == 0 ? (uint64_t{1} << random() % bits) + turn / 3 % 3 - 1 : draw();
    const Type* type = scalar_type(integer_type(bits));
    const ShaderPtr shader = Shader::create();
    Builder b(*shader->add_function("f", std::array{Param{type}, Param{type}}, type));
    b.jump_return(b.alu(op, {b.param(0), turn % 7 == 0 ? b.param(1) : b.imm(bits, divisor)}));
    const ShaderPtr lowered = parse(print(*shader));
    ptx::lower_arithmetic(*lowered);
    const interp::Program before(*shader);
    const interp::Program after(*lowered);
    const uint64_t most = bit_mask(bits);
    const uint64_t last = most - most % std::max<uint64_t>(divisor & most, 1);
    for (const uint64_t x :
         {draw(), draw(), random(), divisor, divisor - 1, last, last - 1, most, most / 2, ~(most / 2)}) {
      const std::array arguments = {x & most, divisor & most};
      ASSERT_EQ(after.call(*lowered->functions[0], arguments), before.call(*shader->functions[0], arguments))
          << print(*shader) << testing::PrintToString(arguments);
    }
  }
}

}  // namespace
}  // namespace spinir::test
