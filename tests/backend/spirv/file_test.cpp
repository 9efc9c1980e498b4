// Runs the cases under files/, and those of the front end, which use every capability. The format is that of
// tests/vtn/files, but checks are on the disassembly of the output, and `spec` gives overrides.

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "../../vtn/translate.h"
#include "backend/spirv/spirv.h"
#include "judge.h"
#include "support/assemble.h"
#include "support/files.h"
#include "vtn/vtn.h"

namespace spinir::test {
namespace {

namespace spirv = backend::spirv;

/// What the module declares, less the capabilities in `disabled`.
spirv::Target target_of(const Case& test, std::span<const uint32_t> words) {
  const spirv::Target declared = spirv::Target::of_module(words);
  const std::vector<std::string> disabled = test.words("disabled");
  spirv::Target target = disabled.empty() ? declared : spirv::Target();
  target.version = test.has_option("vulkan1.0") ? spirv::Target::vulkan(0).version : declared.version;
  target.exhaustive = true;
  for (const spv::Capability capability : spv::all_capabilities()) {
    const auto number = static_cast<uint32_t>(capability);
    if (declared.lists_capability(number) && std::ranges::count(disabled, name_of(capability)) == 0)
      target.add_capability(number);
  }
  return target;
}

void check_text(const Case& test, const std::string& text) {
  size_t at = 0;
  for (const std::string& wanted : test.all("check")) {
    at = text.find(wanted, at);
    ASSERT_NE(at, std::string::npos) << "missing: " << wanted << "\n" << text;
    at += wanted.size();
  }
  for (const std::string& unwanted : test.all("check-not"))
    EXPECT_EQ(text.find(unwanted), std::string::npos) << "present: " << unwanted << "\n" << text;
}

void run(const Case& test) {
  ASSERT_TRUE(test.has("check") || test.has("check-not") || test.has("error")) << "the case expects nothing";
  ASSERT_EQ(test.objections(), "");
  const std::vector<uint32_t> words = test.assemble();
  vtn::Context context;
  const nir::ShaderPtr shader = vtn::translate(
      context, words,
      {.extent = vtn::Extent::all_entry_points, .open_spec_constants = true, .keep_names = true, .debug_info = true});

  const std::string entry = test.get("entry");
  std::vector<nir::SpecValue> overrides;
  for (const std::string& pair : test.words("spec"))
    overrides.push_back(
        {static_cast<uint32_t>(std::stoul(pair)), std::stoull(pair.substr(pair.find('=') + 1), nullptr, 0)});
  spirv::Options options;
  options.entry_point = entry;
  options.overrides = overrides;
  options.keep_open = test.has_option("keep_open");
  options.optimize = !test.has_option("no_optimize");
  options.debug_info = test.has_option("debug_info");
  options.target = target_of(test, words);

  const backend::Refusal refusal = spirv::can_generate(*shader, options);
  ASSERT_EQ(refusal.has_value(), test.has("error")) << (refusal ? refusal->message : "accepted");
  if (refusal) {
    EXPECT_NE(refusal->message.find(test.get("error")), std::string::npos) << refusal->message;
    EXPECT_THROW(spirv::generate(*shader, options), Error);
    return;
  }
  const std::vector<uint32_t> output = spirv::generate(*shader, options);
  EXPECT_EQ(objections(output, words), "") << disassemble(output);
  check_text(test, disassemble(output));
}

class SpirvFile : public testing::TestWithParam<std::string> {};

TEST_P(SpirvFile, Generates) {
  for (const Case& test : read_cases(GetParam())) {
    SCOPED_TRACE("case: " + test.name);
    EXPECT_NO_THROW(run(test));
  }
}

INSTANTIATE_TEST_SUITE_P(Files, SpirvFile,
                         testing::ValuesIn(list_files(source_path("tests/backend/spirv/files"), ".spvasm")),
                         kNameAfterFile);

void check_validity(const Case& test) {
  const std::vector<uint32_t> words = test.assemble();
  std::string warnings;
  const nir::ShaderPtr shader = translate(test, words, warnings);
  spirv::Options options;
  options.keep_open = options.debug_info = true;
  options.target = spirv::Target::of_module(words);
  for (const bool optimize : {false, true}) {
    options.optimize = optimize;
    const std::vector<uint32_t> output = spirv::generate(*shader, options);
    ASSERT_EQ(objections(output, words), "") << disassemble(output);
  }
}

TEST(SpirvVtnFiles, ComeBackValid) {
  unsigned count = 0;
  for (const std::string& path : case_files()) {
    for (const Case& test : read_cases(path)) {
      if (test.environment() != "vulkan" || test.has("invalid") || test.has("error") || test.has_option("library"))
        continue;
      SCOPED_TRACE(path + ", case: " + test.name);
      EXPECT_NO_THROW(check_validity(test));
      ++count;
    }
  }
  EXPECT_GT(count, 100U);
}

/// SPINIR_TEST_DAMAGE sets how many copies of each module are tried.
TEST(SpirvVtnFiles, AreWrittenOrRefusedWhenDamaged) {
  const char* setting = std::getenv("SPINIR_TEST_DAMAGE");
  const unsigned copies = setting ? std::stoul(setting) : 40;
  unsigned written = 0;
  for (const std::string& path : case_files()) {
    for (const Case& test : read_cases(path)) {
      const std::vector<uint32_t> original = test.assemble();
      std::mt19937 random(original.size());
      for (unsigned copy = 0; copy < copies; ++copy) {
        std::vector<uint32_t> words = original;
        const size_t at = 5 + random() % (words.size() - 5);
        words[at] = copy % 4 == 0 ? words[at] ^ 1U << random() % 16 : random() % words[3];
        spirv::Options options;
        options.keep_open = true;
        options.optimize = copy % 3 == 0;
        std::string warnings;
        const backend::Refusal refusal =
            backend::refusal_of([&] { spirv::generate(translate(test, words, warnings), options); });
        ASSERT_TRUE(!refusal || refusal->code != ErrorCode::internal) << path << ": " << refusal->message;
        written += refusal ? 0 : 1;
      }
    }
  }
  EXPECT_GT(written, 0U);
}

}  // namespace
}  // namespace spinir::test
