#pragma once

#include "drivers/vulkan/device.h"
#include "drivers/vulkan/dispatch.h"
#include "pipe/graph/graph.h"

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
  std::vector<pipe::graph::NodeSource> nodes;  ///< What it gives to an execution graph that takes it as a library.
};

struct Translation {
  nir::ShaderPtr shader;  ///< Null if the cache missed and compiling was forbidden.
  bool is_cached = false;
};

/// A stage's entry point as NIR. The cache may be null.
Translation translate_stage(Device& device, const VkPipelineShaderStageCreateInfo& stage, PipelineCache* cache,
                            bool may_compile);
/// The checks, robustness and subgroup size of a stage. `chain` is that of its pipeline.
pipe::ShaderOptions options_of(const Device& device, const VkPipelineShaderStageCreateInfo& stage, const void* chain);

/// Answers VK_EXT_pipeline_creation_feedback. `start` is a host time.
void give_feedback(const void* chain, bool is_cached, uint64_t start);

template <class Info>
VkPipelineCreateFlags2 flags_of(const Info& info) {
  const auto* wide = find_in_chain<VkPipelineCreateFlags2CreateInfo>(
      info.pNext, VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO);
  return wide ? wide->flags : info.flags;
}

/// A pipeline that fails leaves the others to be made, unless its flags say otherwise.
template <class Info, class Create>
VkResult create_pipelines(const char* command, const Create& create_one, Device& device, PipelineCache* cache,
                          std::span<const Info> infos, VkPipeline* pipelines) {
  std::fill_n(pipelines, infos.size(), VK_NULL_HANDLE);
  VkResult worst = VK_SUCCESS;
  for (const Info& info : infos) {
    VkResult result = VK_SUCCESS;
    try {
      result = create_one(device, cache, info, *pipelines++);
    } catch (...) {
      result = report_exception(command, device);
    }
    if (result == VK_SUCCESS) continue;
    if (worst >= VK_SUCCESS) worst = result;
    if ((flags_of(info) & VK_PIPELINE_CREATE_2_EARLY_RETURN_ON_FAILURE_BIT) != 0) break;
  }
  return worst;
}

}  // namespace spinir::icd
