// The modules that kernels become are valid, and say how to feed them.
#include <gtest/gtest.h>

#include "backend/spirv/judge.h"
#include "backend/spirv/spirv.h"
#include "random/interpret.h"
#include "random/seeds.h"
#include "runs.h"
#include "spinir/nir/text.h"
#include "support/assemble.h"
#include "support/corpus.h"
#include "support/files.h"
#include "vtn/libclc.h"

namespace spinir::test {
namespace {

namespace spirv = backend::spirv;
using spv::clspv::Kind;

const spirv::Options kVulkan12{{}, spirv::Target::vulkan(2)};

std::vector<Kind> kinds_of(const std::vector<spv::clspv::Record>& records) {
  std::vector<Kind> kinds(records.size());
  std::ranges::transform(records, kinds.begin(), &spv::clspv::Record::kind);
  return kinds;
}

class KernelModules : public testing::Test {
 protected:
  void SetUp() override {
    if (kernels_.empty()) GTEST_SKIP() << "needs clang-15 and llvm-spirv-15";
  }

  std::vector<uint32_t> words_of(std::string_view name, const spirv::Options& options = kVulkan12) const {
    const auto is_it = [&](const nir::ShaderPtr& kernel) { return kernel->entry_point().name == name; };
    return spirv::generate(**std::ranges::find_if(kernels_, is_it), options);
  }

  std::vector<Kind> arguments_of(std::string_view name, const spirv::Options& options = kVulkan12) const {
    return kinds_of(spv::clspv::read_reflection(words_of(name, options)).value().kernels.at(0).records);
  }

  std::vector<nir::ShaderPtr> kernels_ = kernels_of("features");
};

TEST_F(KernelModules, AreValid) {
  std::ranges::move(kernels_of("arithmetic"), std::back_inserter(kernels_));
  for (const nir::ShaderPtr& kernel : kernels_)
    EXPECT_EQ(objections(spirv::generate(*kernel, kVulkan12)), "") << kernel->entry_point().name;
}

TEST_F(KernelModules, HoldAllKernelsOfAProgram) {
  vtn::Context context;
  const std::vector<uint32_t> source = read_words(concat(std::getenv("SPINIR_TEST_KERNELS"), "/features.spv"));
  const auto words =
      spirv::generate(vtn::translate(context, source, {.extent = vtn::Extent::all_entry_points}), kVulkan12);
  EXPECT_EQ(objections(words), "");
  EXPECT_EQ(spv::clspv::read_reflection(words).value().kernels.size(), kernels_.size());
}

TEST_F(KernelModules, PushTheArgumentsThatFit) {
  using enum Kind;
  EXPECT_EQ(arguments_of("large_arguments"),
            (std::vector{argument_pointer_uniform, argument_pod_uniform, argument_pod_uniform, argument_pod_uniform,
                         argument_pointer_uniform}));
  spirv::Options roomy = kVulkan12;
  roomy.kernel_target.push_constant_size = 512;
  EXPECT_EQ(arguments_of("large_arguments", roomy).at(1), argument_pod_push_constant);
  EXPECT_EQ(arguments_of("indexed_argument", roomy).at(1), argument_pod_uniform);
  EXPECT_EQ(arguments_of("local_arguments"),
            (std::vector{argument_pointer_push_constant, argument_workgroup, argument_workgroup, argument_workgroup}));
}

TEST_F(KernelModules, KeepElementsWholeWhereNoCastSplitsThem) {
  EXPECT_NE(disassemble(words_of("local_casts")).find("OpTypePointer Workgroup %uchar"), std::string::npos);
  const std::string text = disassemble(words_of("local_arguments"));
  EXPECT_NE(text.find("OpTypePointer Workgroup %uchar"), std::string::npos);
  EXPECT_NE(text.find("OpTypePointer Workgroup %uint"), std::string::npos);
}

TEST_F(KernelModules, NameWhatATargetLacks) {
  spirv::Options options = kVulkan12;
  options.target.exhaustive = true;
  const auto reason = [&] { return backend::refusal_of([&] { words_of("grid", options); }).value().message; };
  EXPECT_NE(reason().find("SPV_KHR_non_semantic_info"), std::string::npos);
  options.target.add_extension("SPV_KHR_non_semantic_info");
  EXPECT_NE(reason().find("VulkanMemoryModel"), std::string::npos);
}

TEST(RandomKernels, BecomeValidModules) {
  random::for_each_seed(60, [](uint64_t seed) {
    const random::Program program = random::generate(random::Flavour::kernel, seed);
    EXPECT_EQ(objections(spirv::generate(random::translate(program), kVulkan12)), "") << seed;
  });
}

TEST(CorpusKernels, BecomeValidModulesOrHaveAReason) {
  vtn::Context context;
  vtn::Libclc libclc(context);
  int total = 0;
  int valid = 0;
  for (const CorpusEntry& row : corpus()) {
    if (row.stage != "cl") continue;
    SCOPED_TRACE(row.file + " " + row.entry);
    ++total;
    nir::ShaderPtr shader;
    backend::Refusal why = backend::refusal_of([&] {
      shader = vtn::translate(context, read_words(row.path), {.entry_point = row.entry});
      libclc.link(*shader);
    });
    if (!why) why = spirv::can_generate(*shader, kVulkan12);
    if (why) {
      EXPECT_EQ(why->code, ErrorCode::unsupported);
      std::printf("%s %s: %s\n", row.file.c_str(), row.entry.c_str(), why->what());
      continue;
    }
    const std::string faults = objections(spirv::generate(*shader, kVulkan12));
    EXPECT_EQ(faults, "");
    valid += faults.empty() ? 1 : 0;
  }
  if (total == 0) GTEST_SKIP() << "SPINIR_CORPUS is not set";
  std::printf("%d of %d kernels are valid\n", valid, total);
  EXPECT_GE(100 * valid, 97 * total);
}

}  // namespace
}  // namespace spinir::test
