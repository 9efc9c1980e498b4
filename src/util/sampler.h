#pragma once

#include <array>
#include <cstdint>

namespace spinir {

enum class Filter : uint8_t { nearest, linear };
enum class Wrap : uint8_t { repeat, mirrored_repeat, clamp_to_edge, clamp_to_border, mirror_clamp_to_edge };
/// The values are those of VkCompareOp.
enum class Comparison : uint8_t { never, less, equal, less_equal, greater, not_equal, greater_equal, always };
enum class Reduction : uint8_t { average, min, max };

/// How an image is sampled. It is a plain value; a device that needs objects for samplers keeps a cache of them.
struct Sampler {
  /// From the bits of an OpenCL C sampler initializer.
  static constexpr Sampler from_opencl(uint32_t bits) {
    constexpr std::array kWraps = {Wrap::clamp_to_edge, Wrap::clamp_to_edge, Wrap::clamp_to_border, Wrap::repeat,
                                   Wrap::mirrored_repeat};
    const unsigned addressing = bits >> 1 & 7;
    const Wrap mode = kWraps[addressing < kWraps.size() ? addressing : 0];
    const Filter filter = (bits & 0x20) != 0 ? Filter::linear : Filter::nearest;
    return {.mag_filter = filter, .min_filter = filter, .wrap = {mode, mode, mode}, .normalized = (bits & 1) != 0};
  }
  bool operator==(const Sampler&) const = default;

  Filter mag_filter = Filter::nearest;
  Filter min_filter = Filter::nearest;
  Filter mip_filter = Filter::nearest;
  std::array<Wrap, 3> wrap{Wrap::clamp_to_edge, Wrap::clamp_to_edge, Wrap::clamp_to_edge};
  bool normalized = true;
  Comparison comparison = Comparison::always;  ///< For instructions that have a comparator.
  Reduction reduction = Reduction::average;
  float lod_bias = 0;
  float min_lod = 0;
  float max_lod = 1000;
  /// RGBA, as integers for an integer image. Channels that the image lacks take their usual 0 or 1 instead.
  std::array<float, 4> border{};
};

}  // namespace spinir
