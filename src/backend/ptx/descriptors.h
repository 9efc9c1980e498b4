#pragma once

#include <array>
#include <cstdint>

#include "util/sampler.h"
#include "util/texel_layout.h"

/// The bytes that describe a resource to a kernel. Images lie in plain memory, and the kernel itself converts and
/// filters their texels. All zero is a null descriptor.
namespace spinir::backend::ptx {

enum class DescriptorKind : uint8_t { buffer, image, sampler, sampled_image };

struct BufferDescriptor {
  uint64_t address = 0;
  uint32_t size = 0;
  uint32_t zero = 0;
};

/// Rows of texels, the samples of each side by side. The address and the pitches are multiples of a texel's size.
struct LevelDescriptor {
  uint64_t address = 0;
  uint64_t slice_pitch = 0;
  std::array<uint32_t, 3> extent{};  ///< Along z lie the slices or the layers.
  uint32_t row_pitch = 0;
};

/// Where one of a shader's four channels comes from.
struct ChannelDescriptor {
  static constexpr uint8_t kSrgb = 1;
  static constexpr uint8_t kOne = 2;     ///< Without a width, the channel is one and not zero.
  static constexpr uint8_t kStored = 4;  ///< A store writes it.
  static constexpr uint8_t kHasBorder = 8;

  uint8_t first = 0;  ///< In bits.
  uint8_t width = 0;
  uint8_t border = 0;  ///< Under kHasBorder, the channel of a border colour that takes its place.
  uint8_t flags = 0;
};

struct ImageDescriptor {
  /// For a format of the interpreter's. In `swizzle`, 4 is zero and 5 is one.
  void set_format(TexelFormat texel, const std::array<uint8_t, 4>& swizzle);

  LevelDescriptor base;
  std::array<ChannelDescriptor, 4> channels{};
  /// If there are several levels: the address of the descriptors of all of them.
  uint64_t level_table = 0;
  uint16_t unused = 0;
  TexelFormat format{ChannelOrder{}, ChannelType{}};
  uint8_t levels = 0;
  uint8_t samples = 0;
  uint8_t texel_size = 0;
  Encoding encoding{};
};

struct SamplerDescriptor {
  /// The fields of `modes`, from its lowest bits.
  enum Mode : uint8_t { kMag, kMin, kMip, kWrap, kNormalized = kWrap + 3, kComparison, kReduction };
  static constexpr unsigned kModeBits = 3;

  static SamplerDescriptor of(const Sampler& sampler);

  uint32_t modes = 0;
  float lod_bias = 0;
  float min_lod = 0;
  float max_lod = 0;
  std::array<float, 4> border{};
};

/// That of a sampled image is an image's and then a sampler's.
constexpr uint32_t descriptor_size(DescriptorKind kind) {
  constexpr std::array<uint32_t, 4> kSizes = {sizeof(BufferDescriptor), sizeof(ImageDescriptor),
                                              sizeof(SamplerDescriptor),
                                              sizeof(ImageDescriptor) + sizeof(SamplerDescriptor)};
  return kSizes[static_cast<unsigned>(kind)];
}

static_assert(sizeof(ImageDescriptor) == 64 && sizeof(SamplerDescriptor) == 32);

}  // namespace spinir::backend::ptx
