#pragma once

#include "drivers/layer/device.h"
#include "spinir/util/arena.h"

namespace spinir::layer {

/// Copies the create infos of one call, with recompiled shaders in them. It owns the copies and their modules, which
/// Vulkan lets go as soon as the call has returned.
class Substitution {
 public:
  explicit Substitution(Device& device) : device_(device) {}
  ~Substitution();

  template <class Info>
  const Info* of(const Info* infos, uint32_t count) {
    const std::span<Info> copies = arena_.copy(std::span(infos, count));
    for (Info& info : copies) replace(info);
    return copies.data();
  }

  /// Whether every shader so far was recompiled.
  bool is_complete() const { return is_complete_; }

 private:
  void replace(VkPipelineShaderStageCreateInfo& stage);
  void replace(VkComputePipelineCreateInfo& info);
  void replace(VkGraphicsPipelineCreateInfo& info);
  void replace(VkRayTracingPipelineCreateInfoKHR& info);
  void replace(VkRayTracingPipelineCreateInfoNV& info);
  void replace(VkShaderCreateInfoEXT& info);

  void replace_module(VkPipelineShaderStageCreateInfo& stage);
  void replace_chained(VkPipelineShaderStageCreateInfo& stage);
  std::span<const uint32_t> recompile(const Source& source);
  void refuse(const std::string& reason);

  Device& device_;
  Arena arena_{std::pmr::new_delete_resource()};
  std::vector<VkShaderModule> modules_;
  bool is_complete_ = true;
};

}  // namespace spinir::layer
