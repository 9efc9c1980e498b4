#pragma once

#include "backend/spirv/target.h"
#include "pipe/vulkan/api.h"

namespace spinir::pipe::vulkan {

/// Exactly the SPIR-V that a device takes when it is created so. `instance_version` is the application's apiVersion.
backend::spirv::Target target_of(const InstanceFunctions& vk, uint32_t instance_version, VkPhysicalDevice physical,
                                 const VkDeviceCreateInfo& info);

}  // namespace spinir::pipe::vulkan
