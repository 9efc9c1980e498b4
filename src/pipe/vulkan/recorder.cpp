#include "pipe/vulkan/recorder.h"

#include <utility>

namespace spinir::pipe::vulkan {

void Recorder::barrier(VkPipelineStageFlags stages, VkAccessFlags accesses) {
  const VkMemoryBarrier memory{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_MEMORY_WRITE_BIT, accesses};
  context.vk.vkCmdPipelineBarrier(commands_, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, stages, 0, 1, &memory, 0, nullptr, 0,
                                  nullptr);
}

VkCommandBuffer Recorder::next() {
  const DeviceFunctions& vk = context.vk;
  if (!commands_) {
    VkCommandPool pool = keep(context.create(vk.vkCreateCommandPool, vk.vkDestroyCommandPool,
                                             {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                              .flags = VK_COMMAND_POOL_CREATE_TRANSIENT_BIT,
                                              .queueFamilyIndex = context.adapter->queue_family},
                                             "create a command pool"));
    const VkCommandBufferAllocateInfo one{
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = pool, .commandBufferCount = 1};
    VkCommandBuffer commands = VK_NULL_HANDLE;
    check(vk.vkAllocateCommandBuffers(context.handle, &one, &commands), "allocate a command buffer");
    const VkCommandBufferBeginInfo once{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                        .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    check(vk.vkBeginCommandBuffer(commands, &once), "record commands");
    commands_ = commands;
  }
  barrier(VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT);
  return commands_;
}

void Recorder::flush() {
  if (!commands_) return;
  barrier(VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT | VK_ACCESS_HOST_WRITE_BIT);
  VkCommandBuffer commands = std::exchange(commands_, VK_NULL_HANDLE);
  check(context.vk.vkEndCommandBuffer(commands), "record commands");
  context.run(commands);
  while (!kept_.empty()) kept_.pop_back();
}

}  // namespace spinir::pipe::vulkan
