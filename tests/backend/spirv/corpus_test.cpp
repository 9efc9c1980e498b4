#include <gtest/gtest.h>

#include "backend/spirv/spirv.h"
#include "judge.h"
#include "support/corpus.h"
#include "support/files.h"
#include "tools/common/stage.h"
#include "vtn/vtn.h"

namespace spinir::test {
namespace {

namespace spirv = backend::spirv;

void check(vtn::Context& context, const CorpusEntry& row, bool optimize) {
  const std::vector<uint32_t> words = read_words(row.path);
  const spirv::Target target = spirv::Target::of_module(words);
  const spv::CapabilitySet capabilities = target.for_translation();
  const vtn::Options reading{.capabilities = &capabilities,
                             .entry_point = row.entry,
                             .stage = tools::parse_stage(row.stage),
                             .open_spec_constants = true};
  nir::ShaderPtr original;
  // What vtn refuses is for its own tests to judge.
  if (backend::refusal_of([&] { original = vtn::translate(context, words, reading); })) return;

  spirv::Options options;
  options.keep_open = true;
  options.optimize = optimize;
  options.target = target;
  options.target.exhaustive = true;
  const std::vector<uint32_t> output = spirv::generate(*original, options);
  ASSERT_EQ(objections(output, words), "");
  EXPECT_EQ(interface_changes(*vtn::translate(context, output, reading), *original), "");
  EXPECT_EQ(spirv::generate(*vtn::translate(context, words, reading), options), output);
}

class SpirvCorpus : public testing::TestWithParam<bool> {};

// The target has nothing but what the original declares.
TEST_P(SpirvCorpus, ComesBackValidWithTheSameInterface) {
  const std::vector<CorpusEntry> rows = corpus();
  if (rows.empty()) GTEST_SKIP() << "SPINIR_CORPUS is not set";
  vtn::Context context;
  for (const CorpusEntry& row : rows) {
    if (row.environment != "vulkan") continue;
    SCOPED_TRACE(row.file + " " + row.stage + " " + row.entry);
    EXPECT_NO_THROW(check(context, row, GetParam()));
  }
}

INSTANTIATE_TEST_SUITE_P(, SpirvCorpus, testing::Bool(),
                         [](const auto& info) { return info.param ? "optimised" : "plain"; });

}  // namespace
}  // namespace spinir::test
