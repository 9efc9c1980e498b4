#include "pipe/image_layout.h"

#include <algorithm>

#include "pipe/checks.h"
#include "spinir/util/error.h"

namespace spinir::pipe {
namespace {

/// Saturates far enough below 2^64 that the sizes of all levels can be added.
uint64_t product(uint64_t a, uint64_t b) { return std::min(__uint128_t{a} * b, __uint128_t{1} << 56); }

uint64_t row_size(const ImageInfo& info, const interp::ImageLevel& rows) {
  return product(uint64_t{rows.extent[0]} * info.format.size(), info.samples);
}

interp::ImageLevel level_of(const ImageInfo& info, uint32_t level) {
  interp::ImageLevel rows;
  for (unsigned i = 0; i < 3; ++i) rows.extent[i] = std::max(info.extent[i] >> level, 1U);
  if (info.dim != nir::Dim::d3) rows.extent[2] = info.layers;
  const bool has_pitches = info.memory.buffer != nullptr;
  rows.row_pitch = std::max(row_size(info, rows), has_pitches ? info.row_pitch : 0);
  rows.slice_pitch = std::max(product(rows.row_pitch, rows.extent[1]), has_pitches ? info.slice_pitch : 0);
  return rows;
}

uint64_t size_of(const ImageInfo& info, const interp::ImageLevel& rows) {
  return product(rows.slice_pitch, rows.extent[2] - 1) + product(rows.row_pitch, rows.extent[1] - 1) +
         row_size(info, rows);
}

}  // namespace

uint64_t linear_size(const ImageInfo& info, uint64_t limit) {
  if (!interp::is_supported(info.format)) fail(ErrorCode::unsupported, "the device lacks this texel format");
  check_shape(info);
  uint64_t size = 0;
  for (uint32_t level = 0; level < info.levels; ++level) size += size_of(info, level_of(info, level));
  if (size > limit) fail(ErrorCode::limit, "an image is larger than ", limit, " bytes");
  if (info.memory.buffer) {
    check_range(info.memory);
    require(size <= info.memory.size, "an image needs ", size, " bytes, and its buffer has ", info.memory.size);
  }
  return size;
}

interp::Image lay_out(const ImageInfo& info, std::byte* data) {
  interp::Image image{.format = info.format, .samples = info.samples};
  for (uint32_t level = 0; level < info.levels; ++level) {
    interp::ImageLevel& rows = image.levels.emplace_back(level_of(info, level));
    rows.data = std::exchange(data, data + size_of(info, rows));
  }
  return image;
}

interp::Image view_of(const interp::Image& whole, const ImageView& view) {
  const ImageInfo& info = view.image->info;
  require(view.format.size() == info.format.size() && interp::is_supported(view.format),
          "a view's format does not fit its image");
  check_view(view);
  interp::Image image{.format = view.format, .samples = info.samples};
  for (interp::ImageLevel level : std::span(whole.levels).subspan(view.first_level, view.levels)) {
    level.data += view.first_layer * level.slice_pitch;
    if (info.dim != nir::Dim::d3) level.extent[2] = view.layers;
    image.levels.push_back(level);
  }
  for (unsigned i = 0; i < 4; ++i) image.swizzle[i] = static_cast<uint8_t>(view.swizzle[i]);
  return image;
}

const ImagePlace& image_side(const CopyImage& command) {
  const auto* image =
      std::get_if<ImagePlace>(std::holds_alternative<Rows>(command.dest) ? &command.source : &command.dest);
  require(image != nullptr, "neither side of the copy is an image");
  return *image;
}

std::array<uint64_t, 3> size_in(const ImagePlace& place, const Extent& extent) {
  const ImageInfo& info = place.image->info;
  return {uint64_t{extent[0]} * info.format.size() * info.samples, extent[1], extent[2]};
}

std::byte* checked_corner(const interp::Image& whole, const ImagePlace& place, const std::array<uint64_t, 3>& size) {
  require(place.level < whole.levels.size(), "the image has no level ", place.level);
  const Extent& extent = whole.levels[place.level].extent;
  const std::array<uint64_t, 3> scale = size_in(place, {1, 1, 1});
  for (unsigned i = 0; i < 3; ++i)
    require(place.origin[i] * scale[i] + size[i] <= extent[i] * scale[i], "a region is not within its image");
  return whole.texel(place.level, place.origin);
}

}  // namespace spinir::pipe
