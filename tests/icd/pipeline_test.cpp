#include "driver_test.h"
#include "glsl.h"

namespace spinir::test {
namespace {

const std::string kSpecialized = kOutput + R"(
  layout(local_size_x_id = 0) in;
  layout(constant_id = 1) const uint base = 5;
  layout(constant_id = 2) const bool twice = false;
  shared uint s[gl_WorkGroupSize.x];
  void main() {
    uint i = gl_LocalInvocationIndex;
    s[i] = base + i;
    barrier();
    o[i] = s[s.length() - 1 - i] * (twice ? 2 : 1);
  })";

class PipelineTest : public DriverTest {
 protected:
  void SetUp() override {
    open();
    plain = layout({{}});
  }

  Words launch(VkPipeline pipeline, const Words& words, VkDeviceSize range = VK_WHOLE_SIZE) {
    const Buffer output = buffer(words);
    VkCommandBuffer commands = begin();
    bind(commands, pipeline, plain, set_of(plain, {{output.handle, 0, range}}));
    vkCmdDispatch(commands, 1, 1, 1);
    EXPECT_VK(finish(commands));
    return output.read();
  }

  VkComputePipelineCreateInfo specialized(const Words& values) {
    static constexpr std::array<VkSpecializationMapEntry, 3> kEntries = {{{0, 0, 4}, {1, 4, 4}, {2, 8, 4}}};
    values_ = values;
    specialization_ = {static_cast<uint32_t>(values.size()), kEntries.data(), 4 * values.size(), values_.data()};
    VkComputePipelineCreateInfo info = describe(compile_glsl(kSpecialized), plain);
    info.stage.pSpecializationInfo = &specialization_;
    return info;
  }

  VkPipelineCache cache(const std::string& data = {}) {
    return make(vkCreatePipelineCache, vkDestroyPipelineCache,
                {VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO, nullptr, 0, data.size(), data.data()});
  }

  std::string data_of(VkPipelineCache of) {
    size_t size = 0;
    EXPECT_VK(vkGetPipelineCacheData(device, of, &size, nullptr));
    std::string data(size, '\0');
    EXPECT_VK(vkGetPipelineCacheData(device, of, &size, data.data()));
    return data;
  }

  bool has(VkPipelineCache in, const Words& values) {
    VkComputePipelineCreateInfo info = specialized(values);
    info.flags |= VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT;
    VkPipeline made{};
    const VkResult result = vkCreateComputePipelines(device, in, 1, &info, nullptr, &made);
    EXPECT_EQ(result, made ? VK_SUCCESS : VK_PIPELINE_COMPILE_REQUIRED);
    vkDestroyPipeline(device, made, nullptr);
    return result == VK_SUCCESS;
  }

  Layout plain;

 private:
  Words values_;
  VkSpecializationInfo specialization_{};
};

TEST_F(PipelineTest, SpecialisesValuesAndSizes) {
  EXPECT_EQ(launch(pipeline(specialized({2})), {0, 0, 0}), (Words{6, 5, 0}));
  EXPECT_EQ(launch(pipeline(specialized({3, 10, VK_TRUE})), {0, 0, 0}), (Words{24, 22, 20}));
}

TEST_F(PipelineTest, TakesAModuleInItsChain) {
  const Words words = compile_glsl(kOutput + "void main() { o[0] = 3; }");
  const VkShaderModuleCreateInfo module{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, 4 * words.size(),
                                        words.data()};
  VkComputePipelineCreateInfo info = describe(words, plain);
  info.stage.module = VK_NULL_HANDLE;
  info.stage.pNext = &module;
  EXPECT_EQ(launch(pipeline(info), {0}), Words{3});
}

TEST_F(PipelineTest, ACacheSurvivesSavingAndMerging) {
  VkPipelineCache first = cache();
  pipeline(specialized({2, 7}), first);
  VkPipelineCache loaded = cache(data_of(first));
  VkPipelineCache merged = cache();
  ASSERT_VK(vkMergePipelineCaches(device, merged, 1, &loaded));
  EXPECT_FALSE(has(merged, {2, 8}));

  VkPipelineCreationFeedback feedback{};
  const VkPipelineCreationFeedbackCreateInfo asked{VK_STRUCTURE_TYPE_PIPELINE_CREATION_FEEDBACK_CREATE_INFO, nullptr,
                                                   &feedback};
  VkComputePipelineCreateInfo info = specialized({2, 7});
  info.pNext = &asked;
  EXPECT_EQ(launch(pipeline(info, merged), {0, 0}), (Words{8, 7}));
  EXPECT_EQ(feedback.flags,
            VK_PIPELINE_CREATION_FEEDBACK_VALID_BIT | VK_PIPELINE_CREATION_FEEDBACK_APPLICATION_PIPELINE_CACHE_HIT_BIT);
}

TEST_F(PipelineTest, DamagedOrForeignDataIsACleanMiss) {
  VkPipelineCache first = cache();
  pipeline(specialized({2}), first);
  const std::string data = data_of(first);
  EXPECT_EQ(data.substr(16, VK_UUID_SIZE),
            std::string(properties.pipelineCacheUUID, std::end(properties.pipelineCacheUUID)));
  ASSERT_TRUE(has(cache(data), {2}));
  // The build's key follows Vulkan's header.
  for (const size_t place : {sizeof(VkPipelineCacheHeaderVersionOne), data.size() / 2, data.size() - 1}) {
    std::string damaged = data;
    damaged[place] ^= 1;
    EXPECT_FALSE(has(cache(damaged), {2})) << place;
    EXPECT_FALSE(has(cache(data.substr(0, place)), {2})) << place;
  }
}

TEST_F(PipelineTest, ShortRoomGetsWholeEntries) {
  VkPipelineCache both = cache();
  pipeline(specialized({2}), both);
  pipeline(specialized({3}), both);
  std::string data = data_of(both);
  size_t size = data.size() - 1;
  EXPECT_EQ(vkGetPipelineCacheData(device, both, &size, data.data()), VK_INCOMPLETE);
  VkPipelineCache one = cache(data.substr(0, size));
  EXPECT_NE(has(one, {2}), has(one, {3}));
}

TEST_F(PipelineTest, HasEverySubgroupSizeThatItReports) {
  VkPhysicalDeviceVulkan13Properties v13{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_PROPERTIES};
  VkPhysicalDeviceProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &v13};
  vkGetPhysicalDeviceProperties2(instance->physical, &all);
  VkComputePipelineCreateInfo info =
      describe(compile_glsl("#extension GL_KHR_shader_subgroup_arithmetic : require\n" + kOutput + R"(
    layout(local_size_x = 128) in;
    void main() { uint n = subgroupAdd(1); if (gl_LocalInvocationIndex == 127) { o[0] = n; o[1] = gl_SubgroupSize; } })"),
               plain);
  ASSERT_LE(v13.minSubgroupSize, v13.maxSubgroupSize);
  for (uint32_t size = v13.minSubgroupSize; size <= v13.maxSubgroupSize; size *= 2) {
    const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo required{
        VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO, nullptr, size};
    info.stage.pNext = &required;
    EXPECT_EQ(launch(pipeline(info), {0, 0}), (Words{size, size}));
  }
}

TEST_F(PipelineTest, RobustAccessStaysInTheRange) {
  const VkPipelineRobustnessCreateInfo robust{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_ROBUSTNESS_CREATE_INFO,
      .storageBuffers = VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_ROBUST_BUFFER_ACCESS};
  VkComputePipelineCreateInfo info = describe(
      compile_glsl(kOutput + "void main() { o[1] = o[o[0]]; o[o[0] + 1] = 1; atomicAdd(o[1 << o[0]], 1); }"), plain);
  info.pNext = &robust;
  EXPECT_EQ(launch(pipeline(info), {4, 9, 9, 9, 9, 9}, 16), (Words{4, 0, 9, 9, 9, 9}));
}

}  // namespace
}  // namespace spinir::test
