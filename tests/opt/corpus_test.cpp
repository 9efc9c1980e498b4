// Optimises every entry point of the corpus in several ways, with the validator on.

#include "support/corpus.h"

#include <gtest/gtest.h>

#include <bit>

#include "spinir/nir/optimize.h"
#include "spinir/nir/text.h"
#include "spinir/nir/validate.h"
#include "support/files.h"
#include "vtn/vtn.h"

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
template <class Options>
void optimize_corpus(bool is_open, Options options_for) {
  const std::vector<test::CorpusEntry> rows = test::corpus();
  if (rows.empty()) GTEST_SKIP() << "SPINIR_CORPUS is not set";
  vtn::Context context;
  unsigned translated = 0;
  for (const test::CorpusEntry& row : rows) {
    SCOPED_TRACE(row.file + " " + row.entry);
    ShaderPtr shader;
    try {
      shader = vtn::translate(context, test::read_words(row.path),
                              {.extent = vtn::Extent::all_entry_points,
                               .entry_point = is_open ? std::nullopt : std::optional<std::string_view>(row.entry),
                               .open_spec_constants = is_open,
                               .debug_info = is_open});
    } catch (const Error&) {
      // Which modules translate is for vtn's tests to say.
      continue;
    }
    EXPECT_NO_THROW(check(*shader, options_for(translated++)));
  }
  EXPECT_GT(translated, rows.size() / 2);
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
