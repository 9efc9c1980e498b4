#pragma once

#include <cstdint>
#include <vector>

#include "backend/backend.h"
#include "backend/spirv/kernels/kernels.h"
#include "backend/spirv/target.h"

/// Writes NIR as a SPIR-V module for Vulkan.
namespace spinir::backend::spirv {

struct Options : backend::Options {
  Target target{};
  /// Whether the names and the source lines that the shader has are written.
  bool debug_info = false;
  KernelTarget kernel_target{};
};

/// What generate() would throw. It looks only at what the entry point reaches once the overrides are in place.
Refusal can_generate(const nir::Shader& shader, const Options& options);

/// Equal input gives equal words. With neither a name nor a stage in the options, every entry point is written.
/// Kernels become compute shaders with clspv's reflection, are always optimised, and keep no constant of their own
/// open.
std::vector<uint32_t> generate(const nir::Shader& shader, const Options& options);

/// The same without copying the shader, for a caller that has no more use for it.
std::vector<uint32_t> generate(nir::ShaderPtr shader, const Options& options);

}  // namespace spinir::backend::spirv
