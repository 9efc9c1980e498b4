#pragma once

#include "drivers/vulkan/image.h"

namespace spinir::icd {

/// Where each binding lies in a set. Descriptors are in one array and the bytes of inline blocks in another, both in
/// the order of the bindings, so an update that runs past the end of a binding goes on in the next as Vulkan asks.
struct SetLayout {
  struct Binding {
    bool is_inline() const { return type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK; }
    bool is_dynamic() const {
      return type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC || type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC;
    }
    bool operator==(const Binding&) const = default;

    uint32_t number = 0;
    VkDescriptorType type{};
    uint32_t count = 0;
    uint32_t first = 0;
    uint32_t first_dynamic_offset = 0;
    std::vector<std::shared_ptr<const spinir::Sampler>> immutable_samplers{};
  };

  explicit SetLayout(const VkDescriptorSetLayoutCreateInfo& info);

  /// Null if there is no such binding.
  const Binding* find(uint32_t number) const;
  /// Throws instead.
  const Binding& at(uint32_t number) const;

  std::vector<Binding> bindings;
  uint64_t descriptors = 0;
  uint64_t inline_bytes = 0;
  uint32_t dynamic_offsets = 0;
  bool has_variable_count = false;  ///< In the last binding.
};

struct DescriptorSetLayout : Object {
  explicit DescriptorSetLayout(const VkDescriptorSetLayoutCreateInfo& info)
      : layout(std::make_shared<SetLayout>(info)) {}

  const std::shared_ptr<const SetLayout> layout;
};

struct PipelineLayout : Object {
  explicit PipelineLayout(const VkPipelineLayoutCreateInfo& info);

  std::vector<std::shared_ptr<const SetLayout>> sets;
  uint32_t push_constants_size = 0;
};

}  // namespace spinir::icd
