#include "util/texel_layout.h"

namespace spinir {

TexelLayout layout_of(TexelFormat format) {
  const auto plain = [&](Encoding encoding) {
    TexelLayout layout{encoding, format.channels(), {}, {}};
    layout.width.fill(8 * format.size() / layout.count);
    for (unsigned i = 0; i < layout.count; ++i) layout.first[i] = i * layout.width[i];
    return layout;
  };
  using enum ChannelType;
  switch (format.type) {
    case unorm8:
    case unorm16: return plain(Encoding::unorm);
    case snorm8:
    case snorm16: return plain(Encoding::snorm);
    case float16:
    case float32: return plain(Encoding::sfloat);
    case unorm_565: return {Encoding::unorm, 3, {11, 5, 0}, {5, 6, 5}};
    case unorm_555: return {Encoding::unorm, 3, {10, 5, 0}, {5, 5, 5}};
    case unorm_101010: return {Encoding::unorm, 3, {20, 10, 0}, {10, 10, 10}};
    case unorm_101010_2: return {Encoding::unorm, 4, {22, 12, 2, 0}, {10, 10, 10, 2}};
    case unorm_1010102_rev: return {Encoding::unorm, 4, {0, 10, 20, 30}, {10, 10, 10, 2}};
    case uint_1010102_rev: return {Encoding::uint, 4, {0, 10, 20, 30}, {10, 10, 10, 2}};
    case ufloat_111110_rev: return {Encoding::ufloat, 3, {0, 11, 22}, {11, 11, 10}};
    default: return plain(format.is_signed_integer() ? Encoding::sint : Encoding::uint);
  }
}

std::array<uint8_t, 4> channels_of(ChannelOrder order) {
  using enum ChannelOrder;
  switch (order) {
    case a: return {3};
    case ra: return {0, 3};
    case bgra:
    case sbgra: return {2, 1, 0, 3};
    case argb: return {3, 0, 1, 2};
    case abgr: return {3, 2, 1, 0};
    default: return {0, 1, 2, 3};
  }
}

}  // namespace spinir
