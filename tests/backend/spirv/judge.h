#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "spinir/nir/shader.h"

namespace spinir::test {

/// What spirv-val has against `output`, under the strictest rules of Vulkan that `original` passes, if there
/// is one. Empty if nothing.
std::string objections(std::span<const uint32_t> output, std::span<const uint32_t> original = {});

/// How the reflection of `output`'s only entry point differs from that of `original`'s. Empty if it only lacks
/// resources, system values and specialisation constants that `original` does not use once it is optimised.
std::string interface_changes(const nir::Shader& output, const nir::Shader& original);

}  // namespace spinir::test
