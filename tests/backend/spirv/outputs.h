#pragma once

#include <optional>
#include <string>

#include "spinir/nir/shader.h"

namespace spinir::test {

/// Feeds two shaders the same made-up inputs, uniforms and texels, folds them, and says which outputs differ by more
/// than rounding. Gives nothing if no output folds to a number in both.
std::optional<std::string> output_changes(const nir::Shader& a, const nir::Shader& b);

}  // namespace spinir::test
