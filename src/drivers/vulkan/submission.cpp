#include "drivers/vulkan/submission.h"

#include "drivers/vulkan/command_buffer.h"
#include "drivers/vulkan/sync.h"

namespace spinir::icd {
namespace {

// A lost device runs nothing, but it still signals, or an earlier submission could wait for ever.
void replay(Submission& submission, VkCommandBuffer commands) {
  if (submission.was_lost) return;
  try {
    object_of(commands)->recording()->replay(submission);
  } catch (const Error& error) {
    submission.device().post(Message::of(error));
  }
}

VkResult finish(Submission& submission, Fence* fence) {
  if (fence) submission.signal(fence->point());
  submission.flush();
  // A fault of this very work is left to the wait, so that the result does not depend on timing.
  return submission.was_lost ? submission.device().status() : VK_SUCCESS;
}

}  // namespace

Submission::Progress& Submission::progress() {
  if (!progress_) progress_ = std::make_shared<Progress>();
  return *progress_;
}

void Submission::wait(pipe::TimePoint point) {
  if (!batch_.commands.empty() || !batch_.signals.empty() || progress_) flush();
  batch_.waits.push_back(std::move(point));
}

void Submission::signal(pipe::TimePoint point) { batch_.signals.push_back(std::move(point)); }

void Submission::add(pipe::Command command) {
  if (!batch_.signals.empty()) flush();
  batch_.commands.push_back(std::move(command));
}

void Submission::launch(Pipeline& pipeline, pipe::Launch command) {
  if (!batch_.signals.empty()) flush();
  if (invocations) count_invocations(command);
  command.print = [&device = device()](std::string_view text) {
    device.post({VK_DEBUG_UTILS_MESSAGE_SEVERITY_INFO_BIT_EXT, "spinir-printf", std::string(text)});
  };
  if (!device().physical.info().checks) return add(std::move(command));
  Message place{.pipeline = handle_of<VkPipeline>(pipeline), .pipeline_name = pipeline.name, .labels = labels};
  command.warn = [&device = device(), place, has_warned = pipeline.has_warned](const Error& error) {
    Message message = place.saying(error);
    message.severity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT;
    if (!has_warned->exchange(true)) device.post(std::move(message));
  };
  add(pipe::HostCall{[&running = progress().running, place = std::move(place)] { running = place; }});
  add(std::move(command));
  add(pipe::HostCall{[&running = progress().running] { running = {}; }});
}

void Submission::count_invocations(const pipe::Launch& command) {
  const auto groups = std::make_shared<Extent>();
  if (command.indirect.buffer) {
    add(pipe::Copy{.dest = {.host = reinterpret_cast<std::byte*>(groups->data())},
                   .source = {.buffer = command.indirect.buffer, .offset = command.indirect.offset},
                   .size = {sizeof(Extent), 1, 1}});
  }
  afterwards([groups, grid = command.grid, is_indirect = command.indirect.buffer != nullptr, total = invocations] {
    const auto [x, y, z] = is_indirect ? Grid::of_groups(*groups, grid.local).size : grid.size;
    *total += x * y * z;
  });
}

void Submission::afterwards(std::function<void()> action) { progress().actions.push_back(std::move(action)); }

void Submission::now(std::function<void()> action) {
  if (progress_ && !progress_->actions.empty()) flush();
  add(pipe::HostCall{std::move(action)});
}

void Submission::hold(std::shared_ptr<const void> object) {
  if (!held_) held_ = std::make_shared<std::vector<std::shared_ptr<const void>>>();
  held_->push_back(std::move(object));
}

void Submission::flush() {
  batch_.done = [&device = device(), progress = std::move(progress_), held = held_](const Error* error) {
    if (error) device.post(progress ? progress->running.saying(*error) : Message::of(*error));
    if (!progress) return;
    for (const std::function<void()>& action : progress->actions) action();
  };
  queue_.pipe->submit(std::exchange(batch_, {}));
}

VkResult queue_submit(Queue& queue, std::span<const VkSubmitInfo> submits, Fence* fence) {
  Submission submission(queue);
  for (const VkSubmitInfo& submit : submits) {
    const auto* chained =
        find_in_chain<VkTimelineSemaphoreSubmitInfo>(submit.pNext, VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO);
    const VkTimelineSemaphoreSubmitInfo values = chained ? *chained : VkTimelineSemaphoreSubmitInfo{};
    const auto value_at = [](const uint64_t* list, uint32_t count, uint32_t i) {
      return list && i < count ? list[i] : 0;
    };
    for (uint32_t i = 0; i < submit.waitSemaphoreCount; ++i) {
      const uint64_t value = value_at(values.pWaitSemaphoreValues, values.waitSemaphoreValueCount, i);
      submission.wait(object_of(submit.pWaitSemaphores[i])->to_wait_for(value));
    }
    for (VkCommandBuffer commands : std::span(submit.pCommandBuffers, submit.commandBufferCount))
      replay(submission, commands);
    for (uint32_t i = 0; i < submit.signalSemaphoreCount; ++i) {
      const uint64_t value = value_at(values.pSignalSemaphoreValues, values.signalSemaphoreValueCount, i);
      submission.signal(object_of(submit.pSignalSemaphores[i])->to_signal(value));
    }
  }
  return finish(submission, fence);
}

VkResult queue_submit2(Queue& queue, std::span<const VkSubmitInfo2> submits, Fence* fence) {
  Submission submission(queue);
  for (const VkSubmitInfo2& submit : submits) {
    for (const auto& wait : std::span(submit.pWaitSemaphoreInfos, submit.waitSemaphoreInfoCount))
      submission.wait(object_of(wait.semaphore)->to_wait_for(wait.value));
    for (const auto& commands : std::span(submit.pCommandBufferInfos, submit.commandBufferInfoCount))
      replay(submission, commands.commandBuffer);
    for (const auto& signal : std::span(submit.pSignalSemaphoreInfos, submit.signalSemaphoreInfoCount))
      submission.signal(object_of(signal.semaphore)->to_signal(signal.value));
  }
  return finish(submission, fence);
}

}  // namespace spinir::icd
