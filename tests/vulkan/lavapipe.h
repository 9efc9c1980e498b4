#pragma once

#include "pipe/vulkan/instance.h"

namespace spinir::test {

/// The exit status of a program that finds no lavapipe.
constexpr int kNoLavapipe = 77;

/// One with Vulkan 1.4, or null.
inline std::shared_ptr<const pipe::vulkan::Adapter> find_lavapipe() {
  for (const auto& adapter : pipe::vulkan::Adapter::list()) {
    const VkPhysicalDeviceProperties& properties = adapter->properties.properties;
    if (properties.vendorID == VK_VENDOR_ID_MESA && properties.apiVersion >= VK_API_VERSION_1_4) return adapter;
  }
  return nullptr;
}

}  // namespace spinir::test
