#include <algorithm>

#include "pipe/vulkan/recorder.h"
#include "pipe/vulkan/resources.h"
#include "pipe/vulkan/shader.h"

namespace spinir::pipe::vulkan {
namespace {

/// Writes one descriptor, and makes the objects that it needs.
class DescriptorWriter {
 public:
  DescriptorWriter(Recorder& recorder, const Slot& slot, nir::BaseType texels)
      : recorder_(recorder), context_(recorder.context), slot_(slot), texel_type_(texels) {}

  /// Without a resource, the descriptor is null.
  void write(VkDescriptorSet set, uint32_t element, const Resource* resource) {
    if (resource) std::visit([this](const auto& one) { take(one); }, *resource);
    const bool has_sampler = slot_.kind <= VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
    if (has_sampler && !image_.sampler) {
      require(!image_.imageView, slot_, " needs a sampler");
      set_sampler({});
    }
    const bool is_null = slot_.kind != VK_DESCRIPTOR_TYPE_SAMPLER && !buffer_.buffer && !image_.imageView && !texels_;
    if (is_null && !context_.adapter->robustness.nullDescriptor)
      fail(ErrorCode::unsupported, "element ", element, " of ", slot_,
           " is empty, and the device lacks nullDescriptor");
    const VkWriteDescriptorSet write{VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                     nullptr,
                                     set,
                                     slot_.binding,
                                     element,
                                     1,
                                     slot_.kind,
                                     &image_,
                                     &buffer_,
                                     &texels_};
    context_.vk.vkUpdateDescriptorSets(context_.handle, 1, &write, 0, nullptr);
  }

 private:
  void take(const BufferRange& range) {
    require(slot_.kind >= VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, slot_, " takes no buffer");
    if (!range.buffer || range.size == 0) return;
    const VkPhysicalDeviceLimits& limits = context_.adapter->limits();
    const bool is_uniform = slot_.kind == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
    const uint64_t most = is_uniform ? limits.maxUniformBufferRange : limits.maxStorageBufferRange;
    const uint64_t step = is_uniform ? limits.minUniformBufferOffsetAlignment : limits.minStorageBufferOffsetAlignment;
    buffer_ = locate(range);
    require(buffer_.offset % step == 0, "the offset of ", slot_, " is no multiple of ", step);
    if (range.size > most) fail(ErrorCode::limit, slot_, " is larger than the device's ", most, " bytes");
  }

  void take(const Bytes& block) {
    const auto buffer = std::make_shared<VulkanBuffer>(context_, block.size(), Placement::host);
    std::ranges::copy(block, recorder_.keep(buffer)->mapped);
    take(BufferRange::whole(buffer));
  }

  void take(const ImageView& view) {
    require(slot_.type != nullptr, slot_, " takes no image");
    if (!view.image) return;
    nir::Type type = *slot_.type;
    if (texel_type_ != nir::BaseType::void_) type.base = texel_type_;
    if (type.dim == nir::Dim::buffer) {
      texels_ = recorder_.keep(create_texel_view(context_, view, type));
    } else {
      image_.imageView = recorder_.keep(create_view(context_, view, type));
    }
  }

  void take(const Sampler& sampler) {
    require(slot_.kind == VK_DESCRIPTOR_TYPE_SAMPLER, slot_, " takes more than a sampler");
    set_sampler(sampler);
  }

  // The optimiser may have left only one half in use.
  void take(const SampledImage& both) {
    if (slot_.kind != VK_DESCRIPTOR_TYPE_SAMPLER) take(both.view);
    if (slot_.kind <= VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER) set_sampler(both.sampler);
  }

  void take(const LocalMemory& /*memory*/) { fail(ErrorCode::invalid, slot_, " takes no local memory"); }

  void set_sampler(const Sampler& sampler) {
    image_.sampler = recorder_.keep(create_sampler(context_, sampler, slot_.type && nir::is_integer(slot_.type->base)));
  }

  Recorder& recorder_;
  const Context& context_;
  const Slot& slot_;
  nir::BaseType texel_type_;
  VkDescriptorBufferInfo buffer_{.range = VK_WHOLE_SIZE};
  VkDescriptorImageInfo image_{.imageLayout = VK_IMAGE_LAYOUT_GENERAL};
  VkBufferView texels_ = VK_NULL_HANDLE;
};

/// The resources of each slot, by element.
using Elements = std::map<uint32_t, const Resource*>;

std::vector<Elements> gather(const Program& program, const Launch& command) {
  std::map<std::pair<uint32_t, uint32_t>, Elements> given;
  for (const Binding& binding : command.bindings)
    given[{binding.set, binding.binding}][binding.element] = &binding.resource;
  std::vector<Elements> slots;
  for (const Slot& slot : program.slots) {
    slots.push_back(std::move(given[{slot.set, slot.binding}]));
    require(!slots.back().empty(), "nothing is bound to ", slot);
  }
  return slots;
}

std::vector<VkDescriptorSet> allocate_sets(Recorder& recorder, const Program& program, const Pipeline& pipeline,
                                           std::span<const Filling> fillings) {
  const Context& context = recorder.context;
  std::vector<VkDescriptorSet> sets(pipeline.sets.size());
  if (sets.empty()) return sets;
  std::vector<VkDescriptorPoolSize> sizes;
  for (size_t i = 0; i < fillings.size(); ++i) sizes.push_back({program.slots[i].kind, fillings[i].count});
  VkDescriptorPool pool =
      recorder.keep(context.create(context.vk.vkCreateDescriptorPool, context.vk.vkDestroyDescriptorPool,
                                   {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                    .maxSets = static_cast<uint32_t>(sets.size()),
                                    .poolSizeCount = static_cast<uint32_t>(sizes.size()),
                                    .pPoolSizes = sizes.data()},
                                   "create a descriptor pool"));
  for (size_t i = 0; i < sets.size(); ++i) {
    VkDescriptorSetLayout layout = pipeline.sets[i].get();
    const VkDescriptorSetAllocateInfo one{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr, pool, 1, &layout};
    check(context.vk.vkAllocateDescriptorSets(context.handle, &one, &sets[i]), "allocate a descriptor set");
  }
  return sets;
}

Filling filling_of(const Slot& slot, const Elements& given) {
  Filling filling{slot.count != 0 ? slot.count : std::min(given.rbegin()->first, UINT32_MAX - 1) + 1};
  const auto* view = std::get_if<ImageView>(given.begin()->second);
  if (!view || !view->image || !slot.type) return filling;
  const nir::BaseType wanted = texel_type_for(view->format, slot.type->base, slot.freedom);
  if (wanted != slot.type->base || (slot.is_aliased && slot.freedom != TexelFreedom::none)) filling.texels = wanted;
  return filling;
}

/// Records all that comes before the dispatch.
VkCommandBuffer bind(Recorder& recorder, const Program& program, const Launch& command) {
  const std::vector<Elements> given = gather(program, command);
  std::vector<Filling> fillings(given.size());
  std::ranges::transform(program.slots, given, fillings.begin(), filling_of);
  const Pipeline& pipeline = program.pipeline(fillings);
  const std::vector<VkDescriptorSet> sets = allocate_sets(recorder, program, pipeline, fillings);
  for (size_t i = 0; i < given.size(); ++i) {
    const Slot& slot = program.slots[i];
    for (uint32_t element = 0; element < fillings[i].count; ++element) {
      const auto found = given[i].find(element);
      DescriptorWriter(recorder, slot, fillings[i].texels)
          .write(sets[slot.set], element, found != given[i].end() ? found->second : nullptr);
    }
  }
  Bytes push = command.push_constants;
  push.resize(program.push_size);

  const DeviceFunctions& vk = recorder.context.vk;
  VkCommandBuffer commands = recorder.next();
  VkPipelineLayout layout = pipeline.layout.get();
  vk.vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline.handle.get());
  if (!sets.empty())
    vk.vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, sets.size(), sets.data(), 0,
                               nullptr);
  if (!push.empty()) vk.vkCmdPushConstants(commands, layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, push.size(), push.data());
  return commands;
}

Extent groups_of(const Grid& grid, const VkPhysicalDeviceLimits& limits) {
  Extent groups;
  for (unsigned i = 0; i < 3; ++i) {
    require(grid.size[i] % grid.local[i] == 0, "a shader has whole workgroups only");
    const uint32_t most = limits.maxComputeWorkGroupCount[i];
    if (grid.base_group[i] >= most || grid.groups(i) > most - grid.base_group[i])
      fail(ErrorCode::limit, "the device has at most ", most, " workgroups along axis ", i);
    groups[i] = grid.groups(i);
  }
  return groups;
}

}  // namespace

void record(Recorder& recorder, const Launch& command) {
  const Program& program = static_cast<const VulkanShader&>(*command.shader).program(command.entry);
  const DeviceFunctions& vk = recorder.context.vk;
  Grid grid = command.grid;
  require(grid.local == program.workgroup_size, "the grid's workgroups differ from the shader's");
  require(std::ranges::max(grid.offset) == 0, "a shader has no global offset");
  if (command.indirect.buffer) {
    Extent groups;
    const VkDescriptorBufferInfo counts = locate({command.indirect.buffer, command.indirect.offset, sizeof groups});
    if (grid.base_group == Extent{} && counts.offset % sizeof(uint32_t) == 0)
      return vk.vkCmdDispatchIndirect(bind(recorder, program, command), counts.buffer, counts.offset);
    // Vulkan has no indirect dispatch with a base.
    const Rows host{nullptr, reinterpret_cast<std::byte*>(groups.data())};
    record(recorder, Copy{host, {command.indirect.buffer, nullptr, command.indirect.offset}, {sizeof groups, 1, 1}});
    grid.size = Grid::of_groups(groups, grid.local).size;
  }
  const auto [x, y, z] = groups_of(grid, recorder.context.adapter->limits());
  const auto [base_x, base_y, base_z] = grid.base_group;
  vk.vkCmdDispatchBase(bind(recorder, program, command), base_x, base_y, base_z, x, y, z);
}

}  // namespace spinir::pipe::vulkan
