// Each way in which an application hands over a shader, through the real loader and driver.

#include <gtest/gtest.h>

#include <bit>
#include <filesystem>

#include "pipe/vulkan/recorder.h"
#include "pipe/vulkan/resources.h"
#include "spinir/util/error.h"
#include "support/assemble.h"

namespace spinir::pipe::vulkan {
namespace {

// `main` stores specialisation constant 3 at the address in the push constants.
constexpr std::string_view kModule = R"(
  OpCapability Shader
  OpCapability PhysicalStorageBufferAddresses
  OpMemoryModel PhysicalStorageBuffer64 GLSL450
  OpEntryPoint GLCompute %main "main" %push
  OpEntryPoint Vertex %vertex "other"
  OpEntryPoint Fragment %fragment "other"
  OpExecutionMode %main LocalSize 1 1 1
  OpExecutionMode %fragment OriginUpperLeft
  OpDecorate %value SpecId 3
  OpDecorate %Push Block
  OpMemberDecorate %Push 0 Offset 0
  %void = OpTypeVoid
  %uint = OpTypeInt 32 0
  %zero = OpConstant %uint 0
  %value = OpSpecConstant %uint 1
  %Address = OpTypePointer PhysicalStorageBuffer %uint
  %Push = OpTypeStruct %Address
  %PushPointer = OpTypePointer PushConstant %Push
  %MemberPointer = OpTypePointer PushConstant %Address
  %push = OpVariable %PushPointer PushConstant
  %Main = OpTypeFunction %void
  %main = OpFunction %void None %Main
  %1 = OpLabel
  %member = OpAccessChain %MemberPointer %push %zero
  %address = OpLoad %Address %member
  OpStore %address %value Aligned 4
  OpReturn
  OpFunctionEnd
  %vertex = OpFunction %void None %Main
  %2 = OpLabel
  OpReturn
  OpFunctionEnd
  %fragment = OpFunction %void None %Main
  %3 = OpLabel
  OpReturn
  OpFunctionEnd)";

constexpr std::string_view kRayModule = R"(
  OpCapability RayTracingKHR
  OpExtension "SPV_KHR_ray_tracing"
  OpMemoryModel Logical GLSL450
  OpEntryPoint RayGenerationKHR %main "main"
  %void = OpTypeVoid
  %Main = OpTypeFunction %void
  %main = OpFunction %void None %Main
  %1 = OpLabel
  OpReturn
  OpFunctionEnd)";

constexpr uint32_t kValue = 42;
constexpr VkSpecializationMapEntry kEntry{3, 0, sizeof kValue};
constexpr VkSpecializationInfo kSpecialization{1, &kEntry, sizeof kValue, &kValue};
constexpr VkPushConstantRange kPush{VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(uint64_t)};

#define DEVICE_FUNCTION(name) reinterpret_cast<PFN_##name>(context->vk.find(#name))

class Layer : public testing::Test {
 protected:
  void SetUp() override {
    setenv("VK_INSTANCE_LAYERS", "VK_LAYER_SPINIR_recompile", 1);
    setenv("SPINIR_LAYER_STRICT", "1", 1);
    setenv("SPINIR_LAYER_DUMP", dumps.c_str(), 1);
  }

  void TearDown() override {
    for (const char* name : {"VK_INSTANCE_LAYERS", "SPINIR_LAYER_STRICT", "SPINIR_LAYER_DUMP"}) unsetenv(name);
    std::filesystem::remove_all(dumps);
  }

  /// Whether there is a device with these extensions. `features` gets the device's own values.
  template <class Features = VkBaseOutStructure>
  bool open(std::initializer_list<const char*> extensions = {}, Features* features = nullptr) {
    const auto found = Adapter::list();
    if (found.empty()) return false;
    const auto adapter = std::make_shared<Adapter>(found[0]->instance, found[0]->handle, found[0]->queue_family);
    adapter->extensions.insert(adapter->extensions.end(), extensions);
    if (features)
      features->pNext = static_cast<decltype(features->pNext)>(std::exchange(adapter->features.pNext, features));
    try {
      context.emplace(adapter);
    } catch (const Error& error) {
      EXPECT_TRUE(error.message.ends_with("EXTENSION_NOT_PRESENT")) << error.message;
      return false;
    }
    layout = context->create(context->vk.vkCreatePipelineLayout, context->vk.vkDestroyPipelineLayout,
                             {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                              .pushConstantRangeCount = 1,
                              .pPushConstantRanges = &kPush},
                             "");
    return true;
  }

  bool open_with_libraries() {
    return open({"VK_KHR_pipeline_library", "VK_EXT_graphics_pipeline_library"}, &libraries);
  }

  VkShaderModuleCreateInfo code() const {
    return {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, words.size() * 4, words.data()};
  }

  VkPipelineShaderStageCreateInfo stage(VkShaderStageFlagBits kind, const char* name, const void* chain = nullptr) {
    if (!chain && !module)
      module = context->create(context->vk.vkCreateShaderModule, context->vk.vkDestroyShaderModule, code(), "");
    return {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, chain, 0, kind, module.get(), name, &kSpecialization};
  }

  template <class Bind>
  uint32_t dispatch(const Bind& bind) {
    const VulkanBuffer result(*context, sizeof(uint32_t), Placement::host);
    Recorder recorder(*context);
    VkCommandBuffer commands = recorder.next();
    bind(commands);
    context->vk.vkCmdPushConstants(commands, layout.get(), kPush.stageFlags, 0, kPush.size, &result.address);
    context->vk.vkCmdDispatchBase(commands, 0, 0, 0, 1, 1, 1);
    recorder.flush();
    return *reinterpret_cast<const uint32_t*>(result.mapped);
  }

  /// Empty if the pipeline cannot be created.
  std::optional<uint32_t> compute(const void* chain = nullptr) {
    const VkComputePipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                           .stage = stage(VK_SHADER_STAGE_COMPUTE_BIT, "main", chain),
                                           .layout = layout.get()};
    VkPipeline pipeline = VK_NULL_HANDLE;
    if (context->vk.vkCreateComputePipelines(context->handle, nullptr, 1, &info, nullptr, &pipeline) != VK_SUCCESS)
      return std::nullopt;
    const auto owned = context->own(pipeline, context->vk.vkDestroyPipeline);
    return dispatch(
        [&](auto commands) { context->vk.vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline); });
  }

  unsigned count_dumps(std::string_view suffix) const {
    unsigned count = 0;
    for (const auto& file : std::filesystem::directory_iterator(dumps)) count += file.path().native().ends_with(suffix);
    return count;
  }

  const std::string dumps = concat(testing::TempDir(), "spinir-layer-", getpid());
  std::vector<uint32_t> words = test::assemble(kModule, {.version = 0x00010500});
  VkPhysicalDeviceGraphicsPipelineLibraryFeaturesEXT libraries{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_GRAPHICS_PIPELINE_LIBRARY_FEATURES_EXT, nullptr, VK_TRUE};
  std::optional<Context> context;
  Owned<VkPipelineLayout> layout;
  Owned<VkShaderModule> module;
};

// The driver gets no specialisation info, so the right value can only come from the recompiled module.
TEST_F(Layer, SpecialisesAModule) {
  if (!open()) GTEST_SKIP() << "needs a Vulkan driver";
  EXPECT_EQ(compute(), kValue);
  EXPECT_EQ(count_dumps(".compute.in.spv"), 1);
  EXPECT_EQ(count_dumps(".compute.out.spv"), 1);
}

TEST_F(Layer, ReplacesAChainedModuleWithoutChangingTheChain) {
  if (!open_with_libraries()) GTEST_SKIP() << "needs VK_EXT_graphics_pipeline_library";
  const VkShaderModuleCreateInfo chained = code();
  const VkPipelineRobustnessCreateInfo first{VK_STRUCTURE_TYPE_PIPELINE_ROBUSTNESS_CREATE_INFO, &chained};
  EXPECT_EQ(compute(&first), kValue);
  EXPECT_EQ(count_dumps(".compute.out.spv"), 1);
  EXPECT_TRUE(first.pNext == &chained && chained.pCode == words.data());
}

TEST_F(Layer, RecompilesTheStagesOfALibrary) {
  if (!open_with_libraries()) GTEST_SKIP() << "needs VK_EXT_graphics_pipeline_library";
  const std::array stages = {stage(VK_SHADER_STAGE_VERTEX_BIT, "other"), stage(VK_SHADER_STAGE_FRAGMENT_BIT, "other")};
  const VkGraphicsPipelineLibraryCreateInfoEXT parts{VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT,
                                                     nullptr,
                                                     VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT |
                                                         VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT};
  const VkPipelineRasterizationStateCreateInfo rasterization{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO,
      .rasterizerDiscardEnable = VK_TRUE,
      .lineWidth = 1};
  const VkGraphicsPipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                          .pNext = &parts,
                                          .flags = VK_PIPELINE_CREATE_LIBRARY_BIT_KHR,
                                          .stageCount = 2,
                                          .pStages = stages.data(),
                                          .pRasterizationState = &rasterization,
                                          .layout = layout.get()};
  VkPipeline library = VK_NULL_HANDLE;
  EXPECT_EQ(context->vk.vkCreateGraphicsPipelines(context->handle, nullptr, 1, &info, nullptr, &library), VK_SUCCESS);
  context->vk.vkDestroyPipeline(context->handle, library, nullptr);
  EXPECT_EQ(count_dumps(".vertex.out.spv") + count_dumps(".fragment.out.spv"), 2);
}

TEST_F(Layer, SpecialisesAShaderObject) {
  VkPhysicalDeviceShaderObjectFeaturesEXT features{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_OBJECT_FEATURES_EXT,
                                                   nullptr, VK_TRUE};
  if (!open({"VK_EXT_shader_object"}, &features)) GTEST_SKIP() << "needs VK_EXT_shader_object";
  const VkShaderCreateInfoEXT info{.sType = VK_STRUCTURE_TYPE_SHADER_CREATE_INFO_EXT,
                                   .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                   .codeType = VK_SHADER_CODE_TYPE_SPIRV_EXT,
                                   .codeSize = code().codeSize,
                                   .pCode = words.data(),
                                   .pName = "main",
                                   .pushConstantRangeCount = 1,
                                   .pPushConstantRanges = &kPush,
                                   .pSpecializationInfo = &kSpecialization};
  VkShaderEXT shader = VK_NULL_HANDLE;
  ASSERT_EQ(context->vk.vkCreateShadersEXT(context->handle, 1, &info, nullptr, &shader), VK_SUCCESS);
  const auto owned = context->own(shader, DEVICE_FUNCTION(vkDestroyShaderEXT));
  EXPECT_EQ(dispatch([&](auto commands) { DEVICE_FUNCTION(vkCmdBindShadersEXT)(commands, 1, &info.stage, &shader); }),
            kValue);
  EXPECT_EQ(count_dumps(".compute.out.spv"), 1);
}

TEST_F(Layer, DoesNotDeferARayPipeline) {
  VkPhysicalDeviceRayTracingPipelineFeaturesKHR features{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_RAY_TRACING_PIPELINE_FEATURES_KHR, nullptr, VK_TRUE};
  if (!open({"VK_KHR_ray_tracing_pipeline", "VK_KHR_acceleration_structure", "VK_KHR_deferred_host_operations"},
            &features))
    GTEST_SKIP() << "needs VK_KHR_ray_tracing_pipeline";
  words = test::assemble(kRayModule, {.version = 0x00010500});
  const VkPipelineShaderStageCreateInfo raygen = stage(VK_SHADER_STAGE_RAYGEN_BIT_KHR, "main");
  const VkRayTracingShaderGroupCreateInfoKHR group{.sType = VK_STRUCTURE_TYPE_RAY_TRACING_SHADER_GROUP_CREATE_INFO_KHR,
                                                   .closestHitShader = VK_SHADER_UNUSED_KHR,
                                                   .anyHitShader = VK_SHADER_UNUSED_KHR,
                                                   .intersectionShader = VK_SHADER_UNUSED_KHR};
  const VkRayTracingPipelineCreateInfoKHR info{.sType = VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_CREATE_INFO_KHR,
                                               .stageCount = 1,
                                               .pStages = &raygen,
                                               .groupCount = 1,
                                               .pGroups = &group,
                                               .layout = layout.get()};
  VkDeferredOperationKHR operation = VK_NULL_HANDLE;
  ASSERT_EQ(DEVICE_FUNCTION(vkCreateDeferredOperationKHR)(context->handle, nullptr, &operation), VK_SUCCESS);
  const auto owned = context->own(operation, DEVICE_FUNCTION(vkDestroyDeferredOperationKHR));
  VkPipeline pipeline = VK_NULL_HANDLE;
  EXPECT_EQ(
      context->vk.vkCreateRayTracingPipelinesKHR(context->handle, operation, nullptr, 1, &info, nullptr, &pipeline),
      VK_OPERATION_NOT_DEFERRED_KHR);
  context->vk.vkDestroyPipeline(context->handle, pipeline, nullptr);
  EXPECT_EQ(count_dumps(".raygen.out.spv"), 1);
}

TEST_F(Layer, LeavesMissingFunctionsMissing) {
  if (!open()) GTEST_SKIP() << "needs a Vulkan driver";
  EXPECT_EQ(context->vk.vkCreateShadersEXT, nullptr);
}

TEST_F(Layer, FailsTheCallInStrictMode) {
  if (!open()) GTEST_SKIP() << "needs a Vulkan driver";
  words = test::assemble(concat("OpCapability Pipes\n", kModule));
  testing::internal::CaptureStderr();
  EXPECT_EQ(compute(), std::nullopt);
  const std::string log = testing::internal::GetCapturedStderr();
  EXPECT_TRUE(log.starts_with("spinir layer: error: compute shader 'main' in ")) << log;
  EXPECT_TRUE(log.find("word 5: ") < log.find("Pipes")) << log;
}

TEST_F(Layer, OtherwisePassesTheOriginalOn) {
  setenv("SPINIR_LAYER_STRICT", "0", 1);
  if (!open_with_libraries()) GTEST_SKIP() << "needs VK_EXT_graphics_pipeline_library";
  const VkShaderModuleCreateInfo chained = code();
  const VkBaseInStructure unknown{static_cast<VkStructureType>(1999999000),
                                  reinterpret_cast<const VkBaseInStructure*>(&chained)};
  testing::internal::CaptureStderr();
  EXPECT_EQ(compute(&unknown), kValue);
  const std::string log = testing::internal::GetCapturedStderr();
  EXPECT_TRUE(log.starts_with("spinir layer: passing on the original: a stage has the unknown structure")) << log;
}

}  // namespace
}  // namespace spinir::pipe::vulkan
