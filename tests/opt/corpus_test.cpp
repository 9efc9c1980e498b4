// Optimises every entry point of the corpus in several ways, with the validator on.

#include <gtest/gtest.h>

#include <bit>

#include "spinir/nir/optimize.h"
#include "spinir/nir/text.h"
#include "spinir/nir/validate.h"
#include "support/corpus_shaders.h"

namespace spinir::nir {
namespace {

constexpr unsigned kNumSteps = std::popcount(static_cast<unsigned>(Step::all));

void check(Shader& shader, const OptimizeOptions& options) {
  const std::string before = print(shader);
  const bool changed = optimize(shader, options);
  validate(shader);
  EXPECT_TRUE(changed || print(shader) == before) << "the optimiser changed the shader, but did not say so";
}

// `options_for` gets the number of the row.
void optimize_corpus(bool is_open, OptimizeOptions (*options_for)(unsigned)) {
  const auto translation = [&](const test::CorpusEntry& row, unsigned) {
    return vtn::Options{.extent = vtn::Extent::all_entry_points,
                        .entry_point = is_open ? std::nullopt : std::optional<std::string_view>(row.entry),
                        .open_spec_constants = is_open,
                        .debug_info = is_open};
  };
  vtn::Context context;
  test::for_each_corpus_shader(context, translation,
                               [&](Shader& shader, unsigned row) { check(shader, options_for(row)); });
}

Step step_for(unsigned row) { return static_cast<Step>(1U << row % kNumSteps); }

TEST(OptimizedCorpus, IsValid) {
  optimize_corpus(false, [](unsigned) { return OptimizeOptions{}; });
}

TEST(OptimizedCorpus, IsValidUnrolledWithOpenConstantsAndAllEntryPoints) {
  optimize_corpus(true, [](unsigned) { return OptimizeOptions{.max_unroll_iterations = 32}; });
}

TEST(OptimizedCorpus, IsValidWithOneStepAloneOrLeftOut) {
  optimize_corpus(false, [](unsigned row) {
    return OptimizeOptions{.steps = row % 2 == 0 ? step_for(row) : Step::all & ~step_for(row)};
  });
}

}  // namespace
}  // namespace spinir::nir
