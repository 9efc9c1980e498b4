// The front end's tests use every capability, so they go through the back end too.

#include <gtest/gtest.h>

#include "../../vtn/translate.h"
#include "backend/spirv/spirv.h"
#include "judge.h"
#include "support/assemble.h"
#include "support/files.h"

namespace spinir::test {
namespace {

namespace spirv = backend::spirv;

void check(const Case& test) {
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

class SpirvVtnFile : public testing::TestWithParam<std::string> {};

TEST_P(SpirvVtnFile, ComesBackValid) {
  for (const Case& test : read_cases(GetParam())) {
    if (test.environment() != "vulkan" || test.has("invalid") || test.has("error") || test.has_option("library"))
      continue;
    SCOPED_TRACE("case: " + test.name);
    EXPECT_NO_THROW(check(test));
  }
}

INSTANTIATE_TEST_SUITE_P(Files, SpirvVtnFile, testing::ValuesIn(case_files()), [](const auto& info) {
  return test_name(info.param.substr(0, info.param.rfind('/'))) + "_" + test_name(info.param);
});

}  // namespace
}  // namespace spinir::test
