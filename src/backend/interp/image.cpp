#include "backend/interp/image.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "nir/eval/float_format.h"
#include "util/texel_layout.h"

namespace spinir::interp {
namespace {

float as_float(uint64_t bits) { return std::bit_cast<float>(static_cast<uint32_t>(bits)); }
uint64_t bits_of(double value) { return std::bit_cast<uint32_t>(static_cast<float>(value)); }
uint64_t one_in(TexelFormat format) { return format.is_integer() ? 1 : bits_of(1); }
nir::FloatFormat small_float(unsigned width) { return {5, static_cast<uint8_t>(width - 5)}; }

double from_srgb(double value) { return value <= 0.04045 ? value / 12.92 : std::pow((value + 0.055) / 1.055, 2.4); }
double to_srgb(double value) { return value <= 0.0031308 ? value * 12.92 : 1.055 * std::pow(value, 1 / 2.4) - 0.055; }

uint64_t decode_channel(Encoding encoding, unsigned width, uint64_t bits) {
  const int64_t extended = nir::sign_extend(bits, width);
  switch (encoding) {
    case Encoding::unorm: return bits_of(static_cast<double>(bits) / static_cast<double>(nir::bit_mask(width)));
    case Encoding::snorm:
      return bits_of(std::max(-1.0, static_cast<double>(extended) / static_cast<double>(nir::bit_mask(width - 1))));
    case Encoding::sint: return extended;
    case Encoding::sfloat: return width == 32 ? bits : bits_of(nir::kFloat16.decode(bits));
    case Encoding::ufloat: return bits_of(small_float(width).decode(bits));
    default: return bits;
  }
}

uint64_t normalize(float value, float least, unsigned magnitude_bits) {
  if (std::isnan(value)) return 0;
  return std::lrint(std::clamp(value, least, 1.0F) * static_cast<float>(nir::bit_mask(magnitude_bits)));
}

uint64_t encode_channel(Encoding encoding, unsigned width, uint64_t value) {
  const auto most = static_cast<int64_t>(nir::bit_mask(width - 1));
  const float real = as_float(value);
  switch (encoding) {
    case Encoding::unorm: return normalize(real, 0, width);
    case Encoding::snorm: return normalize(real, -1, width - 1);
    case Encoding::sint: return std::clamp(static_cast<int64_t>(value), -most - 1, most);
    case Encoding::sfloat: return width == 32 ? value : nir::kFloat16.encode(real);
    case Encoding::ufloat: return real < 0 ? 0 : small_float(width).encode(real, {}, std::isfinite(real));
    default: return std::min(value, nir::bit_mask(width));
  }
}

}  // namespace

bool is_supported(TexelFormat format) {
  using enum ChannelOrder;
  using enum ChannelType;
  const ChannelOrder order = format.order;
  if (order > abgr || format.type > uint64) return false;
  switch (format.type) {
    case unorm_565:
    case unorm_555:
    case unorm_101010: return order == rgb || order == rgbx;
    case unorm_101010_2: return order == rgba;
    case unorm_1010102_rev:
    case uint_1010102_rev: return order == rgba || order == bgra;
    case ufloat_111110_rev: return order == rgb;
    case sint64:
    case uint64: return order == r;
    case unorm24: return false;
    default: break;
  }
  switch (order) {
    case r:
    case a:
    case rg:
    case ra:
    case rgba: return true;
    case bgra:
    case argb:
    case abgr: return format.size() == 4;
    case intensity:
    case luminance: return !format.is_integer();
    case depth: return format.type == unorm16 || format.type == float32;
    case srgba:
    case sbgra: return format.type == unorm8;
    default: return false;
  }
}

Texel complete_texel(TexelFormat format, const Texel& texel) {
  Texel whole{0, 0, 0, one_in(format)};
  const std::array<uint8_t, 4> channels = channels_of(format.order);
  for (unsigned i = 0; i < format.channels(); ++i) whole[channels[i]] = texel[channels[i]];
  if (format.order == ChannelOrder::intensity) whole.fill(texel[0]);
  if (format.order == ChannelOrder::luminance) whole[1] = whole[2] = texel[0];
  return whole;
}

// No channel straddles two of these words.
using Words = std::array<uint64_t, 2>;

Texel decode_texel(TexelFormat format, const std::byte* stored) {
  Words words{};
  std::memcpy(words.data(), stored, format.size());
  const TexelLayout layout = layout_of(format);
  const std::array<uint8_t, 4> channels = channels_of(format.order);
  Texel texel{0, 0, 0, one_in(format)};
  for (unsigned i = 0; i < layout.count; ++i) {
    const uint64_t bits = words[layout.first[i] / 64] >> layout.first[i] % 64 & nir::bit_mask(layout.width[i]);
    uint64_t& value = texel[channels[i]] = decode_channel(layout.encoding, layout.width[i], bits);
    if (is_srgb(format.order) && channels[i] != 3) value = bits_of(from_srgb(as_float(value)));
  }
  return complete_texel(format, texel);
}

void encode_texel(TexelFormat format, const Texel& texel, std::byte* stored) {
  Words words{};
  const TexelLayout layout = layout_of(format);
  const std::array<uint8_t, 4> channels = channels_of(format.order);
  for (unsigned i = 0; i < layout.count; ++i) {
    uint64_t value = texel[channels[i]];
    if (is_srgb(format.order) && channels[i] != 3) value = bits_of(to_srgb(as_float(value)));
    const uint64_t bits = encode_channel(layout.encoding, layout.width[i], value) & nir::bit_mask(layout.width[i]);
    words[layout.first[i] / 64] |= bits << layout.first[i] % 64;
  }
  std::memcpy(stored, words.data(), format.size());
}

Texel swizzle_texel(const Image& image, const Texel& texel) {
  const std::array<uint64_t, 6> choices = {texel[0], texel[1], texel[2], texel[3], 0, one_in(image.format)};
  Texel result;
  for (unsigned i = 0; i < 4; ++i) result[i] = choices[image.swizzle[i]];
  return result;
}

}  // namespace spinir::interp
