#pragma once

#include "drivers/vulkan/memory.h"

namespace spinir::icd {

/// Whatever its tiling, an image lies in its memory as tightly packed rows, one level after another.
struct Image : Object {
  explicit Image(const VkImageCreateInfo& description);

  VkSubresourceLayout layout(uint32_t level, uint32_t layer) const;
  uint64_t size() const;
  Extent extent(uint32_t level) const;
  /// Throws if no memory is bound.
  const std::shared_ptr<pipe::Image>& bound() const;
  /// The same range, with counts in place of `VK_REMAINING_…`.
  VkImageSubresourceRange counted(VkImageSubresourceRange range) const;

  const pipe::ImageInfo info;
  std::shared_ptr<pipe::Image> texels;
};

struct ImageView : Object {
  explicit ImageView(const VkImageViewCreateInfo& info);

  const std::shared_ptr<const pipe::ImageView> view;
};

struct BufferView : Object {
  BufferView(Device& device, const VkBufferViewCreateInfo& info);

  const std::shared_ptr<const pipe::ImageView> view;
};

struct Sampler : Object {
  explicit Sampler(const VkSamplerCreateInfo& info);

  const std::shared_ptr<const spinir::Sampler> state;
};

}  // namespace spinir::icd
