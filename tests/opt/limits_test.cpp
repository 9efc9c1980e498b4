// Modules too large to write by hand.

#include <gtest/gtest.h>

#include "spinir/nir/optimize.h"
#include "spinir/nir/validate.h"
#include "support/assemble.h"
#include "support/stack.h"
#include "tools/spinir-scaling/families.h"
#include "vtn/vtn.h"

namespace spinir::test {
namespace {

nir::ShaderPtr translate(const std::string& text) {
  vtn::Context context;
  return vtn::translate(context, assemble(text, {.version = 0x00010300}), {});
}

size_t count_instrs(const nir::Shader& shader) {
  size_t count = 0;
  for (const nir::Function* function : shader.functions) {
    for (const nir::Block& block : function->blocks()) {
      for (const nir::Instr* instr = block.first; instr; instr = instr->next) ++count;
    }
  }
  return count;
}

TEST(OptimizerLimits, LargeModulesFitASmallStack) {
  for (const scaling::Family& family : scaling::families()) {
    const nir::ShaderPtr shader = translate(family.generate(1000));
    on_small_stack([&] { nir::optimize(*shader, {.max_unroll_iterations = 8}); });
    EXPECT_NO_THROW(nir::validate(*shader)) << family.name;
    EXPECT_EQ(shader->functions.size(), 1U) << family.name;
  }
}

TEST(OptimizerLimits, DoublingCallsStayWithinTheBudget) {
  const nir::ShaderPtr shader = translate(scaling::doubling_calls(40));
  const size_t before = count_instrs(*shader);
  nir::optimize(*shader, {.inline_budget = 1000});
  nir::validate(*shader);
  EXPECT_LE(count_instrs(*shader), before + 1000);
  EXPECT_LT(shader->functions.size(), 41U);
}

TEST(OptimizerLimits, FullInliningRefusesToExplode) {
  const nir::ShaderPtr few = translate(scaling::doubling_calls(10));
  EXPECT_TRUE(nir::inline_all_calls(*few));
  EXPECT_EQ(few->functions.size(), 1U);
  try {
    nir::inline_all_calls(*translate(scaling::doubling_calls(40)));
    ADD_FAILURE() << "there was no error";
  } catch (const Error& error) {
    EXPECT_EQ(error.code, ErrorCode::limit);
  }
}

}  // namespace
}  // namespace spinir::test
