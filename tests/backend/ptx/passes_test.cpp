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
  random::for_each_seed(24, [&](uint64_t seed) {
    const random::Program program = random::generate(random::flavour_of(seed), seed);
    const random::Results expected = random::reference_results(program);
    for (const bool optimizes : {false, true}) {
      random::expect_results(program, expected, optimizes ? "optimised" : "not optimised", [&] {
        const ShaderPtr shader = random::translate(program);
        if (optimizes) optimize(*shader);
        ptx::unroll_partly(*shader);
        ptx::infer_address_spaces(*shader);
        validate(*shader);
        ptx::split_indices(*shader);
        lower_explicit_io(*shader, AddressFormats::all(*shader));
        ptx::lower_arithmetic(*shader);
        validate(*shader);
        return random::interpret(program, *shader);
      });
    }
  });
}

/// Random arithmetic on one parameter. An op promises not to wrap only if it does not for the given value.
class IndexWriter {
 public:
  IndexWriter(Builder& b, std::mt19937& random, uint32_t parameter) : b_(b), random_(random), parameter_(parameter) {}

  Def* index() {
    Def* narrow = term(3).def;
    if (random_() % 3 == 0) return narrow;
    Def* wide = b_.convert(random_() % 2 == 0 ? Op::i2i : Op::u2u, narrow, 64);
    return random_() % 2 == 0 ? wide : b_.iadd(wide, b_.imm(64, static_cast<int32_t>(constant())));
  }

 private:
  struct Term {
    Def* def;
    uint32_t value;
  };

  uint32_t constant() { return static_cast<uint32_t>(random_() % 24) - 6; }

  Term term(unsigned depth) {
    if (depth == 0) return {b_.param(0), parameter_};
    const Op op = std::array{Op::iadd, Op::iadd, Op::isub, Op::imul, Op::ishl, Op::ior}[random_() % 6];
    const Term x = term(depth - 1);
    const uint32_t number = op == Op::ishl ? constant() % 4 : constant();
    const Term y = op == Op::ishl || random_() % 3 != 0 ? Term{b_.imm32(number), number} : term(depth - 1);
    Def* def = b_.alu(op, {x.def, y.def});
    if (op == Op::ior) return {def, x.value | y.value};
    const auto exact = [&](auto p, auto q) {
      return op == Op::iadd ? p + q : op == Op::isub ? p - q : p * (op == Op::imul ? q : 1 << q);
    };
    const int64_t with_sign = exact(int64_t{static_cast<int32_t>(x.value)}, int64_t{static_cast<int32_t>(y.value)});
    const uint64_t without = exact(uint64_t{x.value}, uint64_t{y.value});
    if (with_sign == static_cast<int32_t>(with_sign)) def->flags |= InstrFlags::nsw;
    if (without <= UINT32_MAX) def->flags |= InstrFlags::nuw;
    return {def, static_cast<uint32_t>(without)};
  }

  Builder& b_;
  std::mt19937& random_;
  uint32_t parameter_;
};

TEST(PtxPasses, SplitIndicesAndKeepAddresses) {
  std::mt19937 random(1);
  const Type* word = scalar_type(BaseType::uint32);
  unsigned split = 0;
  for (unsigned turn = 0; turn < 1000; ++turn) {
    const uint32_t parameter = (turn % 4 << 30) + random() % 16 - 8;
    const ShaderPtr shader = Shader::create();
    shader->environment = Environment::opencl;
    Builder b(*shader->add_function("f", std::array{Param{word}}, scalar_type(BaseType::uint64)));
    Def* start = b.deref_cast(
        b.int_to_ptr(Shape::pointer(turn % 3 == 0 ? Mode::shared : Mode::global), b.imm(64, 1U << 31)), word);
    b.jump_return(b.ptr_to_int(64, b.deref_ptr_as_array(start, IndexWriter(b, random, parameter).index())));
    const auto address = [&](const ShaderPtr& copy) {
      lower_explicit_io(*copy, AddressFormats::all(*copy));
      return interp::Program(*copy).call(*copy->functions[0], std::array<uint64_t, 1>{parameter});
    };
    const std::string text = print(*shader);
    split += ptx::split_indices(*shader) ? 1 : 0;
    ASSERT_EQ(address(shader), address(parse(text))) << text << parameter;
  }
  EXPECT_GT(split, 400U);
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
    const std::string work = R"(ptr %cell = deref_var &cell
        32 %unused = @load_deref (%cell)
        32 %index = iadd %i, %k
        64 %wide = i2i64 %index
        32x2 %halves = unpack_64_2x32 %wide
        32 %m = imul %hash, %k
        32 %n = iadd %m, %halves.y
        32 %mixed = iadd %n, %halves.x
        32 %next = iadd %i, %step
        )";
    return concat(
        "decl_function f (uint, uint, uint) -> uint\nimpl f {\ndecl_var uint cell = 0\n32 %k = load_const (31)\n32 "
        "%start = ",
        given(0, start, is_known), "32 %bound = ", given(1, bound, is_known),
        "32 %step = ", given(2, step, is_known || has_known_step),
        "loop {\n32 %i = phi %start, %next\n32 %hash = phi %k, %mixed\n", tests_last ? work + test : test + work,
        "}\n32 %r = ixor %hash, %i\nreturn %r\n}\n");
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
