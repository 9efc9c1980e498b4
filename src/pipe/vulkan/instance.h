#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "pipe/vulkan/api.h"

namespace spinir::pipe::vulkan {

/// Throws an Error that names the action and the result, unless that is a success.
void check(VkResult result, std::string_view action);

struct Instance {
  /// What is newer comes through extensions.
  static constexpr uint32_t kVersion = VK_API_VERSION_1_3;

  /// Null if the system has no loader or no driver.
  static std::shared_ptr<const Instance> open();
  ~Instance() { vk.vkDestroyInstance(handle, nullptr); }

  VkInstance handle;
  InstanceFunctions vk;
};

/// A physical device, with all that spinir can use of it.
class Adapter {
 public:
  /// Those with Vulkan 1.2 and a queue that computes.
  static std::vector<std::shared_ptr<const Adapter>> list();

  Adapter(std::shared_ptr<const Instance> owner, VkPhysicalDevice physical, uint32_t family);
  Adapter(const Adapter&) = delete;

  const VkPhysicalDeviceLimits& limits() const { return properties.properties.limits; }

  std::shared_ptr<const Instance> instance;
  VkPhysicalDevice handle;
  uint32_t queue_family;
  uint32_t timestamp_bits = 0;  ///< Of that family. Zero if it has no timestamps.
  VkPhysicalDeviceMemoryProperties memory{};
  std::vector<const char*> extensions;  ///< Those to enable.

  // Two chains. A structure that the device does not know stays zero.
  VkPhysicalDeviceProperties2 properties{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2};
  VkPhysicalDeviceVulkan11Properties properties11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES};
  VkPhysicalDeviceVulkan12Properties properties12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES};
  VkPhysicalDeviceVulkan13Properties properties13{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_PROPERTIES};
  VkPhysicalDevicePCIBusInfoPropertiesEXT pci{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PCI_BUS_INFO_PROPERTIES_EXT};
  VkPhysicalDeviceDrmPropertiesEXT drm{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRM_PROPERTIES_EXT};
  bool has_pci_address = false;

  VkPhysicalDeviceFeatures2 features{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
  VkPhysicalDeviceVulkan11Features features11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES};
  VkPhysicalDeviceVulkan12Features features12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
  VkPhysicalDeviceVulkan13Features features13{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES};
  VkPhysicalDeviceRobustness2FeaturesEXT robustness{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ROBUSTNESS_2_FEATURES_EXT};

 private:
  void query_features();

  std::vector<std::vector<std::byte>> other_features_;
};

}  // namespace spinir::pipe::vulkan
