#pragma once

#include <string>
#include <string_view>

#include "spinir/nir/shader.h"

namespace spinir::test {

/// Interprets a claim such as `wrap(13) == 5` and says what is wrong with it, or nothing if it holds.
/// Vectors are written out component by component, in brackets or not. Floats must match bit for bit.
std::string eval_fault(const nir::Shader& shader, std::string_view claim);

}  // namespace spinir::test
