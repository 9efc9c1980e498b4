#include <gtest/gtest.h>

#include "backend/spirv/spirv.h"
#include "judge.h"
#include "outputs.h"
#include "support/corpus.h"
#include "support/files.h"
#include "tools/common/stage.h"
#include "vtn/vtn.h"

namespace spinir::test {
namespace {

namespace spirv = backend::spirv;

enum class Way : uint8_t { plain, optimized, newest };
constexpr std::array kWayNames = {"plain", "optimized", "newest"};

/// Returns whether any output was compared.
bool check(vtn::Context& context, const CorpusEntry& row, Way way) {
  const std::vector<uint32_t> words = read_words(row.path);
  const spirv::Target target = spirv::Target::of_module(words);
  const spv::CapabilitySet capabilities = target.for_translation();
  const vtn::Options reading{.capabilities = &capabilities,
                             .entry_point = row.entry,
                             .stage = tools::parse_stage(row.stage),
                             .open_spec_constants = true,
                             .keep_names = way == Way::newest,
                             .debug_info = way == Way::newest};
  nir::ShaderPtr original;
  // What vtn refuses is for its own tests to judge.
  if (backend::refusal_of([&] { original = vtn::translate(context, words, reading); })) return false;

  spirv::Options options;
  options.keep_open = way != Way::newest;
  options.optimize = way != Way::plain;
  options.debug_info = way == Way::newest;
  options.target = way == Way::newest ? spirv::Target::vulkan(3) : target;
  options.target.exhaustive = way != Way::newest;
  const std::vector<uint32_t> output = spirv::generate(*original, options);
  EXPECT_EQ(objections(output, words), "");
  if (way == Way::newest) return false;

  EXPECT_EQ(spirv::generate(*vtn::translate(context, words, reading), options), output);
  const nir::ShaderPtr again = vtn::translate(context, output, reading);
  EXPECT_EQ(interface_changes(*again, *original), "");
  const std::optional<std::string> changes = output_changes(*again, *original);
  EXPECT_EQ(changes.value_or(""), "");
  return changes.has_value();
}

class SpirvCorpus : public testing::TestWithParam<Way> {};

// The target has nothing but what the original declares, or else is the newest Vulkan.
TEST_P(SpirvCorpus, ComesBackValidAndAlike) {
  const std::vector<CorpusEntry> rows = corpus();
  if (rows.empty()) GTEST_SKIP() << "SPINIR_CORPUS is not set";
  vtn::Context context;
  int compared = 0;
  for (const CorpusEntry& row : rows) {
    if (row.environment != "vulkan") continue;
    SCOPED_TRACE(row.file + " " + row.stage + " " + row.entry);
    EXPECT_NO_THROW(compared += check(context, row, GetParam()) ? 1 : 0);
  }
  RecordProperty("shaders_with_compared_outputs", compared);
  EXPECT_TRUE(compared > 0 || GetParam() == Way::newest);
}

INSTANTIATE_TEST_SUITE_P(, SpirvCorpus, testing::Values(Way::plain, Way::optimized, Way::newest),
                         [](const auto& info) { return kWayNames[info.index]; });

}  // namespace
}  // namespace spinir::test
