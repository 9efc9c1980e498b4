#include "pipe/vulkan/context.h"

#include "pipe/vulkan/target.h"
#include "spinir/util/error.h"

namespace spinir::pipe::vulkan {

Context::Context(std::shared_ptr<const Adapter> physical)
    : adapter(std::move(physical)),
      handle(create_device()),
      vk{[this](const char* name) { return adapter->instance->vk.vkGetDeviceProcAddr(handle, name); }} {
  vk.vkGetDeviceQueue(handle, adapter->queue_family, 0, &queue_);
}

VkDevice Context::create_device() {
  const float priority = 1;
  const VkDeviceQueueCreateInfo queue{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                      .queueFamilyIndex = adapter->queue_family,
                                      .queueCount = 1,
                                      .pQueuePriorities = &priority};
  const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                .pNext = &adapter->features,
                                .queueCreateInfoCount = 1,
                                .pQueueCreateInfos = &queue,
                                .enabledExtensionCount = static_cast<uint32_t>(adapter->extensions.size()),
                                .ppEnabledExtensionNames = adapter->extensions.data()};
  const InstanceFunctions& instance = adapter->instance->vk;
  target = target_of(instance, Instance::kVersion, adapter->handle, info);
  VkDevice device = VK_NULL_HANDLE;
  check(instance.vkCreateDevice(adapter->handle, &info, nullptr, &device),
        concat("open ", adapter->properties.properties.deviceName));
  return device;
}

Owned<VkDeviceMemory> Context::allocate(const VkMemoryRequirements& requirements, VkMemoryPropertyFlags needed,
                                        VkMemoryPropertyFlags preferred) const {
  const VkMemoryAllocateFlagsInfo addressable{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                              .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  for (const VkMemoryPropertyFlags flags : {needed | preferred, needed}) {
    for (uint32_t type = 0; type < adapter->memory.memoryTypeCount; ++type) {
      if ((requirements.memoryTypeBits >> type & 1) == 0) continue;
      if ((adapter->memory.memoryTypes[type].propertyFlags & flags) != flags) continue;
      return create(vk.vkAllocateMemory, vk.vkFreeMemory,
                    {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                     .pNext = adapter->features12.bufferDeviceAddress ? &addressable : nullptr,
                     .allocationSize = requirements.size,
                     .memoryTypeIndex = type},
                    concat("allocate ", requirements.size, " bytes"));
    }
  }
  fail(ErrorCode::unsupported, "the device has no memory of the kind that is needed");
}

void Context::run(VkCommandBuffer commands) const {
  const Owned<VkFence> owned =
      create(vk.vkCreateFence, vk.vkDestroyFence, {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO}, "create a fence");
  VkFence fence = owned.get();
  const VkSubmitInfo info{
      .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
  {
    const std::lock_guard lock(queue_mutex_);
    check(vk.vkQueueSubmit(queue_, 1, &info, fence), "submit commands");
  }
  check(vk.vkWaitForFences(handle, 1, &fence, VK_TRUE, UINT64_MAX), "finish the commands");
}

}  // namespace spinir::pipe::vulkan
