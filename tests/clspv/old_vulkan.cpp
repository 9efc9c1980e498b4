// Stands in front of the Vulkan loader at $REAL_VULKAN. It holds every device to Vulkan 1.2 without
// VK_KHR_shader_non_semantic_info, and saves each module that reaches vkCreateShaderModule in the working directory.

#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

#include "pipe/vulkan/api.h"

namespace {

PFN_vkGetPhysicalDeviceProperties next_describe;
PFN_vkGetPhysicalDeviceProperties2 next_describe_more;
PFN_vkEnumerateDeviceExtensionProperties next_list_extensions;
PFN_vkGetDeviceProcAddr next_find;
PFN_vkCreateShaderModule next_create_module;

void describe(VkPhysicalDevice device, VkPhysicalDeviceProperties* properties) {
  next_describe(device, properties);
  properties->apiVersion = VK_API_VERSION_1_2;
}

void describe_more(VkPhysicalDevice device, VkPhysicalDeviceProperties2* properties) {
  next_describe_more(device, properties);
  properties->properties.apiVersion = VK_API_VERSION_1_2;
}

VkResult list_extensions(VkPhysicalDevice device, const char* layer, uint32_t* count, VkExtensionProperties* list) {
  uint32_t total = 0;
  next_list_extensions(device, layer, &total, nullptr);
  std::vector<VkExtensionProperties> all(total);
  next_list_extensions(device, layer, &total, all.data());
  std::erase_if(all, [](const VkExtensionProperties& one) {
    return std::string_view(one.extensionName) == VK_KHR_SHADER_NON_SEMANTIC_INFO_EXTENSION_NAME;
  });
  *count = list ? std::min<size_t>(*count, all.size()) : all.size();
  if (list) std::copy_n(all.begin(), *count, list);
  return VK_SUCCESS;
}

VkResult create_module(VkDevice device, const VkShaderModuleCreateInfo* info, const VkAllocationCallbacks* callbacks,
                       VkShaderModule* module) {
  static std::atomic<unsigned> count;
  std::FILE* file = std::fopen(("created-" + std::to_string(count++) + ".spv").c_str(), "wb");
  if (!file) return VK_ERROR_UNKNOWN;
  std::fwrite(info->pCode, 1, info->codeSize, file);
  std::fclose(file);
  return next_create_module(device, info, callbacks, module);
}

template <class Function>
PFN_vkVoidFunction replace(PFN_vkVoidFunction real, Function& next, Function own) {
  next = reinterpret_cast<Function>(real);
  return reinterpret_cast<PFN_vkVoidFunction>(own);
}

PFN_vkVoidFunction find(VkDevice device, const char* name) {
  const PFN_vkVoidFunction real = next_find(device, name);
  return std::string_view(name) == "vkCreateShaderModule" ? replace(real, next_create_module, create_module) : real;
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance instance,
                                                                                   const char* function) {
  static void* const kLoader = dlopen(std::getenv("REAL_VULKAN"), RTLD_NOW | RTLD_LOCAL);
  const PFN_vkVoidFunction real =
      reinterpret_cast<PFN_vkGetInstanceProcAddr>(dlsym(kLoader, "vkGetInstanceProcAddr"))(instance, function);
  const std::string_view name = function;
  if (name == "vkGetPhysicalDeviceProperties") return replace(real, next_describe, describe);
  if (name == "vkGetPhysicalDeviceProperties2") return replace(real, next_describe_more, describe_more);
  if (name == "vkEnumerateDeviceExtensionProperties") return replace(real, next_list_extensions, list_extensions);
  return name == "vkGetDeviceProcAddr" ? replace(real, next_find, find) : real;
}
