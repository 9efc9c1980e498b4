#include <cstring>

#include "drivers/vulkan/command_buffer.h"

namespace spinir::icd {
namespace {

Bound::Set& set_at(CommandBuffer& commands, VkPipelineBindPoint point, uint32_t number) {
  std::vector<Bound::Set>& sets = commands.bound(point).sets;
  if (number >= sets.size()) sets.resize(number + 1);
  return sets[number];
}

/// A fresh set, since earlier dispatches keep the last one. It starts as a copy of that if their layouts agree.
Descriptors& push_set(CommandBuffer& commands, VkPipelineBindPoint point, const PipelineLayout& layout,
                      uint32_t number) {
  require(number < layout.sets.size() && layout.sets[number], "the pipeline layout has no set ", number);
  std::shared_ptr<Descriptors>& contents = set_at(commands, point, number).contents;
  const bool is_kept = contents && contents->layout->bindings == layout.sets[number]->bindings;
  contents = is_kept ? std::make_shared<Descriptors>(*contents) : std::make_shared<Descriptors>(layout.sets[number], 0);
  return *contents;
}

}  // namespace

void cmd_bind_pipeline(CommandBuffer& commands, VkPipelineBindPoint point, Pipeline& pipeline) {
  // This way a submission finds out if the pipeline has been destroyed.
  if (pipeline.shader) commands.borrow(pipeline.shader);
  commands.bound(point).pipeline = &pipeline;
}

void cmd_bind_descriptor_sets(CommandBuffer& commands, VkPipelineBindPoint point, PipelineLayout&, uint32_t first,
                              std::span<const VkDescriptorSet> sets, std::span<const uint32_t> dynamic_offsets) {
  for (VkDescriptorSet handle : sets) {
    Bound::Set& set = set_at(commands, point, first++) = {};
    if (!handle) continue;
    const std::shared_ptr<Descriptors>& contents = object_of(handle)->contents;
    const uint32_t count = contents->layout->dynamic_offsets;
    require(count <= dynamic_offsets.size(), "the sets need more dynamic offsets");
    set = {contents, {dynamic_offsets.begin(), dynamic_offsets.begin() + count}};
    dynamic_offsets = dynamic_offsets.subspan(count);
  }
}

void cmd_push_descriptor_set(CommandBuffer& commands, VkPipelineBindPoint point, PipelineLayout& layout, uint32_t set,
                             std::span<const VkWriteDescriptorSet> writes) {
  Descriptors& contents = push_set(commands, point, layout, set);
  for (const VkWriteDescriptorSet& write : writes) contents.write(Update::of(write));
}

void cmd_push_descriptor_set_with_template(CommandBuffer& commands, DescriptorUpdateTemplate& updates,
                                           PipelineLayout& layout, uint32_t set, const void* data) {
  updates.apply(data, push_set(commands, updates.bind_point, layout, set));
}

void cmd_push_constants(CommandBuffer& commands, PipelineLayout&, VkShaderStageFlags, uint32_t offset, uint32_t size,
                        const void* values) {
  require(uint64_t{offset} + size <= kMaxPushConstantsSize, "push constants end at ", kMaxPushConstantsSize, " bytes");
  std::memcpy(commands.push_constants.data() + offset, values, size);
}

void cmd_dispatch_base(CommandBuffer& commands, uint32_t base_x, uint32_t base_y, uint32_t base_z, uint32_t x,
                       uint32_t y, uint32_t z) {
  if (x == 0 || y == 0 || z == 0) return;
  commands.record([=, bound = commands.snapshot(VK_PIPELINE_BIND_POINT_COMPUTE)](Submission& submission) {
    pipe::Launch launch = bound.launch();
    launch.grid = Grid::of_groups({x, y, z}, launch.grid.local);
    launch.grid.base_group = {base_x, base_y, base_z};
    submission.launch(*bound.pipeline, std::move(launch));
  });
}

void cmd_dispatch(CommandBuffer& commands, uint32_t x, uint32_t y, uint32_t z) {
  cmd_dispatch_base(commands, 0, 0, 0, x, y, z);
}

void cmd_dispatch_indirect(CommandBuffer& commands, Buffer& buffer, VkDeviceSize offset) {
  const pipe::BufferRange groups = commands.borrow(buffer.range(offset, sizeof(VkDispatchIndirectCommand)));
  commands.record([groups, bound = commands.snapshot(VK_PIPELINE_BIND_POINT_COMPUTE)](Submission& submission) {
    pipe::Launch launch = bound.launch();
    launch.indirect = groups;
    submission.launch(*bound.pipeline, std::move(launch));
  });
}

}  // namespace spinir::icd
