#pragma once

#include "spinir/nir/shader.h"

namespace spinir::nir {

/// A function that is in a cycle of calls or is called from one; null if there is no cycle.
const Function* find_recursion(const Shader& shader, Arena& scratch);

}  // namespace spinir::nir
