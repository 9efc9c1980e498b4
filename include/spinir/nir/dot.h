#pragma once

#include <string>

#include "spinir/nir/shader.h"

namespace spinir::nir {

/// The control flow as a Graphviz graph: a cluster for each function, and a node for each block, with its instructions
/// as print() spells them.
std::string print_dot(const Shader& shader);

}  // namespace spinir::nir
