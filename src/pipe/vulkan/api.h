#pragma once

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include <functional>

/// Vulkan's functions, found at run time. One that the driver lacks is null.
namespace spinir::pipe::vulkan {

using FindFunction = std::function<PFN_vkVoidFunction(const char* name)>;

// NOLINTBEGIN(readability-identifier-naming)
#define SPINIR_FIND(name) PFN_##name name = reinterpret_cast<PFN_##name>(find(#name))

struct InstanceFunctions {
  FindFunction find;
  SPINIR_FIND(vkCreateDevice);
  SPINIR_FIND(vkDestroyInstance);
  SPINIR_FIND(vkEnumerateDeviceExtensionProperties);
  SPINIR_FIND(vkEnumeratePhysicalDevices);
  SPINIR_FIND(vkGetDeviceProcAddr);
  SPINIR_FIND(vkGetPhysicalDeviceFeatures2);
  SPINIR_FIND(vkGetPhysicalDeviceFormatProperties);
  SPINIR_FIND(vkGetPhysicalDeviceImageFormatProperties);
  SPINIR_FIND(vkGetPhysicalDeviceMemoryProperties);
  SPINIR_FIND(vkGetPhysicalDeviceProperties);
  SPINIR_FIND(vkGetPhysicalDeviceProperties2);
  SPINIR_FIND(vkGetPhysicalDeviceQueueFamilyProperties);
};

struct DeviceFunctions {
  FindFunction find;
  SPINIR_FIND(vkAllocateCommandBuffers);
  SPINIR_FIND(vkAllocateDescriptorSets);
  SPINIR_FIND(vkAllocateMemory);
  SPINIR_FIND(vkBeginCommandBuffer);
  SPINIR_FIND(vkBindBufferMemory);
  SPINIR_FIND(vkBindImageMemory);
  SPINIR_FIND(vkCmdBindDescriptorSets);
  SPINIR_FIND(vkCmdBindPipeline);
  SPINIR_FIND(vkCmdCopyBuffer);
  SPINIR_FIND(vkCmdCopyBufferToImage);
  SPINIR_FIND(vkCmdCopyImageToBuffer);
  SPINIR_FIND(vkCmdDispatchBase);
  SPINIR_FIND(vkCmdDispatchIndirect);
  SPINIR_FIND(vkCmdFillBuffer);
  SPINIR_FIND(vkCmdPipelineBarrier);
  SPINIR_FIND(vkCmdPushConstants);
  SPINIR_FIND(vkCmdResetQueryPool);
  SPINIR_FIND(vkCmdWriteTimestamp);
  SPINIR_FIND(vkCreateBuffer);
  SPINIR_FIND(vkCreateBufferView);
  SPINIR_FIND(vkCreateCommandPool);
  SPINIR_FIND(vkCreateComputePipelines);
  SPINIR_FIND(vkCreateDescriptorPool);
  SPINIR_FIND(vkCreateDescriptorSetLayout);
  SPINIR_FIND(vkCreateFence);
  SPINIR_FIND(vkCreateGraphicsPipelines);
  SPINIR_FIND(vkCreateImage);
  SPINIR_FIND(vkCreateImageView);
  SPINIR_FIND(vkCreatePipelineLayout);
  SPINIR_FIND(vkCreateQueryPool);
  SPINIR_FIND(vkCreateRayTracingPipelinesKHR);
  SPINIR_FIND(vkCreateRayTracingPipelinesNV);
  SPINIR_FIND(vkCreateSampler);
  SPINIR_FIND(vkCreateShaderModule);
  SPINIR_FIND(vkCreateShadersEXT);
  SPINIR_FIND(vkDestroyBuffer);
  SPINIR_FIND(vkDestroyBufferView);
  SPINIR_FIND(vkDestroyCommandPool);
  SPINIR_FIND(vkDestroyDescriptorPool);
  SPINIR_FIND(vkDestroyDescriptorSetLayout);
  SPINIR_FIND(vkDestroyDevice);
  SPINIR_FIND(vkDestroyFence);
  SPINIR_FIND(vkDestroyImage);
  SPINIR_FIND(vkDestroyImageView);
  SPINIR_FIND(vkDestroyPipeline);
  SPINIR_FIND(vkDestroyPipelineLayout);
  SPINIR_FIND(vkDestroyQueryPool);
  SPINIR_FIND(vkDestroySampler);
  SPINIR_FIND(vkDestroyShaderModule);
  SPINIR_FIND(vkEndCommandBuffer);
  SPINIR_FIND(vkFreeMemory);
  SPINIR_FIND(vkGetBufferDeviceAddress);
  SPINIR_FIND(vkGetBufferMemoryRequirements);
  SPINIR_FIND(vkGetDeviceQueue);
  SPINIR_FIND(vkGetImageMemoryRequirements);
  SPINIR_FIND(vkGetQueryPoolResults);
  SPINIR_FIND(vkMapMemory);
  SPINIR_FIND(vkQueueSubmit);
  SPINIR_FIND(vkUpdateDescriptorSets);
  SPINIR_FIND(vkWaitForFences);
};

#undef SPINIR_FIND
// NOLINTEND(readability-identifier-naming)

/// The first structure of a type in a chain, or null.
template <class T>
const T* find_in_chain(const void* chain, VkStructureType type) {
  const auto* link = static_cast<const VkBaseInStructure*>(chain);
  while (link && link->sType != type) link = link->pNext;
  return reinterpret_cast<const T*>(link);
}

}  // namespace spinir::pipe::vulkan
