#pragma once

#include <array>

#include "util/texel_format.h"

namespace spinir {

enum class Encoding : uint8_t { unorm, snorm, uint, sint, sfloat, ufloat };

/// Where the stored channels lie, in bits from the start of the texel.
struct TexelLayout {
  Encoding encoding;
  unsigned count;
  std::array<uint8_t, 4> first;
  std::array<uint8_t, 4> width;
};

TexelLayout layout_of(TexelFormat format);
/// The place in RGBA of each stored channel.
std::array<uint8_t, 4> channels_of(ChannelOrder order);
constexpr bool is_srgb(ChannelOrder order) { return order >= ChannelOrder::srgb && order <= ChannelOrder::sbgra; }

}  // namespace spinir
