#include "util/texel_format.h"

namespace spinir {

unsigned TexelFormat::channels() const {
  using enum ChannelOrder;
  switch (order) {
    case r:
    case a:
    case intensity:
    case luminance:
    case depth: return 1;
    case rg:
    case ra:
    case rx:
    case depth_stencil: return 2;
    case rgb:
    case rgx:
    case srgb: return 3;
    default: return 4;
  }
}

unsigned TexelFormat::size() const {
  using enum ChannelType;
  switch (type) {
    case snorm8:
    case unorm8:
    case sint8:
    case uint8: return channels();
    case snorm16:
    case unorm16:
    case sint16:
    case uint16:
    case float16: return 2 * channels();
    case sint32:
    case uint32:
    case float32: return 4 * channels();
    case sint64:
    case uint64: return 8 * channels();
    case unorm_565:
    case unorm_555: return 2;
    default: return 4;
  }
}

bool TexelFormat::is_integer() const {
  using enum ChannelType;
  return (type >= sint8 && type <= uint32) || type == uint_1010102_rev || type >= sint64;
}

bool TexelFormat::is_signed_integer() const {
  using enum ChannelType;
  return (type >= sint8 && type <= sint32) || type == sint64;
}

}  // namespace spinir
