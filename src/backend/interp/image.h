#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "util/grid.h"
#include "util/texel_format.h"

namespace spinir::interp {

/// Rows of texels, the samples of each side by side. Along z lie the slices or the layers.
struct ImageLevel {
  std::byte* data = nullptr;
  Extent extent{1, 1, 1};
  uint64_t row_pitch = 0;
  uint64_t slice_pitch = 0;
};

/// An image in the host's memory. Without levels it is a null descriptor.
struct Image {
  std::byte* texel(uint32_t level, const Extent& at, uint32_t sample = 0) const {
    const ImageLevel& rows = levels[level];
    return rows.data + at[2] * rows.slice_pitch + at[1] * rows.row_pitch +
           (uint64_t{at[0]} * samples + sample) * format.size();
  }

  TexelFormat format{};
  std::vector<ImageLevel> levels{};
  uint32_t samples = 1;
  std::array<uint8_t, 4> swizzle{0, 1, 2, 3};  ///< 4 is zero and 5 is one.
};

/// RGBA as a shader sees it: integers extended to 64 bits, or the bits of 32-bit floats.
using Texel = std::array<uint64_t, 4>;

/// Whether the two functions below know the format.
bool is_supported(TexelFormat format);
Texel decode_texel(TexelFormat format, const std::byte* stored);
/// Values out of range saturate.
void encode_texel(TexelFormat format, const Texel& texel, std::byte* stored);
/// `texel` with the channels that the format lacks set as decode_texel() sets them.
Texel complete_texel(TexelFormat format, const Texel& texel);
Texel swizzle_texel(const Image& image, const Texel& texel);

}  // namespace spinir::interp
