// The two generations of each copy have regions with the same members, so one template serves both.
#include <bit>

#include "drivers/vulkan/command_buffer.h"

namespace spinir::icd {
namespace {

pipe::Rows rows_of(CommandBuffer& commands, const Buffer& buffer, uint64_t offset, uint64_t size) {
  pipe::BufferRange range = commands.borrow(buffer.range(offset, size));
  return {.buffer = std::move(range.buffer), .offset = range.offset};
}

pipe::ImagePlace place_of(CommandBuffer& commands, const Image& image, const VkImageSubresourceLayers& part,
                          const VkOffset3D& at) {
  const uint32_t z = image.info.dim == nir::Dim::d3 ? at.z : part.baseArrayLayer;
  return {commands.borrow(image.bound()), part.mipLevel, {static_cast<uint32_t>(at.x), static_cast<uint32_t>(at.y), z}};
}

/// With layers along z.
Extent extent_of(const Image& image, const VkImageSubresourceLayers& part, const VkExtent3D& extent) {
  const uint32_t layers =
      image.counted({.baseArrayLayer = part.baseArrayLayer, .layerCount = part.layerCount}).layerCount;
  return {extent.width, extent.height, image.info.dim == nir::Dim::d3 ? extent.depth : layers};
}

template <class Region>
void copy_buffer(CommandBuffer& commands, const Buffer& source, const Buffer& dest, std::span<const Region> regions) {
  for (const Region& region : regions) {
    commands.record_command(pipe::Copy{rows_of(commands, dest, region.dstOffset, region.size),
                                       rows_of(commands, source, region.srcOffset, region.size),
                                       {region.size, 1, 1}});
  }
}

template <class Region>
void copy_image(CommandBuffer& commands, const Image& source, const Image& dest, std::span<const Region> regions) {
  for (const Region& region : regions) {
    commands.record_command(pipe::CopyImage{place_of(commands, dest, region.dstSubresource, region.dstOffset),
                                            place_of(commands, source, region.srcSubresource, region.srcOffset),
                                            extent_of(source, region.srcSubresource, region.extent)});
  }
}

enum class Direction : uint8_t { to_image, to_buffer };

template <class Region>
void copy_texels(CommandBuffer& commands, const Buffer& buffer, const Image& image, Direction direction,
                 std::span<const Region> regions) {
  for (const Region& region : regions) {
    const Extent extent = extent_of(image, region.imageSubresource, region.imageExtent);
    const uint64_t texel = image.info.format.size();
    const uint64_t row_pitch = texel * std::max(region.bufferRowLength, extent[0]);
    const uint64_t slice_pitch = row_pitch * std::max(region.bufferImageHeight, extent[1]);
    const uint64_t span = slice_pitch * (extent[2] - 1) + row_pitch * (extent[1] - 1) + texel * extent[0];
    pipe::Rows rows = rows_of(commands, buffer, region.bufferOffset, span);
    rows.row_pitch = row_pitch;
    rows.slice_pitch = slice_pitch;
    pipe::CopyImage copy{place_of(commands, image, region.imageSubresource, region.imageOffset), rows, extent};
    if (direction == Direction::to_buffer) std::swap(copy.dest, copy.source);
    commands.record_command(std::move(copy));
  }
}

}  // namespace

void cmd_copy_buffer(CommandBuffer& commands, Buffer& source, Buffer& dest, std::span<const VkBufferCopy> regions) {
  copy_buffer(commands, source, dest, regions);
}

void cmd_copy_buffer2(CommandBuffer& commands, const VkCopyBufferInfo2& info) {
  copy_buffer(commands, *object_of(info.srcBuffer), *object_of(info.dstBuffer),
              std::span(info.pRegions, info.regionCount));
}

void cmd_copy_image(CommandBuffer& commands, Image& source, VkImageLayout, Image& dest, VkImageLayout,
                    std::span<const VkImageCopy> regions) {
  copy_image(commands, source, dest, regions);
}

void cmd_copy_image2(CommandBuffer& commands, const VkCopyImageInfo2& info) {
  copy_image(commands, *object_of(info.srcImage), *object_of(info.dstImage),
             std::span(info.pRegions, info.regionCount));
}

void cmd_copy_buffer_to_image(CommandBuffer& commands, Buffer& source, Image& dest, VkImageLayout,
                              std::span<const VkBufferImageCopy> regions) {
  copy_texels(commands, source, dest, Direction::to_image, regions);
}

void cmd_copy_buffer_to_image2(CommandBuffer& commands, const VkCopyBufferToImageInfo2& info) {
  copy_texels(commands, *object_of(info.srcBuffer), *object_of(info.dstImage), Direction::to_image,
              std::span(info.pRegions, info.regionCount));
}

void cmd_copy_image_to_buffer(CommandBuffer& commands, Image& source, VkImageLayout, Buffer& dest,
                              std::span<const VkBufferImageCopy> regions) {
  copy_texels(commands, dest, source, Direction::to_buffer, regions);
}

void cmd_copy_image_to_buffer2(CommandBuffer& commands, const VkCopyImageToBufferInfo2& info) {
  copy_texels(commands, *object_of(info.dstBuffer), *object_of(info.srcImage), Direction::to_buffer,
              std::span(info.pRegions, info.regionCount));
}

void cmd_update_buffer(CommandBuffer& commands, Buffer& dest, VkDeviceSize offset, VkDeviceSize size,
                       const void* data) {
  const auto* first = static_cast<const std::byte*>(data);
  commands.record([rows = rows_of(commands, dest, offset, size),
                   bytes = std::make_shared<pipe::Bytes>(first, first + size)](Submission& submission) {
    submission.hold(bytes);
    submission.add(pipe::Copy{rows, {.host = bytes->data()}, {bytes->size(), 1, 1}});
  });
}

void cmd_fill_buffer(CommandBuffer& commands, Buffer& dest, VkDeviceSize offset, VkDeviceSize size, uint32_t word) {
  pipe::BufferRange range = commands.borrow(dest.range(offset, size));
  range.size -= range.size % sizeof word;
  const auto pattern = std::as_bytes(std::span(&word, 1));
  commands.record_command(pipe::Fill{range, {pattern.begin(), pattern.end()}});
}

void cmd_clear_color_image(CommandBuffer& commands, Image& image, VkImageLayout, const VkClearColorValue& color,
                           std::span<const VkImageSubresourceRange> ranges) {
  for (const VkImageSubresourceRange& given : ranges) {
    const VkImageSubresourceRange range = image.counted(given);
    for (uint32_t level = range.baseMipLevel; level < range.baseMipLevel + range.levelCount; ++level) {
      Extent extent = image.extent(level);
      extent[2] *= range.layerCount;
      commands.record_command(pipe::FillImage{{commands.borrow(image.bound()), level, {0, 0, range.baseArrayLayer}},
                                              extent,
                                              std::bit_cast<std::array<uint32_t, 4>>(color)});
    }
  }
}

}  // namespace spinir::icd
