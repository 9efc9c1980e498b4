#pragma once

#include "drivers/vulkan/device.h"
#include "vtn/vtn.h"

namespace spinir::icd {

/// A binding that a shader uses.
struct Slot {
  auto operator<=>(const Slot&) const = default;

  uint32_t set = 0;
  uint32_t binding = 0;
};

struct Pipeline : Object {
  /// Adds to `slots`.
  void use_slots_of(const nir::Shader& nir);

  std::shared_ptr<pipe::Shader> shader;
  Extent workgroup_size{1, 1, 1};
  std::vector<Slot> slots;  ///< In order.
  uint32_t push_constants_size = 0;
  const std::shared_ptr<std::atomic<bool>> has_warned = std::make_shared<std::atomic<bool>>();
};

struct Translation {
  nir::ShaderPtr shader;  ///< Null if the cache missed and compiling was forbidden.
  bool is_cached = false;
};

/// A stage's entry point as NIR. `options` has what the stage does not say, and is no part of the cache's key.
Translation translate_stage(Device& device, const VkPipelineShaderStageCreateInfo& stage, vtn::Options options = {},
                            PipelineCache* cache = nullptr, bool may_compile = true);

/// The checks, robustness and subgroup size of a stage. `chain` is that of its pipeline.
pipe::ShaderOptions options_of(const Device& device, const VkPipelineShaderStageCreateInfo& stage, const void* chain);

}  // namespace spinir::icd
