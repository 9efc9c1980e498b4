#pragma once

#include <cstdint>

namespace spinir {

/// The channels of a texel, from the lowest address. The values count from CL_R, as image_deref_order does.
enum class ChannelOrder : uint8_t {
  r,
  a,
  rg,
  ra,
  rgb,
  rgba,
  bgra,
  argb,
  intensity,
  luminance,
  rx,
  rgx,
  rgbx,
  depth,
  depth_stencil,
  srgb,
  srgbx,
  srgba,
  sbgra,
  abgr,
};

/// The encoding of the channels. The values count from CL_SNORM_INT8, as image_deref_format does; those after
/// unorm_101010_2 are Vulkan's alone. A packed type holds all channels in one word, the first in its highest bits, but
/// for the `rev` types, which have it in the lowest.
enum class ChannelType : uint8_t {
  snorm8,
  snorm16,
  unorm8,
  unorm16,
  unorm_565,
  unorm_555,
  unorm_101010,
  sint8,
  sint16,
  sint32,
  uint8,
  uint16,
  uint32,
  float16,
  float32,
  unorm24,
  unorm_101010_2,
  unorm_1010102_rev,
  uint_1010102_rev,
  ufloat_111110_rev,
  sint64,
  uint64,
};

struct TexelFormat {
  /// How many channels are stored.
  unsigned channels() const;
  /// In bytes.
  unsigned size() const;
  /// Whether shaders see integers, and not floats.
  bool is_integer() const;
  bool is_signed_integer() const;
  bool operator==(const TexelFormat&) const = default;

  ChannelOrder order = ChannelOrder::rgba;
  ChannelType type = ChannelType::unorm8;
};

}  // namespace spinir
