#pragma once

#include "drivers/vulkan/device.h"

namespace spinir::icd {

/// It is signalled once its timeline reaches a goal, and a reset moves the goal on.
struct Fence : Object {
  explicit Fence(const VkFenceCreateInfo& info) : goal((info.flags & VK_FENCE_CREATE_SIGNALED_BIT) != 0 ? 0 : 1) {}

  pipe::TimePoint point() const { return {timeline, goal}; }

  const std::shared_ptr<pipe::Timeline> timeline = std::make_shared<pipe::Timeline>();
  uint64_t goal;
};

/// A binary one counts its signals, and a wait is for the last that was submitted.
struct Semaphore : Object {
  explicit Semaphore(const VkSemaphoreTypeCreateInfo* type);

  pipe::TimePoint to_signal(uint64_t value) { return {timeline, is_binary ? ++signals : value}; }
  pipe::TimePoint to_wait_for(uint64_t value) const { return {timeline, is_binary ? signals.load() : value}; }

  const bool is_binary;
  const std::shared_ptr<pipe::Timeline> timeline;
  std::atomic<uint64_t> signals = 0;
};

/// Waits for what a queue or another thread will make true, where no single timeline tells. It returns VK_TIMEOUT after
/// `timeout` nanoseconds, and gives up when the device is lost.
VkResult poll(Device& device, uint64_t timeout, const std::function<bool()>& is_done);

struct Event : Object {
  const std::shared_ptr<std::atomic<bool>> is_set = std::make_shared<std::atomic<bool>>();
};

}  // namespace spinir::icd
