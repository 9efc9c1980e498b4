// Lowers random and extreme control flow, and checks both the results and the form that is promised.

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "backend/interp/interp.h"
#include "passes.h"
#include "spinir/nir/builder.h"
#include "spinir/nir/lower_control_flow.h"
#include "spinir/nir/ssa_builder.h"
#include "spinir/nir/text.h"
#include "spinir/nir/validate.h"

namespace spinir::test {
namespace {

using namespace nir;

/// Builds `uint f(uint)`, whose result is a hash of the path taken.
class Maker {
 public:
  explicit Maker(uint32_t seed) : random_(seed) {
    ssa_.add_slots(kNumSlots);
    for (uint32_t slot = 0; slot < kFuel; ++slot) write(slot, b.param(0));
    write(kFuel, b.imm32(0));
  }

  ShaderPtr finish() {
    if (b.is_reachable()) {
      leave();
    } else {
      b.jump_unreachable();
    }
    ssa_.finish();
    validate(*shader_);
    return std::move(shader_);
  }

  void mix() {
    Def* product = b.imul(read(pick(kFuel)), b.imm32(random_() | 1));
    write(pick(kFuel), b.iadd(product, read(0)));
  }
  Def* selector(uint32_t count) {
    Def* high = b.ushr(read(pick(kFuel)), b.imm32(pick(20)));
    return b.umod(high, b.imm32(count));
  }
  Def* condition(uint32_t odds = 2) {
    Def* value = selector(odds);
    return b.ieq(value, b.imm32(0));
  }

  void random_arm(unsigned depth) {
    for (uint32_t count = pick(3) + (depth == 0 ? 1 : 0); count != 0 && b.is_reachable(); --count) {
      if (depth < 5 && pick(4) != 0) {
        random_construct(depth + 1);
      } else {
        mix();
      }
    }
    if (depth != 0 && b.is_reachable() && pick(3) == 0) random_jump();
  }

 private:
  static constexpr uint32_t kFuel = 3;
  static constexpr uint32_t kNumSlots = 4;

  struct Open {
    Construct* construct;
    bool can_continue;
  };

  uint32_t pick(size_t count) { return random_() % count; }
  Def* read(uint32_t slot) { return ssa_.read(slot, *b.cursor.block, 32); }
  void write(uint32_t slot, Def* value) { ssa_.write(slot, *b.cursor.block, value); }

  void leave() {
    Def* sum = read(0);
    for (uint32_t slot = 1; slot < kNumSlots; ++slot) sum = b.ixor(sum, read(slot));
    b.jump_return(sum);
  }

  void random_jump() {
    if (pick(3) == 0) write(pick(kFuel), b.imm32(random_()));
    const Open target = open_[pick(open_.size())];
    if (pick(8) == 0) return leave();
    if (target.can_continue && pick(2) == 0) return b.jump_continue(target.construct);
    b.jump_break(target.construct);
  }

  Construct* push_bounded_loop() {
    Construct* loop = b.push_loop();
    Def* fuel = read(kFuel);
    write(kFuel, b.iadd(fuel, b.imm32(1)));
    b.push_if(b.uge(fuel, b.imm32(12)));
    b.jump_break(loop);
    b.pop();
    return loop;
  }

  Construct* push_random() {
    const uint32_t kind = pick(6);
    if (kind == 0) return b.push_scope();
    if (kind == 1) return push_bounded_loop();
    if (kind > 2) return b.push_if(condition());
    const uint32_t arms = 1 + pick(4);
    std::vector<SwitchCase> cases;
    for (uint64_t value = 0; value < 5; ++value) cases.push_back({value, pick(arms)});
    return b.push_switch(selector(6), cases, arms);
  }

  void random_construct(unsigned depth) {
    Construct* construct = push_random();
    open_.push_back({construct, construct->is(ConstructKind::loop)});
    for (size_t arm = 0; arm < construct->arms.size(); ++arm) {
      if (arm != 0) b.next_arm();
      random_arm(depth);
      open_.back().can_continue = false;
    }
    open_.pop_back();
    b.pop();
  }

  ShaderPtr shader_ = Shader::create();
  Function& function_ =
      *shader_->add_function("f", std::array{Param{scalar_type(BaseType::uint32)}}, scalar_type(BaseType::uint32));
  Arena scratch_{shader_->memory()};
  SsaBuilder ssa_{function_, scratch_};
  std::mt19937 random_;
  std::vector<Open> open_;

 public:
  Builder b{function_};
};

std::vector<uint64_t> results(const Shader& shader) {
  const interp::Program program(shader);
  std::vector<uint64_t> all;
  for (uint64_t i = 0; i < 12; ++i)
    all.push_back(program.call(*shader.functions[0], std::array{i * 0x9e3779b1 >> 4})[0]);
  return all;
}

bool is_in_continue_arm(const Block* block, const Construct* loop) {
  while (block->parent != loop) block = block->parent->head;
  return block->arm == 1;
}

// What is wrong with how a block is left, or nothing.
std::string_view fault_of(const Block& block, const ControlFlowOptions& options) {
  if (block.exit == Exit::enter && block.target->is(ConstructKind::scope)) return "a scope";
  if (block.exit == Exit::enter && block.target->is(ConstructKind::switch_) && options.switches) return "a switch";
  if (block.exit == Exit::return_ && block.next && options.returns) return "an early return";
  const Construct* loop = block.loop();
  const bool in_continue_arm = loop && is_in_continue_arm(&block, loop);
  if (in_continue_arm && options.continue_arms && (block.first || block.exit == Exit::enter)) return "a continue arm";
  if (in_continue_arm && !options.switches && block.exit == Exit::return_) return "a return from a continue arm";
  if (block.exit != Exit::break_ && block.exit != Exit::continue_) return "";
  if (block.target == loop) {
    const bool is_last = block.parent->merge == loop->merge->prev && !block.first && !loop->merge->prev->first;
    return in_continue_arm && !options.switches && !is_last ? "a break from a continue arm" : "";
  }
  const Construct* breakable = block.parent;
  while (breakable && breakable->is(ConstructKind::if_)) breakable = breakable->parent();
  return block.target == breakable ? "" : "a far jump";
}

void expect_lowers(Shader& shader, const ControlFlowOptions& options) {
  const std::vector<uint64_t> before = results(shader);
  lower_control_flow(shader, options);
  ASSERT_NO_THROW(validate(shader));
  for (const Block& block : shader.functions[0]->blocks()) ASSERT_EQ(fault_of(block, options), "") << print(shader);
  ASSERT_EQ(results(shader), before) << print(shader);
  EXPECT_FALSE(lower_control_flow(shader, options));
}

TEST(ControlFlow, KeepsTheResultsOfRandomFunctions) {
  for (uint32_t seed = 0; seed < 800 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Maker maker(seed);
    maker.random_arm(0);
    expect_lowers(*maker.finish(),
                  {.switches = (seed & 1) != 0, .returns = (seed & 2) != 0, .continue_arms = (seed & 4) != 0});
  }
}

unsigned deepest_nesting(const Function& function) {
  std::vector<unsigned> depths(function.num_blocks);
  for (const Block& block : function.blocks())
    depths[block.index] = block.parent ? depths[block.parent->head->index] + 1 : 0;
  return std::ranges::max(depths);
}

TEST(ControlFlow, MakesATreeOfALargeSwitch) {
  constexpr uint32_t kArms = 1000;
  std::vector<SwitchCase> cases;
  for (uint32_t i = 0; i + 1 < kArms; ++i) cases.push_back({i * 7 % 1009, i});
  Maker maker(1);
  maker.b.push_switch(maker.selector(1200), cases, kArms);
  for (uint32_t arm = 0; arm < kArms; ++arm) {
    if (arm != 0) maker.b.next_arm();
    maker.mix();
  }
  maker.b.pop();
  const ShaderPtr shader = maker.finish();
  expect_lowers(*shader, {});
  EXPECT_LE(deepest_nesting(*shader->functions[0]), 10);
}

TEST(ControlFlow, KeepsALongRunOfBreaksFlat) {
  Maker maker(2);
  Construct* scope = maker.b.push_scope();
  for (unsigned i = 0; i < 1000; ++i) {
    maker.b.push_if(maker.condition(500));
    maker.b.jump_break(scope);
    maker.b.pop();
    maker.mix();
  }
  maker.b.pop();
  const ShaderPtr shader = maker.finish();
  expect_lowers(*shader, {});
  EXPECT_EQ(deepest_nesting(*shader->functions[0]), 2);
}

TEST(ControlFlow, AddsOneTestForEachLoopThatIsLeft) {
  constexpr size_t kDepth = 1000;
  Maker maker(3);
  std::vector<Construct*> loops;
  for (size_t i = 0; i < kDepth; ++i) {
    loops.push_back(maker.b.push_loop());
    maker.b.push_if(maker.b.imm_bool(i == kDepth - 1));
    maker.b.jump_break(loops[0]);
    maker.b.next_arm();
    maker.b.push_if(maker.b.imm_bool(false));
    maker.b.jump_break(loops.back());
    maker.b.pop();
    maker.b.pop();
  }
  for (size_t i = 0; i < kDepth; ++i) maker.b.pop();
  const ShaderPtr shader = maker.finish();
  const uint32_t before = shader->functions[0]->num_blocks;
  expect_lowers(*shader, {});
  EXPECT_EQ(shader->functions[0]->num_blocks, before + 3 * (kDepth - 1));
}

}  // namespace
}  // namespace spinir::test
