#pragma once

#include "drivers/vulkan/pipeline.h"

namespace spinir::icd {

/// A stage as a node, with the name and the index that it is given.
pipe::graph::NodeSource node_of(nir::ShaderPtr shader, const VkPipelineShaderStageCreateInfo& stage,
                                const pipe::ShaderOptions& options);

/// Throws unless the pipeline is a whole execution graph.
const pipe::graph::Graph& graph_of(const Pipeline& pipeline);

}  // namespace spinir::icd
