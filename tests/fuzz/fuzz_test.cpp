// A short seeded run of each reader. With SPINIR_FUZZ_SEEDS naming a directory, it saves the good inputs there too.
#include <gtest/gtest.h>

#include <filesystem>
#include <set>

#include "fuzz/damage.h"
#include "fuzz/readers.h"
#include "spinir/util/error.h"
#include "support/corpus.h"
#include "support/files.h"
#include "vtn/cases.h"

namespace spinir::test::fuzz {
namespace {

constexpr size_t kLargestSeed = 16384;
constexpr unsigned kTries = 3000;

std::vector<std::vector<uint32_t>> load_modules() {
  std::vector<std::vector<uint32_t>> modules;
  for (const std::string& path : case_files()) {
    for (const Case& one : read_cases(path)) modules.push_back(one.assemble());
  }
  for (const CorpusEntry& entry : corpus()) modules.push_back(read_words(entry.path));
  std::erase_if(modules, [](const auto& words) { return std::span(words).size_bytes() > kLargestSeed; });
  return modules;
}

std::vector<std::string> seeds_for(const Reader& reader) {
  static const auto kModules = load_modules();
  std::set<std::string> seeds;
  for (const auto& words : kModules) {
    try {
      seeds.insert(reader.seed(words));
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): some of the modules are there to be refused.
    }
  }
  seeds.erase("");
  return {seeds.begin(), seeds.end()};
}

void save(const std::vector<std::string>& seeds, const std::filesystem::path& directory) {
  std::filesystem::create_directories(directory);
  for (size_t i = 0; i < seeds.size(); ++i) write_file(directory / std::to_string(i), seeds[i]);
}

using Fuzz = testing::TestWithParam<Reader>;

TEST_P(Fuzz, DamagedInputIsRefusedOrWorks) {
  const Reader& reader = GetParam();
  const std::vector<std::string> seeds = seeds_for(reader);
  if (seeds.empty()) GTEST_SKIP() << "only the corpus has such input; set SPINIR_CORPUS";
  if (const char* directory = std::getenv("SPINIR_FUZZ_SEEDS")) return save(seeds, concat(directory, "/", reader.name));
  unsigned accepted = 0;
  for (unsigned seed = 0; seed < kTries; ++seed) {
    random::Rng rng(seed);
    std::string input = rng.pick(seeds);
    if (reader.takes_words) {
      damage(input, rng);
    } else {
      char& byte = input[rng.below(input.size())];
      byte = rng.pick(input);
    }
    ASSERT_NO_THROW(accepted += reader.read(input)) << "seed " << seed;
  }
  EXPECT_GT(accepted, 0U);
  EXPECT_LT(accepted, kTries);
}

INSTANTIATE_TEST_SUITE_P(Readers, Fuzz, testing::ValuesIn(readers().begin(), readers().end()),
                         [](const auto& info) { return std::string(info.param.name); });

}  // namespace
}  // namespace spinir::test::fuzz
