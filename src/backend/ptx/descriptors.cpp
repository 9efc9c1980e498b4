#include "backend/ptx/descriptors.h"

#include <algorithm>

namespace spinir::backend::ptx {

void ImageDescriptor::set_format(TexelFormat texel, const std::array<uint8_t, 4>& swizzle) {
  constexpr ChannelDescriptor kOne{.flags = ChannelDescriptor::kOne};
  std::array<ChannelDescriptor, 6> choices{};
  choices[3] = choices[5] = kOne;
  const TexelLayout layout = layout_of(texel);
  for (unsigned i = 0; i < layout.count; ++i) {
    const uint8_t place = channels_of(texel.order)[i];
    // Of 64 bits, an access of 32 sees the low half.
    choices[place] = {layout.first[i], std::min<uint8_t>(layout.width[i], 32), 0, ChannelDescriptor::kStored};
    if (is_srgb(texel.order) && place != 3) choices[place].flags |= ChannelDescriptor::kSrgb;
  }
  for (unsigned i = 0; i < texel.channels(); ++i) {
    const uint8_t place = channels_of(texel.order)[i];
    choices[place].border = place;
    choices[place].flags |= ChannelDescriptor::kHasBorder;
  }
  const unsigned copies = texel.order == ChannelOrder::intensity ? 3 : texel.order == ChannelOrder::luminance ? 2 : 0;
  std::fill_n(choices.begin() + 1, copies,
              ChannelDescriptor{choices[0].first, choices[0].width, 0, ChannelDescriptor::kHasBorder});

  for (unsigned i = 0; i < 4; ++i) channels[i] = choices[swizzle[i]];
  format = texel;
  texel_size = texel.size();
  encoding = layout.encoding;
}

SamplerDescriptor SamplerDescriptor::of(const Sampler& sampler) {
  SamplerDescriptor result{0, sampler.lod_bias, sampler.min_lod, sampler.max_lod, sampler.border};
  const auto set = [&](unsigned mode, auto value) { result.modes |= static_cast<uint32_t>(value) << mode * kModeBits; };
  set(kMag, sampler.mag_filter);
  set(kMin, sampler.min_filter);
  set(kMip, sampler.mip_filter);
  for (unsigned i = 0; i < 3; ++i) set(kWrap + i, sampler.wrap[i]);
  set(kNormalized, sampler.normalized);
  set(kComparison, sampler.comparison);
  set(kReduction, sampler.reduction);
  return result;
}

}  // namespace spinir::backend::ptx
