#pragma once

#include <string>
#include <vector>

#include "nir/graph/graph.h"
#include "spirv/module.h"

namespace spinir::tools {

/// What an application would say when it makes a pipeline: the arguments ENTRY=NAME and ENTRY=INDEX.
struct NodeNames {
  std::vector<std::string> names;
  std::vector<std::string> indices;
};

bool declares_nodes(const spv::Module& module);

/// The graph of all the shader's entry points. It points into both arguments, and may break the rules.
nir::graph::Graph make_graph(const nir::Shader& shader, const NodeNames& renaming);

}  // namespace spinir::tools
