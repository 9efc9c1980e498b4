#pragma once

#include "backend/interp/image.h"
#include "nir/eval/lanes.h"
#include "pipe/resources.h"

namespace spinir::pipe {

/// The texel that FillImage stores.
inline Bytes encode_color(TexelFormat format, const std::array<uint32_t, 4>& color) {
  const nir::DefaultFloatEnvironment environment;
  interp::Texel wide;
  for (unsigned i = 0; i < 4; ++i)
    wide[i] = format.is_signed_integer() ? int64_t{static_cast<int32_t>(color[i])} : int64_t{color[i]};
  Bytes texel(format.size());
  interp::encode_texel(format, wide, texel.data());
  return texel;
}

}  // namespace spinir::pipe
