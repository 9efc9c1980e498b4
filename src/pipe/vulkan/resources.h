#pragma once

#include "pipe/resources.h"
#include "pipe/vulkan/context.h"
#include "spinir/nir/type.h"

namespace spinir::pipe::vulkan {

/// The alignment of Buffer::address, which is also the most that Vulkan may ask of an offset.
constexpr uint64_t kBufferAlignment = 256;

uint64_t max_buffer_size(const Adapter& adapter);

class VulkanBuffer final : public Buffer {
 public:
  VulkanBuffer(const Context& context, uint64_t bytes, Placement placement);

  Owned<VkDeviceMemory> memory;
  Owned<VkBuffer> handle;
  uint64_t start = 0;  ///< Of the contents in `handle`. It gives `address` its alignment.
};

/// Checks that the range is within its buffer, which is not null.
VkDescriptorBufferInfo locate(const BufferRange& range);

/// Always in the general layout. A texel buffer has no `handle`, and always has ImageInfo::memory.
class VulkanImage final : public Image {
 public:
  VulkanImage(const Context& context, const ImageInfo& description);

  Owned<VkDeviceMemory> memory;
  Owned<VkImage> handle;
  VkImageUsageFlags usage = 0;

 private:
  void create_texel_buffer(const Context& context);
  void create_image(const Context& context);
};

/// `type` is the shader's image type, which must fit the view.
Owned<VkImageView> create_view(const Context& context, const ImageView& view, const nir::Type& type);
Owned<VkBufferView> create_texel_view(const Context& context, const ImageView& view, const nir::Type& type);
Owned<VkSampler> create_sampler(const Context& context, const Sampler& sampler, bool for_integers);

}  // namespace spinir::pipe::vulkan
