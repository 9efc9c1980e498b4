// Copies and fills.

#include <algorithm>
#include <cstring>

#include "pipe/checks.h"
#include "pipe/color.h"
#include "pipe/image_layout.h"
#include "pipe/vulkan/recorder.h"
#include "pipe/vulkan/resources.h"
#include "spinir/util/error.h"

namespace spinir::pipe::vulkan {
namespace {

using Size = std::array<uint64_t, 3>;
using Side = std::variant<ImagePlace, Rows>;

std::shared_ptr<Buffer> temporary(const Recorder& recorder, const Size& size, Placement placement) {
  return std::make_shared<VulkanBuffer>(recorder.context, size[0] * size[1] * size[2], placement);
}

/// The offsets of the rows on both sides, joined where they follow each other.
std::vector<VkBufferCopy> runs_of(const Rows& dest, const Rows& source, const Size& size) {
  std::vector<VkBufferCopy> runs;
  for (uint64_t z = 0; z < size[2]; ++z) {
    for (uint64_t y = 0; y < size[1]; ++y) {
      const uint64_t from = source.offset + z * source.slice_pitch + y * source.row_pitch;
      const uint64_t to = dest.offset + z * dest.slice_pitch + y * dest.row_pitch;
      if (runs.empty() || runs.back().srcOffset + runs.back().size != from ||
          runs.back().dstOffset + runs.back().size != to)
        runs.push_back({from, to, 0});
      runs.back().size += size[0];
    }
  }
  return runs;
}

std::byte* host_side(const Rows& rows) { return rows.buffer ? rows.buffer->mapped : rows.host; }

void copy_on_device(Recorder& recorder, Rows dest, Rows source, const Size& size) {
  const VkDescriptorBufferInfo to = locate({dest.buffer, dest.offset});
  const VkDescriptorBufferInfo from = locate({source.buffer, source.offset});
  recorder.keep(dest.buffer);
  recorder.keep(source.buffer);
  dest.offset = to.offset;
  source.offset = from.offset;
  const std::vector<VkBufferCopy> runs = runs_of(dest, source, size);
  recorder.context.vk.vkCmdCopyBuffer(recorder.next(), from.buffer, to.buffer, runs.size(), runs.data());
}

Bytes repeat(const Bytes& pattern, uint64_t size) {
  Bytes bytes(size);
  for (uint64_t at = 0; at < size; at += pattern.size()) std::ranges::copy(pattern, &bytes[at]);
  return bytes;
}

/// The texels of a texel buffer are plain rows.
Side simplified(const Side& side, const Extent& extent) {
  const auto* place = std::get_if<ImagePlace>(&side);
  if (!place) return side;
  check_region(*place, extent);
  const ImageInfo& info = place->image->info;
  if (info.dim != nir::Dim::buffer) return side;
  return Rows{info.memory.buffer, nullptr, info.memory.offset + uint64_t{place->origin[0]} * info.format.size()};
}

VkBufferImageCopy region_of(const VkDescriptorBufferInfo& packed, const ImagePlace& place, const Extent& extent) {
  const bool is_3d = place.image->info.dim == nir::Dim::d3;
  const auto [x, y, z] = place.origin;
  return {.bufferOffset = packed.offset,
          .imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, place.level, is_3d ? 0 : z, is_3d ? 1 : extent[2]},
          .imageOffset = {static_cast<int32_t>(x), static_cast<int32_t>(y), static_cast<int32_t>(is_3d ? z : 0)},
          .imageExtent = {extent[0], extent[1], is_3d ? extent[2] : 1}};
}

VkImage handle_of(const ImagePlace& place) { return static_cast<const VulkanImage&>(*place.image).handle.get(); }

}  // namespace

void record(Recorder& recorder, const Copy& command) {
  const Size& size = command.size;
  if (std::ranges::min(size) == 0) return;
  const Rows dest = checked_rows(command.dest, size);
  const Rows source = checked_rows(command.source, size);
  if (dest.buffer && source.buffer) return copy_on_device(recorder, dest, source, size);
  if (!host_side(dest) || !host_side(source)) {
    require(dest.buffer || source.buffer, "a side of the copy is neither a buffer nor the host's memory");
    const Rows staging{temporary(recorder, size, Placement::host)};
    record(recorder, Copy{staging, source, size});
    return record(recorder, Copy{dest, staging, size});
  }
  recorder.flush();
  for (const VkBufferCopy& run : runs_of(dest, source, size))
    std::memmove(host_side(dest) + run.dstOffset, host_side(source) + run.srcOffset, run.size);
}

// Going through packed rows meets all of Vulkan's rules on alignments, pitches and formats.
void record(Recorder& recorder, const CopyImage& command) {
  const ImagePlace& counted = image_side(command);
  const Extent& extent = command.extent;
  const Size size = size_in(counted, extent);
  if (std::ranges::min(size) == 0) return;
  const Side dest = simplified(command.dest, extent);
  const Side source = simplified(command.source, extent);
  const bool is_on_host = std::ranges::any_of(std::array{&dest, &source}, [](const Side* side) {
    return std::holds_alternative<Rows>(*side) && !std::get<Rows>(*side).buffer;
  });
  const Rows packed{temporary(recorder, size, is_on_host ? Placement::host : Placement::device)};
  const VkDescriptorBufferInfo buffer = locate({packed.buffer});
  const DeviceFunctions& vk = recorder.context.vk;
  if (const auto* place = std::get_if<ImagePlace>(&source)) {
    require(place->image->info.format.size() == counted.image->info.format.size(),
            "the images of a copy have texels of different sizes");
    recorder.keep(packed.buffer);
    const VkBufferImageCopy region = region_of(buffer, *place, extent);
    vk.vkCmdCopyImageToBuffer(recorder.next(), handle_of(*place), VK_IMAGE_LAYOUT_GENERAL, buffer.buffer, 1, &region);
  } else {
    record(recorder, Copy{packed, std::get<Rows>(source), size});
  }
  if (const auto* place = std::get_if<ImagePlace>(&dest)) {
    recorder.keep(packed.buffer);
    const VkBufferImageCopy region = region_of(buffer, *place, extent);
    vk.vkCmdCopyBufferToImage(recorder.next(), buffer.buffer, handle_of(*place), VK_IMAGE_LAYOUT_GENERAL, 1, &region);
  } else {
    record(recorder, Copy{std::get<Rows>(dest), packed, size});
  }
}

void record(Recorder& recorder, const Fill& command) {
  const VkDescriptorBufferInfo dest = locate(command.dest);
  const Bytes& pattern = command.pattern;
  check_pattern(pattern, dest.range);
  if (dest.range == 0) return;
  uint32_t word = 0;
  if (sizeof word % pattern.size() == 0 && (dest.offset | dest.range) % sizeof word == 0) {
    std::memcpy(&word, repeat(pattern, sizeof word).data(), sizeof word);
    return recorder.context.vk.vkCmdFillBuffer(recorder.next(), dest.buffer, dest.offset, dest.range, word);
  }
  Bytes bytes = repeat(pattern, dest.range);
  record(recorder,
         Copy{{command.dest.buffer, nullptr, command.dest.offset}, {nullptr, bytes.data()}, {dest.range, 1, 1}});
}

void record(Recorder& recorder, const FillImage& command) {
  check_region(command.dest, command.extent);
  const TexelFormat format = command.dest.image->info.format;
  const auto [width, height, depth] = command.extent;
  Bytes bytes = repeat(encode_color(format, command.color), uint64_t{width} * height * depth * format.size());
  record(recorder, CopyImage{command.dest, Rows{nullptr, bytes.data()}, command.extent});
}

}  // namespace spinir::pipe::vulkan
