#include "drivers/vulkan/command_buffer.h"

namespace spinir::icd {

void Recording::replay(Submission& submission) const {
  for (const std::weak_ptr<const void>& object : borrowed) {
    std::shared_ptr<const void> held = object.lock();
    require(held != nullptr, "a command buffer names an object that has been destroyed");
    submission.hold(std::move(held));
  }
  for (const Step& step : steps) step(submission);
}

pipe::Launch Bound::launch() const {
  pipe::Launch launch{.shader = pipeline->shader,
                      .grid = Grid::of_groups({1, 1, 1}, pipeline->workgroup_size),
                      .push_constants = push_constants};
  launch.bindings.reserve(pipeline->slots.size());
  for (const auto [set, binding] : pipeline->slots) {
    if (set < sets.size() && sets[set].contents)
      sets[set].contents->resolve(set, binding, sets[set].dynamic_offsets, launch.bindings);
  }
  return launch;
}

void CommandBuffer::reset() {
  recording_ = std::make_shared<Recording>();
  bound_.clear();
  push_constants = {};
  result = VK_SUCCESS;
}

void CommandBuffer::record_command(pipe::Command command) {
  record([command = std::move(command)](Submission& submission) { submission.add(command); });
}

Bound CommandBuffer::snapshot(VkPipelineBindPoint point) {
  Bound copy = bound(point);
  require(copy.pipeline != nullptr, "no pipeline is bound");
  require(copy.pipeline->shader != nullptr, "the bound pipeline can only be part of an execution graph");
  copy.push_constants.assign(push_constants.begin(), push_constants.begin() + copy.pipeline->push_constants_size);
  return copy;
}

VkResult create_command_pool(Device&, const VkCommandPoolCreateInfo&, VkCommandPool& pool) { return create(pool); }

VkResult reset_command_pool(Device&, CommandPool& pool, VkCommandPoolResetFlags) {
  for (const auto& [handle, commands] : pool.buffers) commands->reset();
  return VK_SUCCESS;
}

VkResult allocate_command_buffers(Device& device, const VkCommandBufferAllocateInfo& info, VkCommandBuffer* handles) {
  for (VkCommandBuffer& handle : std::span(handles, info.commandBufferCount)) {
    auto commands = std::make_unique<CommandBuffer>(device);
    handle = handle_of<VkCommandBuffer>(*commands);
    object_of(info.commandPool)->buffers.emplace(handle, std::move(commands));
  }
  return VK_SUCCESS;
}

void free_command_buffers(Device&, CommandPool& pool, std::span<const VkCommandBuffer> handles) {
  for (VkCommandBuffer handle : handles) pool.buffers.erase(handle);
}

VkResult reset_command_buffer(CommandBuffer& commands, VkCommandBufferResetFlags) {
  commands.reset();
  return VK_SUCCESS;
}

VkResult begin_command_buffer(CommandBuffer& commands, const VkCommandBufferBeginInfo&) {
  return reset_command_buffer(commands, 0);
}

VkResult end_command_buffer(CommandBuffer& commands) { return commands.result; }

void cmd_execute_commands(CommandBuffer& commands, std::span<const VkCommandBuffer> secondaries) {
  for (VkCommandBuffer secondary : secondaries) {
    commands.record([recording = commands.borrow(object_of(secondary)->recording())](Submission& submission) {
      recording->replay(submission);
    });
  }
}

void cmd_begin_debug_utils_label_ext(CommandBuffer& commands, const VkDebugUtilsLabelEXT& label) {
  commands.record(
      [text = std::string(label.pLabelName)](Submission& submission) { submission.labels.push_back(text); });
}

// The label may have begun in an earlier submission.
void cmd_end_debug_utils_label_ext(CommandBuffer& commands) {
  commands.record([](Submission& submission) {
    if (!submission.labels.empty()) submission.labels.pop_back();
  });
}

}  // namespace spinir::icd
