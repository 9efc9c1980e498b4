#include "drivers/vulkan/sync.h"

#include <thread>

#include "drivers/vulkan/command_buffer.h"
#include "pipe/clock.h"

namespace spinir::icd {

namespace {

using std::chrono::nanoseconds;

constexpr nanoseconds kPollInterval(20'000);
/// How long a wait may take to see that the device is lost, when what it waits for will never be submitted.
constexpr uint64_t kLongestWait = 100'000'000;

bool is_reached(const pipe::TimePoint& point) { return point.timeline->wait(point.value, nanoseconds(0)); }

VkResult wait_for_all(Device& device, std::span<const pipe::TimePoint> points, uint64_t timeout) {
  const uint64_t start = pipe::host_time();
  for (const pipe::TimePoint& point : points) {
    while (true) {
      const uint64_t left = timeout - std::min(timeout, pipe::host_time() - start);
      if (point.timeline->wait(point.value, nanoseconds(std::min(left, kLongestWait)))) break;
      if (left <= kLongestWait || device.is_lost()) return device.status(VK_TIMEOUT);
    }
  }
  return device.status();
}

VkResult wait_for(Device& device, std::span<const pipe::TimePoint> points, bool all, uint64_t timeout) {
  if (all || points.size() == 1) return wait_for_all(device, points, timeout);
  return device.status(poll(device, timeout, [&] { return std::ranges::any_of(points, is_reached); }));
}

void record_event(CommandBuffer& commands, const Event& event, bool value) {
  commands.record([is_set = event.is_set, value](Submission& submission) {
    submission.afterwards([is_set, value] { *is_set = value; });
  });
}

// A queue runs in order, so only an event that the host sets can still be missing.
void record_wait(CommandBuffer& commands, VkEvent event, VkPipelineStageFlags2 source_stages) {
  if ((source_stages & VK_PIPELINE_STAGE_2_HOST_BIT) == 0) return;
  commands.record([is_set = object_of(event)->is_set](Submission& submission) {
    submission.now(
        [is_set, &device = submission.device()] { poll(device, UINT64_MAX, [&] { return is_set->load(); }); });
  });
}

template <class Barrier>
VkPipelineStageFlags2 source_stages(const Barrier* barriers, uint32_t count) {
  VkPipelineStageFlags2 stages = 0;
  for (const Barrier& barrier : std::span(barriers, count)) stages |= barrier.srcStageMask;
  return stages;
}

}  // namespace

Semaphore::Semaphore(const VkSemaphoreTypeCreateInfo* type)
    : is_binary(!type || type->semaphoreType == VK_SEMAPHORE_TYPE_BINARY),
      timeline(std::make_shared<pipe::Timeline>(is_binary ? 0 : type->initialValue)) {}

VkResult poll(Device& device, uint64_t timeout, const std::function<bool()>& is_done) {
  const uint64_t start = pipe::host_time();
  while (!is_done()) {
    if (device.is_lost()) return VK_ERROR_DEVICE_LOST;
    if (pipe::host_time() - start >= timeout) return VK_TIMEOUT;
    std::this_thread::sleep_for(kPollInterval);
  }
  return VK_SUCCESS;
}

VkResult create_fence(Device&, const VkFenceCreateInfo& info, VkFence& fence) { return create(fence, info); }

VkResult reset_fences(Device&, std::span<const VkFence> fences) {
  for (VkFence fence : fences) ++object_of(fence)->goal;
  return VK_SUCCESS;
}

VkResult get_fence_status(Device& device, Fence& fence) {
  return device.status(is_reached(fence.point()) ? VK_SUCCESS : VK_NOT_READY);
}

VkResult wait_for_fences(Device& device, std::span<const VkFence> fences, VkBool32 all, uint64_t timeout) {
  std::vector<pipe::TimePoint> points;
  points.reserve(fences.size());
  for (VkFence fence : fences) points.push_back(object_of(fence)->point());
  return wait_for(device, points, all, timeout);
}

VkResult create_semaphore(Device&, const VkSemaphoreCreateInfo& info, VkSemaphore& semaphore) {
  return create(semaphore,
                find_in_chain<VkSemaphoreTypeCreateInfo>(info.pNext, VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO));
}

VkResult get_semaphore_counter_value(Device& device, Semaphore& semaphore, uint64_t& value) {
  value = semaphore.timeline->value();
  return device.status();
}

VkResult signal_semaphore(Device&, const VkSemaphoreSignalInfo& info) {
  object_of(info.semaphore)->timeline->signal(info.value);
  return VK_SUCCESS;
}

VkResult wait_semaphores(Device& device, const VkSemaphoreWaitInfo& info, uint64_t timeout) {
  std::vector<pipe::TimePoint> points;
  points.reserve(info.semaphoreCount);
  for (uint32_t i = 0; i < info.semaphoreCount; ++i)
    points.push_back(object_of(info.pSemaphores[i])->to_wait_for(info.pValues[i]));
  return wait_for(device, points, (info.flags & VK_SEMAPHORE_WAIT_ANY_BIT) == 0, timeout);
}

VkResult create_event(Device&, const VkEventCreateInfo&, VkEvent& event) { return create(event); }

VkResult get_event_status(Device& device, Event& event) {
  return device.status(*event.is_set ? VK_EVENT_SET : VK_EVENT_RESET);
}

VkResult set_event(Device&, Event& event) {
  *event.is_set = true;
  return VK_SUCCESS;
}

VkResult reset_event(Device&, Event& event) {
  *event.is_set = false;
  return VK_SUCCESS;
}

void cmd_set_event(CommandBuffer& commands, Event& event, VkPipelineStageFlags) { record_event(commands, event, true); }
void cmd_set_event2(CommandBuffer& commands, Event& event, const VkDependencyInfo&) {
  record_event(commands, event, true);
}
void cmd_reset_event(CommandBuffer& commands, Event& event, VkPipelineStageFlags) {
  record_event(commands, event, false);
}
void cmd_reset_event2(CommandBuffer& commands, Event& event, VkPipelineStageFlags2) {
  record_event(commands, event, false);
}

void cmd_wait_events(CommandBuffer& commands, std::span<const VkEvent> events, VkPipelineStageFlags source,
                     VkPipelineStageFlags, std::span<const VkMemoryBarrier>, std::span<const VkBufferMemoryBarrier>,
                     std::span<const VkImageMemoryBarrier>) {
  for (VkEvent event : events) record_wait(commands, event, source);
}

void cmd_wait_events2(CommandBuffer& commands, std::span<const VkEvent> events,
                      std::span<const VkDependencyInfo> infos) {
  for (size_t i = 0; i < events.size(); ++i) {
    const VkDependencyInfo& info = infos[i];
    record_wait(commands, events[i],
                source_stages(info.pMemoryBarriers, info.memoryBarrierCount) |
                    source_stages(info.pBufferMemoryBarriers, info.bufferMemoryBarrierCount) |
                    source_stages(info.pImageMemoryBarriers, info.imageMemoryBarrierCount));
  }
}

}  // namespace spinir::icd
