#include "drivers/vulkan/image.h"

#include "drivers/vulkan/formats.h"
#include "pipe/checks.h"
#include "pipe/image_layout.h"

namespace spinir::icd {
namespace {

/// Past any memory, and small enough that no size overflows.
constexpr uint64_t kLargestImage = uint64_t{1} << 56;

pipe::ImageInfo describe(const VkImageCreateInfo& info) {
  constexpr std::array kDims = {nir::Dim::d1, nir::Dim::d2, nir::Dim::d3};
  const pipe::ImageInfo image{.dim = kDims.at(info.imageType),
                              .format = texel_format(info.format),
                              .extent = {info.extent.width, info.extent.height, info.extent.depth},
                              .layers = info.arrayLayers,
                              .levels = info.mipLevels,
                              .samples = static_cast<uint32_t>(info.samples)};
  pipe::check_shape(image);
  return image;
}

pipe::Channel channel_of(VkComponentSwizzle swizzle, pipe::Channel identity) {
  using enum pipe::Channel;
  return std::array{identity, zero, one, r, g, b, a}.at(swizzle);
}

pipe::ImageView view_of(const VkImageViewCreateInfo& info) {
  using enum pipe::Channel;
  const Image& image = *object_of(info.image);
  const VkImageSubresourceRange range = image.counted(info.subresourceRange);
  const VkComponentMapping& from = info.components;
  pipe::ImageView view{image.bound(),
                       texel_format(info.format),
                       range.baseMipLevel,
                       range.levelCount,
                       range.baseArrayLayer,
                       range.layerCount,
                       {channel_of(from.r, r), channel_of(from.g, g), channel_of(from.b, b), channel_of(from.a, a)}};
  pipe::check_view(view);
  return view;
}

pipe::ImageView view_of(Device& device, const VkBufferViewCreateInfo& info) {
  const TexelFormat format = texel_format(info.format);
  const pipe::BufferRange memory = object_of(info.buffer)->range(info.offset, info.range);
  const uint32_t texels = std::min<uint64_t>(memory.size / format.size(), device.physical.info().max_buffer_texels);
  return pipe::ImageView::whole(device.pipe.create_image(
      {.dim = nir::Dim::buffer, .format = format, .extent = {texels, 1, 1}, .memory = memory}));
}

std::array<float, 4> border_of(VkBorderColor color) {
  if (color == VK_BORDER_COLOR_FLOAT_OPAQUE_WHITE || color == VK_BORDER_COLOR_INT_OPAQUE_WHITE) return {1, 1, 1, 1};
  if (color == VK_BORDER_COLOR_FLOAT_OPAQUE_BLACK || color == VK_BORDER_COLOR_INT_OPAQUE_BLACK) return {0, 0, 0, 1};
  return {};
}

// The enumerations have Vulkan's values.
spinir::Sampler state_of(const VkSamplerCreateInfo& info) {
  const auto* reduction =
      find_in_chain<VkSamplerReductionModeCreateInfo>(info.pNext, VK_STRUCTURE_TYPE_SAMPLER_REDUCTION_MODE_CREATE_INFO);
  return {.mag_filter = static_cast<Filter>(info.magFilter),
          .min_filter = static_cast<Filter>(info.minFilter),
          .mip_filter = static_cast<Filter>(info.mipmapMode),
          .wrap = {static_cast<Wrap>(info.addressModeU), static_cast<Wrap>(info.addressModeV),
                   static_cast<Wrap>(info.addressModeW)},
          .normalized = !info.unnormalizedCoordinates,
          .comparison = info.compareEnable ? static_cast<Comparison>(info.compareOp) : Comparison::always,
          .reduction = reduction ? static_cast<Reduction>(reduction->reductionMode) : Reduction::average,
          .lod_bias = info.mipLodBias,
          .min_lod = info.minLod,
          .max_lod = info.maxLod,
          .border = border_of(info.borderColor)};
}

}  // namespace

Image::Image(const VkImageCreateInfo& description) : info(describe(description)) {}

Extent Image::extent(uint32_t level) const {
  Extent extent;
  for (unsigned i = 0; i < 3; ++i) extent[i] = std::max(info.extent[i] >> level, 1U);
  return extent;
}

uint64_t Image::size() const { return pipe::linear_size(info, kLargestImage); }

VkSubresourceLayout Image::layout(uint32_t level, uint32_t layer) const {
  require(level < info.levels, "the image has no level ", level);
  pipe::ImageInfo part = info;
  part.levels = level;
  const uint64_t start = level == 0 ? 0 : pipe::linear_size(part, kLargestImage);
  part.levels = 1;
  part.extent = extent(level);
  const interp::ImageLevel rows = pipe::lay_out(part, nullptr).levels[0];
  return {.offset = start + layer * rows.slice_pitch,
          .size = rows.slice_pitch * part.extent[2],
          .rowPitch = rows.row_pitch,
          .arrayPitch = rows.slice_pitch,
          .depthPitch = rows.slice_pitch};
}

const std::shared_ptr<pipe::Image>& Image::bound() const {
  require(texels != nullptr, "an image has no memory bound to it");
  return texels;
}

VkImageSubresourceRange Image::counted(VkImageSubresourceRange range) const {
  if (range.levelCount == VK_REMAINING_MIP_LEVELS) range.levelCount = info.levels - range.baseMipLevel;
  if (range.layerCount == VK_REMAINING_ARRAY_LAYERS) range.layerCount = info.layers - range.baseArrayLayer;
  return range;
}

ImageView::ImageView(const VkImageViewCreateInfo& info) : view(std::make_shared<pipe::ImageView>(view_of(info))) {}

BufferView::BufferView(Device& device, const VkBufferViewCreateInfo& info)
    : view(std::make_shared<pipe::ImageView>(view_of(device, info))) {}

Sampler::Sampler(const VkSamplerCreateInfo& info) : state(std::make_shared<spinir::Sampler>(state_of(info))) {}

VkResult create_image(Device&, const VkImageCreateInfo& info, VkImage& image) { return create(image, info); }
VkResult create_image_view(Device&, const VkImageViewCreateInfo& info, VkImageView& view) { return create(view, info); }
VkResult create_sampler(Device&, const VkSamplerCreateInfo& info, VkSampler& sampler) { return create(sampler, info); }
VkResult create_buffer_view(Device& device, const VkBufferViewCreateInfo& info, VkBufferView& view) {
  return create(view, device, info);
}

void get_image_memory_requirements(Device& device, Image& image, VkMemoryRequirements& requirements) {
  requirements = requirements_for(device, image.size());
}

void get_image_memory_requirements2(Device& device, const VkImageMemoryRequirementsInfo2& info,
                                    VkMemoryRequirements2& requirements) {
  write_requirements(requirements_for(device, object_of(info.image)->size()), requirements);
}

void get_device_image_memory_requirements(Device& device, const VkDeviceImageMemoryRequirements& info,
                                          VkMemoryRequirements2& requirements) {
  write_requirements(requirements_for(device, Image(*info.pCreateInfo).size()), requirements);
}

VkResult bind_image_memory(Device& device, Image& image, DeviceMemory& memory, VkDeviceSize offset) {
  pipe::ImageInfo info = image.info;
  info.memory = memory.range(offset, image.size());
  image.texels = device.pipe.create_image(info);
  return VK_SUCCESS;
}

VkResult bind_image_memory2(Device& device, std::span<const VkBindImageMemoryInfo> binds) {
  for (const VkBindImageMemoryInfo& bind : binds)
    bind_image_memory(device, *object_of(bind.image), *object_of(bind.memory), bind.memoryOffset);
  return VK_SUCCESS;
}

void get_image_subresource_layout(Device&, Image& image, const VkImageSubresource& part, VkSubresourceLayout& layout) {
  layout = image.layout(part.mipLevel, part.arrayLayer);
}

void get_image_subresource_layout2(Device& device, Image& image, const VkImageSubresource2& part,
                                   VkSubresourceLayout2& layout) {
  get_image_subresource_layout(device, image, part.imageSubresource, layout.subresourceLayout);
}

void get_device_image_subresource_layout(Device& device, const VkDeviceImageSubresourceInfo& info,
                                         VkSubresourceLayout2& layout) {
  Image image(*info.pCreateInfo);
  get_image_subresource_layout2(device, image, *info.pSubresource, layout);
}

}  // namespace spinir::icd
