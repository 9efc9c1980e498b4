#pragma once

#include <optional>

#include "backend/interp/image.h"
#include "nir/image_dimensions.h"
#include "util/sampler.h"

/// Filtering, after Vulkan's chapter "Image Operations" and OpenCL's "Image Addressing and Filtering".
namespace spinir::interp {

using Vec3 = std::array<float, 3>;

/// One sampling of an image that has at least one level.
struct Lookup {
  const Image& image;
  const Sampler& sampler;
  nir::Dim dim;
  bool is_opencl = false;
  Vec3 coord{};  ///< For a cube, a direction.
  float layer = 0;
  std::array<int32_t, 3> offset{};
  std::optional<float> reference{};
};

/// The level of detail that the derivatives give, before any bias and clamp.
float level_of_detail(const Lookup& lookup, const Vec3& ddx, const Vec3& ddy);
/// The level that a biased level of detail reads, with a fraction where two are blended.
float level_read(const Lookup& lookup, float lod);
Texel sample(const Lookup& lookup, float lod);
/// One component of the four texels that linear filtering would blend, in SPIR-V's order.
Texel gather(const Lookup& lookup, float lod, unsigned component);

}  // namespace spinir::interp
