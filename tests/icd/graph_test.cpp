// VK_AMDX_shader_enqueue, with the example that sums odd numbers.
#include <cstring>
#include <numeric>

#include "driver_test.h"
#include "support/assemble.h"
#include "support/files.h"

namespace spinir::test {
namespace {

using Stage = VkPipelineShaderStageCreateInfo;

constexpr VkPipelineBindPoint kGraph = VK_PIPELINE_BIND_POINT_EXECUTION_GRAPH_AMDX;
constexpr uint32_t kGroups = 40;
constexpr uint32_t kOdd = kGroups * 256 / 2;

class Graph : public DriverTest {
 protected:
  void SetUp() override {
    open();
    both = layout({{}, {}});
    Words numbers(size_t{2} * kOdd);
    std::iota(numbers.begin(), numbers.end(), 1);
    result = zeros(2);
    set = set_of(both, {buffer(numbers).whole(), result.whole()});
    stage_ = describe(assemble(read_file(source_path("examples/graphs/reduce.spvasm"))), both).stage;
  }

  Stage node(const char* entry, const void* next = nullptr) const {
    Stage stage = stage_;
    stage.pName = entry;
    stage.pNext = next;
    return stage;
  }

  VkPipeline graph(const std::vector<Stage>& stages, const std::vector<VkPipeline>& libraries = {},
                   VkPipelineCreateFlags flags = 0) {
    const VkPipelineLibraryCreateInfoKHR linked{VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR, nullptr,
                                                static_cast<uint32_t>(libraries.size()), libraries.data()};
    const VkExecutionGraphPipelineCreateInfoAMDX info{
        .sType = VK_STRUCTURE_TYPE_EXECUTION_GRAPH_PIPELINE_CREATE_INFO_AMDX,
        .flags = flags,
        .stageCount = static_cast<uint32_t>(stages.size()),
        .pStages = stages.data(),
        .pLibraryInfo = &linked,
        .layout = both.pipeline};
    VkPipeline handle{};
    DEVICE_FUNCTION(vkCreateExecutionGraphPipelinesAMDX)(device, VK_NULL_HANDLE, 1, &info, nullptr, &handle);
    later([=, this] { vkDestroyPipeline(device, handle, nullptr); });
    return handle;
  }

  VkPipeline whole_graph() { return graph({node("filter"), node("sum"), node("total")}); }

  VkDeviceAddress address_of(const Buffer& of) const {
    const VkBufferDeviceAddressInfo info{VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, nullptr, of.handle};
    return vkGetBufferDeviceAddress(device, &info);
  }

  template <class Value>
  VkDeviceAddress on_device(const Value& value) {
    Words words(sizeof value / sizeof(uint32_t));
    std::memcpy(words.data(), &value, sizeof value);
    return address_of(buffer(words));
  }

  /// One payload for the node of this name, still without its address.
  VkDispatchGraphInfoAMDX seed(VkPipeline pipeline, const char* name = "filter") const {
    const VkPipelineShaderStageNodeCreateInfoAMDX wanted{VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_NODE_CREATE_INFO_AMDX,
                                                         nullptr, name, 0};
    VkDispatchGraphInfoAMDX info{.payloadCount = 1, .payloadStride = sizeof kGroups};
    EXPECT_VK(DEVICE_FUNCTION(vkGetExecutionGraphPipelineNodeIndexAMDX)(device, pipeline, &wanted, &info.nodeIndex));
    return info;
  }

  /// With the least scratch memory, so that the graph runs in pieces.
  VkCommandBuffer begin_with(VkPipeline pipeline) {
    VkExecutionGraphPipelineScratchSizeAMDX sizes{VK_STRUCTURE_TYPE_EXECUTION_GRAPH_PIPELINE_SCRATCH_SIZE_AMDX};
    EXPECT_VK(DEVICE_FUNCTION(vkGetExecutionGraphPipelineScratchSizeAMDX)(device, pipeline, &sizes));
    scratch_size = sizes.minSize;
    scratch = address_of(buffer_in(allocate(scratch_size, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT), 0, scratch_size));
    VkCommandBuffer commands = begin();
    vkCmdBindPipeline(commands, kGraph, pipeline);
    vkCmdBindDescriptorSets(commands, kGraph, both.pipeline, 0, 1, &set, 0, nullptr);
    DEVICE_FUNCTION(vkCmdInitializeGraphScratchMemoryAMDX)(commands, pipeline, scratch, scratch_size);
    barrier(commands);
    return commands;
  }

  VkCommandBuffer dispatch_from_host(VkPipeline pipeline, uint32_t groups, const char* name = "filter") {
    VkDispatchGraphInfoAMDX info = seed(pipeline, name);
    info.payloads.hostAddress = &groups;
    const VkDispatchGraphCountInfoAMDX list{1, {.hostAddress = &info}, sizeof info};
    VkCommandBuffer commands = begin_with(pipeline);
    DEVICE_FUNCTION(vkCmdDispatchGraphAMDX)(commands, scratch, scratch_size, &list);
    return commands;
  }

  VkDispatchGraphCountInfoAMDX list_on_device(VkPipeline pipeline) {
    VkDispatchGraphInfoAMDX info = seed(pipeline);
    info.payloads.deviceAddress = on_device(kGroups);
    return {1, {.deviceAddress = on_device(info)}, sizeof info};
  }

  void expect_sum(VkCommandBuffer commands) {
    ASSERT_VK(finish(commands));
    EXPECT_EQ(result.read(), (Words{kOdd * kOdd, kOdd}));
  }

  std::string complaint() { return std::exchange(instance->said, {}).at(0).text; }

  Layout both;
  Buffer result{};
  VkDescriptorSet set{};
  VkDeviceAddress scratch = 0;
  VkDeviceSize scratch_size = 0;

 private:
  Stage stage_{};
};

TEST_F(Graph, RunsPayloadsOfTheHost) { expect_sum(dispatch_from_host(whole_graph(), kGroups)); }

TEST_F(Graph, RunsPayloadsOfTheDevice) {
  VkPipeline pipeline = whole_graph();
  const VkDispatchGraphCountInfoAMDX list = list_on_device(pipeline);
  VkCommandBuffer commands = begin_with(pipeline);
  DEVICE_FUNCTION(vkCmdDispatchGraphIndirectAMDX)(commands, scratch, scratch_size, &list);
  expect_sum(commands);
}

TEST_F(Graph, TakesTheCountFromTheDevice) {
  VkPipeline pipeline = whole_graph();
  const VkDeviceAddress list = on_device(list_on_device(pipeline));
  VkCommandBuffer commands = begin_with(pipeline);
  DEVICE_FUNCTION(vkCmdDispatchGraphIndirectCountAMDX)(commands, scratch, scratch_size, list);
  expect_sum(commands);
}

TEST_F(Graph, LinksALibraryAndRenamesANode) {
  const VkPipelineShaderStageNodeCreateInfoAMDX renamed{VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_NODE_CREATE_INFO_AMDX,
                                                        nullptr, "start", 0};
  VkPipeline library = graph({node("sum"), node("total")}, {}, VK_PIPELINE_CREATE_LIBRARY_BIT_KHR);
  expect_sum(dispatch_from_host(graph({node("filter", &renamed)}, {library}), kGroups, "start"));
}

TEST_F(Graph, NamesTheNodeThatIsMissing) {
  EXPECT_EQ(graph({node("filter"), node("sum")}), VK_NULL_HANDLE);
  EXPECT_NE(complaint().find("'total'"), std::string::npos);
}

TEST_F(Graph, AGridPastItsLimitLosesTheDevice) {
  EXPECT_EQ(finish(dispatch_from_host(whole_graph(), 131073)), VK_ERROR_DEVICE_LOST);
  EXPECT_NE(complaint().find("'filter'"), std::string::npos);
}

}  // namespace
}  // namespace spinir::test
