// Makes one pipeline of the modules that are named, runs it over 8x8 pixels or invocations, and prints a buffer. The
// push constants are the addresses of that buffer and of a scene, which has one triangle and one box.

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "lavapipe.h"
#include "pipe/vulkan/recorder.h"
#include "pipe/vulkan/resources.h"
#include "support/files.h"

namespace spinir::pipe::vulkan {
namespace {

#define DEVICE_FUNCTION(name) reinterpret_cast<PFN_##name>(context_.vk.find(#name))

constexpr uint32_t kSide = 8;
constexpr uint32_t kResultWords = 256;
constexpr VkRect2D kArea{{}, {kSide, kSide}};
constexpr VkPushConstantRange kPush{VK_SHADER_STAGE_ALL, 0, 2 * sizeof(uint64_t)};
constexpr uint32_t kUnused = VK_SHADER_UNUSED_KHR;
/// In the order of their bits.
constexpr std::array<std::string_view, 14> kStages = {".vert.",  ".tesc.",  ".tese.", ".geom.", ".frag.",
                                                      ".comp.",  ".task.",  ".mesh.", ".rgen.", ".rahit.",
                                                      ".rchit.", ".rmiss.", ".rint.", ".rcall."};

class Runner {
 public:
  explicit Runner(const Context& context) : context_(context) {}

  void add_stage(std::string_view path) {
    const auto* kind =
        std::ranges::find_if(kStages, [&](std::string_view suffix) { return path.find(suffix) != path.npos; });
    const std::vector<uint32_t> words = test::read_words(std::string(path));
    VkShaderModule module = owner_.keep(context_.create(
        context_.vk.vkCreateShaderModule, context_.vk.vkDestroyShaderModule,
        {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, words.size() * 4, words.data()}, "create a module"));
    stages_.push_back({VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, nullptr, 0,
                       static_cast<VkShaderStageFlagBits>(1U << (kind - kStages.begin())), module, "main"});
  }

  void run() {
    const VulkanBuffer& results = buffer(kResultWords * 4);
    const std::array<uint64_t, 2> push = {results.address, build_scene()};
    layout_ = owner_.keep(context_.create(
        context_.vk.vkCreatePipelineLayout, context_.vk.vkDestroyPipelineLayout,
        {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, 0, nullptr, 1, &kPush}, "lay out a pipeline"));
    VkCommandBuffer commands = recorder_.next();
    context_.vk.vkCmdPushConstants(commands, layout_, kPush.stageFlags, 0, kPush.size, push.data());
    if (index_of(VK_SHADER_STAGE_COMPUTE_BIT) != kUnused) {
      dispatch(commands);
    } else if (index_of(VK_SHADER_STAGE_RAYGEN_BIT_KHR) != kUnused) {
      trace(commands);
    } else {
      draw(commands);
    }
    recorder_.flush();
    for (const uint32_t word : std::span(reinterpret_cast<uint32_t*>(results.mapped), kResultWords))
      std::printf("%u\n", word);
  }

 private:
  uint32_t index_of(VkShaderStageFlagBits stage) const {
    const auto found = std::ranges::find(stages_, stage, &VkPipelineShaderStageCreateInfo::stage);
    return found != stages_.end() ? found - stages_.begin() : kUnused;
  }

  // lavapipe lets any buffer serve any purpose.
  const VulkanBuffer& buffer(size_t size, const void* contents = nullptr) {
    const VulkanBuffer& made = *owner_.keep(std::make_shared<VulkanBuffer>(context_, size, Placement::host));
    std::memset(made.mapped, 0, size);
    if (contents) std::memcpy(made.mapped, contents, size);
    return made;
  }

  uint64_t build(VkGeometryTypeKHR kind, const VkAccelerationStructureGeometryDataKHR& data, uint32_t count) {
    const VkAccelerationStructureGeometryKHR geometry{VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_KHR, nullptr,
                                                      kind, data};
    VkAccelerationStructureBuildGeometryInfoKHR info{
        .sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_BUILD_GEOMETRY_INFO_KHR,
        .type = kind == VK_GEOMETRY_TYPE_INSTANCES_KHR ? VK_ACCELERATION_STRUCTURE_TYPE_TOP_LEVEL_KHR
                                                       : VK_ACCELERATION_STRUCTURE_TYPE_BOTTOM_LEVEL_KHR,
        .geometryCount = 1,
        .pGeometries = &geometry};
    VkAccelerationStructureBuildSizesInfoKHR sizes{VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_BUILD_SIZES_INFO_KHR};
    DEVICE_FUNCTION(vkGetAccelerationStructureBuildSizesKHR)(
        context_.handle, VK_ACCELERATION_STRUCTURE_BUILD_TYPE_DEVICE_KHR, &info, &count, &sizes);
    const VulkanBuffer& storage = buffer(sizes.accelerationStructureSize);
    info.dstAccelerationStructure = owner_.keep(context_.create(
        DEVICE_FUNCTION(vkCreateAccelerationStructureKHR), DEVICE_FUNCTION(vkDestroyAccelerationStructureKHR),
        {VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_CREATE_INFO_KHR, nullptr, 0, storage.handle.get(), storage.start,
         storage.size, info.type},
        "create an acceleration structure"));
    info.scratchData.deviceAddress = buffer(sizes.buildScratchSize).address;
    const VkAccelerationStructureBuildRangeInfoKHR range{count};
    const auto* ranges = &range;
    DEVICE_FUNCTION(vkCmdBuildAccelerationStructuresKHR)(recorder_.next(), 1, &info, &ranges);
    recorder_.flush();
    const VkAccelerationStructureDeviceAddressInfoKHR which{
        VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_DEVICE_ADDRESS_INFO_KHR, nullptr, info.dstAccelerationStructure};
    return DEVICE_FUNCTION(vkGetAccelerationStructureDeviceAddressKHR)(context_.handle, &which);
  }

  /// The triangle, with the custom index 5, has x + y < 8.5 at z = 1. The box, with 9, has x > 4 and 2 < z < 3.
  uint64_t build_scene() {
    constexpr std::array<float, 9> kCorners = {0, 0, 1, 8.5, 0, 1, 0, 8.5, 1};
    constexpr VkAabbPositionsKHR kBox{4, 0, 2, 8, 8, 3};
    const uint64_t corners = buffer(sizeof kCorners, &kCorners).address;
    const uint64_t triangle = build(VK_GEOMETRY_TYPE_TRIANGLES_KHR,
                                    {.triangles = {VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_TRIANGLES_DATA_KHR,
                                                   nullptr,
                                                   VK_FORMAT_R32G32B32_SFLOAT,
                                                   {corners},
                                                   12,
                                                   2,
                                                   VK_INDEX_TYPE_NONE_KHR}},
                                    1);
    const uint64_t bounds = buffer(sizeof kBox, &kBox).address;
    const uint64_t box = build(
        VK_GEOMETRY_TYPE_AABBS_KHR,
        {.aabbs = {VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_AABBS_DATA_KHR, nullptr, {bounds}, sizeof kBox}},
        1);
    constexpr VkTransformMatrixKHR kIdentity{{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}};
    const std::array<VkAccelerationStructureInstanceKHR, 2> both = {
        {{kIdentity, 5, 0xff, 0, 0, triangle}, {kIdentity, 9, 0xff, 1, 0, box}}};
    const uint64_t instances = buffer(sizeof both, &both).address;
    return build(VK_GEOMETRY_TYPE_INSTANCES_KHR,
                 {.instances = {VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_INSTANCES_DATA_KHR,
                                nullptr,
                                VK_FALSE,
                                {instances}}},
                 2);
  }

  void bind(VkCommandBuffer commands, VkPipelineBindPoint point, VkPipeline pipeline) {
    context_.vk.vkCmdBindPipeline(commands, point, owner_.keep(context_.own(pipeline, context_.vk.vkDestroyPipeline)));
  }

  void dispatch(VkCommandBuffer commands) {
    const VkComputePipelineCreateInfo info{VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, nullptr, 0, stages_[0],
                                           layout_};
    VkPipeline pipeline = VK_NULL_HANDLE;
    check(context_.vk.vkCreateComputePipelines(context_.handle, nullptr, 1, &info, nullptr, &pipeline), "compile");
    bind(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    context_.vk.vkCmdDispatchBase(commands, 0, 0, 0, 1, 1, 1);
  }

  void trace(VkCommandBuffer commands) {
    constexpr VkStructureType kGroup = VK_STRUCTURE_TYPE_RAY_TRACING_SHADER_GROUP_CREATE_INFO_KHR;
    const auto general = [&](VkShaderStageFlagBits stage) -> VkRayTracingShaderGroupCreateInfoKHR {
      return {kGroup,  nullptr, VK_RAY_TRACING_SHADER_GROUP_TYPE_GENERAL_KHR, index_of(stage), kUnused,
              kUnused, kUnused};
    };
    const uint32_t closest = index_of(VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR);
    const std::array<VkRayTracingShaderGroupCreateInfoKHR, 5> groups = {{
        general(VK_SHADER_STAGE_RAYGEN_BIT_KHR),
        general(VK_SHADER_STAGE_MISS_BIT_KHR),
        general(VK_SHADER_STAGE_CALLABLE_BIT_KHR),
        {kGroup, nullptr, VK_RAY_TRACING_SHADER_GROUP_TYPE_TRIANGLES_HIT_GROUP_KHR, kUnused, closest,
         index_of(VK_SHADER_STAGE_ANY_HIT_BIT_KHR), kUnused},
        {kGroup, nullptr, VK_RAY_TRACING_SHADER_GROUP_TYPE_PROCEDURAL_HIT_GROUP_KHR, kUnused, closest, kUnused,
         index_of(VK_SHADER_STAGE_INTERSECTION_BIT_KHR)},
    }};
    const VkRayTracingPipelineCreateInfoKHR info{.sType = VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_CREATE_INFO_KHR,
                                                 .stageCount = static_cast<uint32_t>(stages_.size()),
                                                 .pStages = stages_.data(),
                                                 .groupCount = static_cast<uint32_t>(groups.size()),
                                                 .pGroups = groups.data(),
                                                 .maxPipelineRayRecursionDepth = 1,
                                                 .layout = layout_};
    VkPipeline pipeline = VK_NULL_HANDLE;
    check(context_.vk.vkCreateRayTracingPipelinesKHR(context_.handle, nullptr, nullptr, 1, &info, nullptr, &pipeline),
          "compile");
    constexpr uint64_t kHandleSize = 32;
    const VulkanBuffer& table = buffer(groups.size() * kHandleSize);
    check(DEVICE_FUNCTION(vkGetRayTracingShaderGroupHandlesKHR)(context_.handle, pipeline, 0, groups.size(), table.size,
                                                                table.mapped),
          "get the handles");
    std::array<VkStridedDeviceAddressRegionKHR, 4> parts;
    for (uint32_t i = 0; i < parts.size(); ++i)
      parts[i] = {table.address + i * kHandleSize, kHandleSize, kHandleSize * (i == 3 ? 2 : 1)};
    bind(commands, VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR, pipeline);
    DEVICE_FUNCTION(vkCmdTraceRaysKHR)(commands, &parts[0], &parts[1], &parts[3], &parts[2], kSide, kSide, 1);
  }

  /// There is no attachment. Triangles from a vertex shader have four samples.
  void draw(VkCommandBuffer commands) {
    const bool has_mesh = index_of(VK_SHADER_STAGE_MESH_BIT_EXT) != kUnused;
    const VkPipelineVertexInputStateCreateInfo input{VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO};
    const VkPipelineInputAssemblyStateCreateInfo assembly{VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
                                                          nullptr, 0, VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
    const VkViewport all{0, 0, kSide, kSide, 0, 1};
    const VkPipelineViewportStateCreateInfo viewport{
        VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, nullptr, 0, 1, &all, 1, &kArea};
    const VkPipelineRasterizationStateCreateInfo raster{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1};
    const VkPipelineMultisampleStateCreateInfo samples{VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
                                                       nullptr, 0,
                                                       has_mesh ? VK_SAMPLE_COUNT_1_BIT : VK_SAMPLE_COUNT_4_BIT};
    const VkGraphicsPipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                            .stageCount = static_cast<uint32_t>(stages_.size()),
                                            .pStages = stages_.data(),
                                            .pVertexInputState = &input,
                                            .pInputAssemblyState = &assembly,
                                            .pViewportState = &viewport,
                                            .pRasterizationState = &raster,
                                            .pMultisampleState = &samples,
                                            .layout = layout_};
    VkPipeline pipeline = VK_NULL_HANDLE;
    check(context_.vk.vkCreateGraphicsPipelines(context_.handle, nullptr, 1, &info, nullptr, &pipeline), "compile");
    const VkRenderingInfo rendering{VK_STRUCTURE_TYPE_RENDERING_INFO, nullptr, 0, kArea, 1};
    DEVICE_FUNCTION(vkCmdBeginRendering)(commands, &rendering);
    bind(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
    if (has_mesh) {
      DEVICE_FUNCTION(vkCmdDrawMeshTasksEXT)(commands, 1, 1, 1);
    } else {
      DEVICE_FUNCTION(vkCmdDraw)(commands, 3, 1, 0, 0);
    }
    DEVICE_FUNCTION(vkCmdEndRendering)(commands);
  }

  const Context& context_;
  Recorder owner_{context_};  ///< It never runs commands, and so keeps its objects to the end.
  Recorder recorder_{context_};
  std::vector<VkPipelineShaderStageCreateInfo> stages_;
  VkPipelineLayout layout_ = VK_NULL_HANDLE;
};

}  // namespace
}  // namespace spinir::pipe::vulkan

int main(int argc, char** argv) {
  using namespace spinir::pipe::vulkan;
  const auto found = spinir::test::find_lavapipe();
  if (!found) return spinir::test::kNoLavapipe;
  const auto adapter = std::make_shared<Adapter>(found->instance, found->handle, found->queue_family);
  adapter->extensions.insert(adapter->extensions.end(),
                             {"VK_EXT_mesh_shader", "VK_KHR_acceleration_structure", "VK_KHR_deferred_host_operations",
                              "VK_KHR_ray_query", "VK_KHR_ray_tracing_pipeline"});
  VkPhysicalDeviceMeshShaderFeaturesEXT mesh{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MESH_SHADER_FEATURES_EXT,
                                             adapter->features.pNext, VK_TRUE, VK_TRUE};
  VkPhysicalDeviceAccelerationStructureFeaturesKHR scenes{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ACCELERATION_STRUCTURE_FEATURES_KHR, &mesh, VK_TRUE};
  VkPhysicalDeviceRayQueryFeaturesKHR queries{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_RAY_QUERY_FEATURES_KHR, &scenes,
                                              VK_TRUE};
  VkPhysicalDeviceRayTracingPipelineFeaturesKHR rays{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_RAY_TRACING_PIPELINE_FEATURES_KHR, &queries, VK_TRUE};
  adapter->features.pNext = &rays;
  const Context context(adapter);
  Runner runner(context);
  for (const char* path : std::span(argv, argc).subspan(1)) runner.add_stage(path);
  runner.run();
}
