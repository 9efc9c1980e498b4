#pragma once

#include <span>

#include "cases.h"
#include "spinir/nir/shader.h"

namespace spinir::test {

/// Translates words with the options that a case states, and adds each warning to `warnings` as a line.
nir::ShaderPtr translate(const Case& source, std::span<const uint32_t> words, std::string& warnings);

}  // namespace spinir::test
