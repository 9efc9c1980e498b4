#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace spinir::test {

/// A compute shader for Vulkan 1.3, with the lines of a file called `test.comp`. The source has no `#version`, and its
/// first line is line 1. Throws std::runtime_error with the compiler's messages.
std::vector<uint32_t> compile_glsl(const std::string& source);

}  // namespace spinir::test
