// Stands in for the Vulkan loader, with devices that describe themselves and cannot be opened.

#include <cstring>
#include <string_view>

#include "pipe/vulkan/api.h"

namespace {

struct Mock {
  const char* name;
  VkPhysicalDeviceType type;
  uint32_t vendor_id;
  const char* extension;
};

constexpr Mock kDevices[] = {
    {"software", VK_PHYSICAL_DEVICE_TYPE_CPU, 0x10005, "VK_EXT_other"},
    {"integrated", VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU, 0x8086, VK_EXT_PHYSICAL_DEVICE_DRM_EXTENSION_NAME},
    {"discrete", VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU, 0x1002, VK_EXT_PCI_BUS_INFO_EXTENSION_NAME},
};

const Mock& mock(VkPhysicalDevice device) { return *reinterpret_cast<const Mock*>(device); }

VkResult list_devices(VkInstance /*instance*/, uint32_t* count, const Mock** devices) {
  *count = std::size(kDevices);
  for (uint32_t i = 0; devices && i < *count; ++i) devices[i] = &kDevices[i];
  return VK_SUCCESS;
}

VkResult list_extensions(VkPhysicalDevice device, const char* /*layer*/, uint32_t* count, VkExtensionProperties* list) {
  *count = 1;
  if (list) std::strcpy(list->extensionName, mock(device).extension);
  return VK_SUCCESS;
}

void list_families(VkPhysicalDevice /*device*/, uint32_t* count, VkQueueFamilyProperties* families) {
  *count = 1;
  if (families) families->queueFlags = VK_QUEUE_COMPUTE_BIT;
}

void describe(VkPhysicalDevice device, VkPhysicalDeviceProperties* properties) {
  *properties = {VK_API_VERSION_1_2, 0, mock(device).vendor_id, 0x73bf, mock(device).type};
  std::strcpy(properties->deviceName, mock(device).name);
}

void describe_more(VkPhysicalDevice device, VkPhysicalDeviceProperties2* properties) {
  using spinir::pipe::vulkan::find_in_chain;
  using Pci = VkPhysicalDevicePCIBusInfoPropertiesEXT;
  using Drm = VkPhysicalDeviceDrmPropertiesEXT;
  describe(device, &properties->properties);
  if (const Pci* pci = find_in_chain<Pci>(properties, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PCI_BUS_INFO_PROPERTIES_EXT))
    const_cast<Pci*>(pci)->pciBus = 0xa;
  if (const Drm* drm = find_in_chain<Drm>(properties, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRM_PROPERTIES_EXT))
    *const_cast<Drm*>(drm) = {drm->sType, drm->pNext, VK_FALSE, VK_TRUE, 0, 0, 226, 129};
}

VkResult succeed() { return VK_SUCCESS; }
VkResult refuse() { return VK_ERROR_INITIALIZATION_FAILED; }

template <class Function>
PFN_vkVoidFunction erased(Function* function) {
  return reinterpret_cast<PFN_vkVoidFunction>(function);
}

}  // namespace

extern "C" [[gnu::visibility("default")]] PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance /*instance*/,
                                                                                   const char* text) {
  const std::string_view name = text;
  if (name == "vkEnumeratePhysicalDevices") return erased(list_devices);
  if (name == "vkEnumerateDeviceExtensionProperties") return erased(list_extensions);
  if (name == "vkGetPhysicalDeviceQueueFamilyProperties") return erased(list_families);
  if (name == "vkGetPhysicalDeviceProperties") return erased(describe);
  if (name == "vkGetPhysicalDeviceProperties2") return erased(describe_more);
  return erased(name == "vkCreateDevice" ? refuse : succeed);
}
