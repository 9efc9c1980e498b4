#include "pipe/checks.h"

#include <algorithm>
#include <bit>

#include "spinir/util/error.h"

namespace spinir::pipe {

void check_limit(uint64_t wanted, uint64_t most, std::string_view what) {
  if (wanted > most) fail(ErrorCode::limit, "the shader needs ", wanted, " ", what, ", and the device has ", most);
}

void check_range(const BufferRange& range) {
  const uint64_t size = range.buffer->size;
  require(range.offset <= size && range.size <= size - range.offset, range.size, " bytes at offset ", range.offset,
          " are not within a buffer of ", size);
}

void check_shape(const ImageInfo& info) {
  require(std::ranges::min(info.extent) != 0 && info.layers != 0 && info.samples != 0, "an image is empty");
  require(info.levels != 0 && info.levels <= std::bit_width(std::ranges::max(info.extent)), "an image cannot have ",
          info.levels, " levels");
}

void check_view(const ImageView& view) {
  const ImageInfo& info = view.image->info;
  require(view.levels != 0 && uint64_t{view.first_level} + view.levels <= info.levels,
          "a view's levels are not in its image");
  require(view.layers != 0 && uint64_t{view.first_layer} + view.layers <= info.layers,
          "a view's layers are not in its image");
}

void check_region(const ImagePlace& place, const Extent& extent) {
  const ImageInfo& info = place.image->info;
  require(place.level < info.levels, "the image has no level ", place.level);
  for (unsigned i = 0; i < 3; ++i) {
    const uint32_t end = i == 2 && info.dim != nir::Dim::d3 ? info.layers : std::max(info.extent[i] >> place.level, 1U);
    require(uint64_t{place.origin[i]} + extent[i] <= end, "a region is not within its image");
  }
}

void check_pattern(std::span<const std::byte> pattern, uint64_t size) {
  require(!pattern.empty() && size % pattern.size() == 0, "a fill is no whole number of patterns");
}

Rows checked_rows(Rows rows, const std::array<uint64_t, 3>& size) {
  if (rows.row_pitch == 0) rows.row_pitch = size[0];
  if (rows.slice_pitch == 0) rows.slice_pitch = rows.row_pitch * size[1];
  const __uint128_t span =
      __uint128_t{rows.slice_pitch} * (size[2] - 1) + __uint128_t{rows.row_pitch} * (size[1] - 1) + size[0];
  if (rows.buffer)
    check_range({rows.buffer, rows.offset, static_cast<uint64_t>(std::min<__uint128_t>(span, UINT64_MAX))});
  return rows;
}

}  // namespace spinir::pipe
