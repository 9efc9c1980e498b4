#pragma once

#include <unordered_map>

#include "drivers/vulkan/descriptor_layout.h"

namespace spinir::icd {

/// It keeps no memory alive, since an application need not clear the descriptors of what it destroys.
struct Descriptor {
  std::weak_ptr<pipe::Buffer> buffer{};
  uint64_t offset = 0;
  uint64_t size = 0;
  std::weak_ptr<const pipe::ImageView> view{};
  std::shared_ptr<const spinir::Sampler> sampler{};
};

/// Descriptors of one type in the application's memory, for a write or an entry of a template.
struct Update {
  static Update of(const VkWriteDescriptorSet& write);

  uint32_t binding = 0;
  uint32_t element = 0;
  uint32_t count = 0;
  VkDescriptorType type{};
  const std::byte* data = nullptr;
  size_t stride = 0;
};

/// What a set holds. Thread-safe, since a set may be updated while it is submitted.
class Descriptors {
 public:
  Descriptors(std::shared_ptr<const SetLayout> set_layout, uint32_t variable_count);
  Descriptors(const Descriptors& other);

  void write(const Update& update);
  void copy(const Descriptors& source, const VkCopyDescriptorSet& what);
  /// Appends the elements of a binding that refer to something.
  void resolve(uint32_t set, uint32_t number, std::span<const uint32_t> dynamic_offsets,
               std::vector<pipe::Binding>& bindings) const;

  const std::shared_ptr<const SetLayout> layout;

 private:
  mutable std::mutex mutex_;
  std::vector<Descriptor> descriptors_;
  pipe::Bytes inline_bytes_;
};

struct DescriptorSet : Object {
  std::shared_ptr<Descriptors> contents;
};

struct DescriptorUpdateTemplate : Object {
  explicit DescriptorUpdateTemplate(const VkDescriptorUpdateTemplateCreateInfo& info);

  void apply(const void* data, Descriptors& dest) const;

  const std::vector<VkDescriptorUpdateTemplateEntry> entries;
  const VkPipelineBindPoint bind_point;  ///< For push descriptors.
};

/// Sets come from the heap, so only their number is limited.
struct DescriptorPool : Object {
  explicit DescriptorPool(const VkDescriptorPoolCreateInfo& info) : max_sets(info.maxSets) {}

  const uint32_t max_sets;
  std::unordered_map<VkDescriptorSet, std::unique_ptr<DescriptorSet>> sets;
};

}  // namespace spinir::icd
