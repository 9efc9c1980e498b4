#include "pipe/vulkan/recorder.h"

#include "pipe/clock.h"
#include "spinir/nir/shape.h"

#include <utility>

namespace spinir::pipe::vulkan {

void Recorder::barrier(VkPipelineStageFlags stages, VkAccessFlags accesses) {
  const VkMemoryBarrier memory{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_MEMORY_WRITE_BIT, accesses};
  context.vk.vkCmdPipelineBarrier(commands_, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, stages, 0, 1, &memory, 0, nullptr, 0,
                                  nullptr);
}

VkCommandBuffer Recorder::begin() {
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
  return commands_;
}

VkCommandBuffer Recorder::next() {
  begin();
  barrier(VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT);
  return commands_;
}

void Recorder::stamp(std::shared_ptr<uint64_t> dest) {
  constexpr uint32_t kQueriesInPool = 16;
  const DeviceFunctions& vk = context.vk;
  const uint32_t query = stamps_.size() % kQueriesInPool;
  VkQueryPool pool = query != 0 ? stamps_.back().pool
                                : keep(context.create(vk.vkCreateQueryPool, vk.vkDestroyQueryPool,
                                                      {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                                       .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                                       .queryCount = kQueriesInPool},
                                                      "create a query pool"));
  if (query == 0) vk.vkCmdResetQueryPool(begin(), pool, 0, kQueriesInPool);
  vk.vkCmdWriteTimestamp(commands_, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool, query);
  stamps_.push_back({pool, query, std::move(dest)});
}

// The last stamp ends the command buffer, which the host has just seen done. The others are counted back from it.
void Recorder::read_stamps(std::span<const Stamp> stamps) const {
  const uint64_t now = host_time();
  const auto ticks_of = [&](const Stamp& stamp) {
    uint64_t ticks = 0;
    check(context.vk.vkGetQueryPoolResults(context.handle, stamp.pool, stamp.query, 1, sizeof ticks, &ticks,
                                           sizeof ticks, VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
          "read a timestamp");
    return ticks;
  };
  const uint64_t end = ticks_of(stamps.back());
  for (const Stamp& stamp : stamps.first(stamps.size() - 1)) {
    const auto ticks = static_cast<double>((end - ticks_of(stamp)) & nir::bit_mask(context.adapter->timestamp_bits));
    *stamp.dest = now - static_cast<uint64_t>(ticks * context.adapter->limits().timestampPeriod);
  }
}

void record(Recorder& recorder, const Timestamp& command) {
  if (recorder.context.adapter->timestamp_bits != 0) return recorder.stamp(command.dest);
  recorder.flush();
  *command.dest = host_time();
}

void Recorder::flush() {
  if (!commands_) return;
  if (!stamps_.empty()) stamp(nullptr);
  const std::vector<Stamp> stamps = std::exchange(stamps_, {});
  barrier(VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT | VK_ACCESS_HOST_WRITE_BIT);
  VkCommandBuffer commands = std::exchange(commands_, VK_NULL_HANDLE);
  check(context.vk.vkEndCommandBuffer(commands), "record commands");
  context.run(commands);
  if (!stamps.empty()) read_stamps(stamps);
  while (!kept_.empty()) kept_.pop_back();
}

}  // namespace spinir::pipe::vulkan
