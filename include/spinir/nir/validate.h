#pragma once

#include "spinir/nir/shader.h"

namespace spinir::nir {

/// Checks every invariant that the headers and the op table state, which is all that a pass may assume.
/// Throws an Error with ErrorCode::invalid that names the function, the instruction and the rule.
void validate(Shader& shader);

}  // namespace spinir::nir
