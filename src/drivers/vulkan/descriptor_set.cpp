#include "drivers/vulkan/descriptor_set.h"

#include <cstring>

namespace spinir::icd {
namespace {

enum class Source : uint8_t { image_info, buffer_view, buffer_info, bytes };

Source source_of(VkDescriptorType type) {
  if (type <= VK_DESCRIPTOR_TYPE_STORAGE_IMAGE) return Source::image_info;
  if (type <= VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER) return Source::buffer_view;
  if (type <= VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC) return Source::buffer_info;
  if (type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK) return Source::bytes;
  fail(ErrorCode::unsupported, "the driver lacks the descriptor type ", int{type});
}

/// A template's data need not be aligned.
template <class T>
T load(const std::byte* data) {
  T value;
  std::memcpy(&value, data, sizeof value);
  return value;
}

// The members that a type has no use for may hold anything.
Descriptor read_descriptor(VkDescriptorType type, bool has_immutable_sampler, const std::byte* data) {
  if (source_of(type) == Source::buffer_info) {
    const auto info = load<VkDescriptorBufferInfo>(data);
    if (!info.buffer) return {};
    const pipe::BufferRange range = object_of(info.buffer)->range(info.offset, info.range);
    return {range.buffer, range.offset, range.size};
  }
  Descriptor descriptor;
  if (source_of(type) == Source::buffer_view) {
    if (const BufferView* texels = object_of(load<VkBufferView>(data))) descriptor.view = texels->view;
    return descriptor;
  }
  const auto info = load<VkDescriptorImageInfo>(data);
  if (type != VK_DESCRIPTOR_TYPE_SAMPLER && info.imageView) descriptor.view = object_of(info.imageView)->view;
  if (type <= VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER && !has_immutable_sampler && info.sampler)
    descriptor.sampler = object_of(info.sampler)->state;
  return descriptor;
}

void assign(Descriptor& dest, Descriptor value, const SetLayout::Binding& binding) {
  if (!binding.immutable_samplers.empty()) value.sampler = dest.sampler;
  dest = std::move(value);
}

std::optional<pipe::Resource> resource_of(const Descriptor& descriptor, VkDescriptorType type,
                                          uint32_t dynamic_offset) {
  const spinir::Sampler* sampler = descriptor.sampler.get();
  if (std::shared_ptr<pipe::Buffer> buffer = descriptor.buffer.lock())
    return pipe::BufferRange{std::move(buffer), descriptor.offset + dynamic_offset, descriptor.size};
  if (type == VK_DESCRIPTOR_TYPE_SAMPLER && sampler) return *sampler;
  const std::shared_ptr<const pipe::ImageView> view = descriptor.view.lock();
  if (!view) return std::nullopt;
  if (type == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER && sampler) return pipe::SampledImage{*view, *sampler};
  return *view;
}

/// Throws unless the run is within the set.
template <class Array>
auto run_of(Array& all, const SetLayout::Binding& binding, uint32_t element, uint32_t count) {
  const uint64_t first = uint64_t{binding.first} + element;
  require(first + count <= all.size(), "an update of binding ", binding.number, " runs past the end of its set");
  return std::span(all).subspan(first, count);
}

}  // namespace

Update Update::of(const VkWriteDescriptorSet& write) {
  const auto from = [&](const auto* array) -> Update {
    return {write.dstBinding,
            write.dstArrayElement,
            write.descriptorCount,
            write.descriptorType,
            reinterpret_cast<const std::byte*>(array),
            sizeof *array};
  };
  switch (source_of(write.descriptorType)) {
    case Source::image_info: return from(write.pImageInfo);
    case Source::buffer_view: return from(write.pTexelBufferView);
    case Source::buffer_info: return from(write.pBufferInfo);
    default: break;
  }
  const auto* block = find_in_chain<VkWriteDescriptorSetInlineUniformBlock>(
      write.pNext, VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET_INLINE_UNIFORM_BLOCK);
  require(block != nullptr, "a write to an inline uniform block has no data");
  return from(static_cast<const std::byte*>(block->pData));
}

Descriptors::Descriptors(std::shared_ptr<const SetLayout> set_layout, uint32_t variable_count)
    : layout(std::move(set_layout)) {
  uint64_t descriptors = layout->descriptors;
  uint64_t bytes = layout->inline_bytes;
  if (layout->has_variable_count) {
    const SetLayout::Binding& last = layout->bindings.back();
    (last.is_inline() ? bytes : descriptors) = uint64_t{last.first} + variable_count;
  }
  descriptors_.resize(descriptors);
  inline_bytes_.resize(bytes);
  for (const SetLayout::Binding& binding : layout->bindings) {
    for (size_t i = 0; i < binding.immutable_samplers.size() && binding.first + i < descriptors; ++i)
      descriptors_[binding.first + i].sampler = binding.immutable_samplers[i];
  }
}

Descriptors::Descriptors(const Descriptors& other)
    : layout(other.layout), descriptors_(other.descriptors_), inline_bytes_(other.inline_bytes_) {}

void Descriptors::write(const Update& update) {
  const SetLayout::Binding& binding = layout->at(update.binding);
  const std::lock_guard lock(mutex_);
  if (binding.is_inline()) {
    std::copy_n(update.data, update.count, run_of(inline_bytes_, binding, update.element, update.count).begin());
    return;
  }
  const std::byte* data = update.data;
  for (Descriptor& descriptor : run_of(descriptors_, binding, update.element, update.count)) {
    assign(descriptor, read_descriptor(update.type, !binding.immutable_samplers.empty(), data), binding);
    data += update.stride;
  }
}

void Descriptors::copy(const Descriptors& source, const VkCopyDescriptorSet& what) {
  const SetLayout::Binding& from = source.layout->at(what.srcBinding);
  const SetLayout::Binding& to = layout->at(what.dstBinding);
  const std::lock_guard lock(mutex_);
  if (to.is_inline()) {
    std::ranges::copy(run_of(source.inline_bytes_, from, what.srcArrayElement, what.descriptorCount),
                      run_of(inline_bytes_, to, what.dstArrayElement, what.descriptorCount).begin());
    return;
  }
  auto next = run_of(source.descriptors_, from, what.srcArrayElement, what.descriptorCount).begin();
  for (Descriptor& descriptor : run_of(descriptors_, to, what.dstArrayElement, what.descriptorCount))
    assign(descriptor, *next++, to);
}

void Descriptors::resolve(uint32_t set, uint32_t number, std::span<const uint32_t> dynamic_offsets,
                          std::vector<pipe::Binding>& bindings) const {
  const SetLayout::Binding* binding = layout->find(number);
  if (!binding) return;
  const size_t end = binding->is_inline() ? inline_bytes_.size() : descriptors_.size();
  const uint32_t count = std::min<size_t>(binding->count, end - binding->first);
  const std::lock_guard lock(mutex_);
  if (binding->is_inline()) {
    const std::span bytes = run_of(inline_bytes_, *binding, 0, count);
    bindings.push_back({set, number, 0, pipe::Bytes(bytes.begin(), bytes.end())});
    return;
  }
  for (uint32_t i = 0; i < count; ++i) {
    const Descriptor& descriptor = descriptors_[binding->first + i];
    const uint32_t offset = binding->is_dynamic() ? dynamic_offsets[binding->first_dynamic_offset + i] : 0;
    if (auto resource = resource_of(descriptor, binding->type, offset))
      bindings.push_back({set, number, i, std::move(*resource)});
  }
}

DescriptorUpdateTemplate::DescriptorUpdateTemplate(const VkDescriptorUpdateTemplateCreateInfo& info)
    : entries(info.pDescriptorUpdateEntries, info.pDescriptorUpdateEntries + info.descriptorUpdateEntryCount),
      bind_point(info.pipelineBindPoint) {}

void DescriptorUpdateTemplate::apply(const void* data, Descriptors& dest) const {
  for (const VkDescriptorUpdateTemplateEntry& entry : entries) {
    dest.write({entry.dstBinding, entry.dstArrayElement, entry.descriptorCount, entry.descriptorType,
                static_cast<const std::byte*>(data) + entry.offset, entry.stride});
  }
}

VkResult create_descriptor_pool(Device&, const VkDescriptorPoolCreateInfo& info, VkDescriptorPool& pool) {
  return create(pool, info);
}

VkResult reset_descriptor_pool(Device&, DescriptorPool& pool, VkDescriptorPoolResetFlags) {
  pool.sets.clear();
  return VK_SUCCESS;
}

VkResult allocate_descriptor_sets(Device&, const VkDescriptorSetAllocateInfo& info, VkDescriptorSet* handles) {
  DescriptorPool& pool = *object_of(info.descriptorPool);
  std::fill_n(handles, info.descriptorSetCount, VK_NULL_HANDLE);
  if (pool.sets.size() + info.descriptorSetCount > pool.max_sets) return VK_ERROR_OUT_OF_POOL_MEMORY;
  const auto* counts = find_in_chain<VkDescriptorSetVariableDescriptorCountAllocateInfo>(
      info.pNext, VK_STRUCTURE_TYPE_DESCRIPTOR_SET_VARIABLE_DESCRIPTOR_COUNT_ALLOCATE_INFO);
  for (uint32_t i = 0; i < info.descriptorSetCount; ++i) {
    auto set = std::make_unique<DescriptorSet>();
    set->contents =
        std::make_shared<Descriptors>(object_of(info.pSetLayouts[i])->layout,
                                      counts && i < counts->descriptorSetCount ? counts->pDescriptorCounts[i] : 0);
    handles[i] = handle_of<VkDescriptorSet>(*set);
    pool.sets.emplace(handles[i], std::move(set));
  }
  return VK_SUCCESS;
}

VkResult free_descriptor_sets(Device&, DescriptorPool& pool, std::span<const VkDescriptorSet> sets) {
  for (VkDescriptorSet set : sets) pool.sets.erase(set);
  return VK_SUCCESS;
}

void update_descriptor_sets(Device&, std::span<const VkWriteDescriptorSet> writes,
                            std::span<const VkCopyDescriptorSet> copies) {
  for (const VkWriteDescriptorSet& write : writes) object_of(write.dstSet)->contents->write(Update::of(write));
  for (const VkCopyDescriptorSet& copy : copies)
    object_of(copy.dstSet)->contents->copy(*object_of(copy.srcSet)->contents, copy);
}

VkResult create_descriptor_update_template(Device&, const VkDescriptorUpdateTemplateCreateInfo& info,
                                           VkDescriptorUpdateTemplate& handle) {
  return create(handle, info);
}

void update_descriptor_set_with_template(Device&, DescriptorSet& set, DescriptorUpdateTemplate& updates,
                                         const void* data) {
  updates.apply(data, *set.contents);
}

}  // namespace spinir::icd
