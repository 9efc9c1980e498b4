// VK_AMDX_shader_enqueue: making execution graphs.
#include "drivers/vulkan/graph_pipeline.h"

#include "drivers/vulkan/descriptor_layout.h"
#include "pipe/clock.h"
#include "spinir/nir/clone.h"

namespace spinir::icd {
namespace {

using pipe::graph::NodeSource;

/// What an application is told that it could add to the least scratch memory. Even more is used if it is given.
constexpr uint64_t kUsefulScratch = uint64_t{256} << 20;

struct GraphPipeline : Pipeline {
  std::optional<pipe::graph::Graph> graph;  ///< A library has none.
};

void copy_nodes(const std::vector<NodeSource>& from, std::vector<NodeSource>& to) {
  for (const NodeSource& node : from) to.push_back({nir::clone(*node.shader), node.name, node.index, node.options});
}

VkResult create_graph_pipeline(Device& device, PipelineCache* cache, const VkExecutionGraphPipelineCreateInfoAMDX& info,
                               VkPipeline& handle) {
  const uint64_t start = pipe::host_time();
  const bool may_compile = (flags_of(info) & VK_PIPELINE_CREATE_2_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT) == 0;
  auto pipeline = std::make_unique<GraphPipeline>();
  bool all_cached = true;
  for (const VkPipelineShaderStageCreateInfo& stage : std::span(info.pStages, info.stageCount)) {
    if (stage.stage != VK_SHADER_STAGE_COMPUTE_BIT) fail(ErrorCode::unsupported, "only compute shaders can be nodes");
    auto [shader, is_cached] = translate_stage(device, stage, cache, may_compile);
    if (!shader) return VK_PIPELINE_COMPILE_REQUIRED;
    all_cached &= is_cached;
    pipeline->nodes.push_back(node_of(std::move(shader), stage, options_of(device, stage, info.pNext)));
  }
  if (const VkPipelineLibraryCreateInfoKHR* libraries = info.pLibraryInfo) {
    for (VkPipeline library : std::span(libraries->pLibraries, libraries->libraryCount)) {
      require(!object_of(library)->shader || !object_of(library)->nodes.empty(),
              "a compute pipeline needs VK_PIPELINE_CREATE_2_EXECUTION_GRAPH_BIT_AMDX to be part of a graph");
      copy_nodes(object_of(library)->nodes, pipeline->nodes);
    }
  }
  if ((flags_of(info) & VK_PIPELINE_CREATE_2_LIBRARY_BIT_KHR) == 0) {
    for (const NodeSource& node : pipeline->nodes) pipeline->use_slots_of(*node.shader);
    pipeline->push_constants_size = object_of(info.layout)->push_constants_size;
    std::vector<NodeSource> nodes;
    copy_nodes(pipeline->nodes, nodes);
    // Each dispatch has a shader of its own. This one tells command buffers whether the pipeline still exists.
    pipeline->shader = pipeline->graph.emplace(device.pipe, std::move(nodes)).bind({});
  }
  give_feedback(info.pNext, all_cached, start);
  handle = handle_of<VkPipeline>(*pipeline.release());
  return VK_SUCCESS;
}

}  // namespace

NodeSource node_of(nir::ShaderPtr shader, const VkPipelineShaderStageCreateInfo& stage,
                   const pipe::ShaderOptions& options) {
  NodeSource node{.shader = std::move(shader), .options = options};
  const auto* given = find_in_chain<VkPipelineShaderStageNodeCreateInfoAMDX>(
      stage.pNext, VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_NODE_CREATE_INFO_AMDX);
  if (given && given->pName) node.name = given->pName;
  if (given && given->index != VK_SHADER_INDEX_UNUSED_AMDX) node.index = given->index;
  return node;
}

const pipe::graph::Graph& graph_of(const Pipeline& pipeline) {
  const auto* found = dynamic_cast<const GraphPipeline*>(&pipeline);
  if (!found || !found->graph) fail(ErrorCode::invalid, "the pipeline is no execution graph, or only a library");
  return *found->graph;
}

VkResult create_execution_graph_pipelines_amdx(Device& device, PipelineCache* cache,
                                               std::span<const VkExecutionGraphPipelineCreateInfoAMDX> infos,
                                               VkPipeline* pipelines) {
  return create_pipelines("vkCreateExecutionGraphPipelinesAMDX", create_graph_pipeline, device, cache, infos,
                          pipelines);
}

VkResult get_execution_graph_pipeline_scratch_size_amdx(Device&, Pipeline& pipeline,
                                                        VkExecutionGraphPipelineScratchSizeAMDX& size) {
  size.minSize = graph_of(pipeline).min_scratch();
  size.maxSize = size.minSize + kUsefulScratch;
  size.sizeGranularity = pipe::graph::kScratchAlignment;
  return VK_SUCCESS;
}

VkResult get_execution_graph_pipeline_node_index_amdx(Device&, Pipeline& pipeline,
                                                      const VkPipelineShaderStageNodeCreateInfoAMDX& node,
                                                      uint32_t& index) {
  require(node.pName != nullptr, "the node has no name");
  const std::optional<uint32_t> found = graph_of(pipeline).find(node.pName, node.index);
  if (!found) fail(ErrorCode::not_found, "the graph has no node '", node.pName, "'[", node.index, "]");
  index = *found;
  return VK_SUCCESS;
}

}  // namespace spinir::icd
