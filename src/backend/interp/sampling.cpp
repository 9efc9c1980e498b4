#include "backend/interp/sampling.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace spinir::interp {
namespace {

using nir::Dim;
using Point = std::array<int64_t, 3>;
using Color = std::array<double, 4>;

using nir::kCubeFaces;

float as_float(uint64_t bits) { return std::bit_cast<float>(static_cast<uint32_t>(bits)); }
uint64_t bits_of(double value) { return std::bit_cast<uint32_t>(static_cast<float>(value)); }
/// Unlike std::clamp, it takes NaN and bounds in either order.
float clamp(float value, float least, float most) { return std::fmin(std::fmax(value, least), most); }
int64_t floor_of(float value) { return static_cast<int64_t>(std::floor(clamp(value, -0x1p40F, 0x1p40F))); }
int64_t modulo(int64_t value, int64_t size) { return (value % size + size) % size; }
int64_t mirror(int64_t value) { return value >= 0 ? value : -1 - value; }

/// Nothing for a texel of the border.
std::optional<uint32_t> wrap(int64_t i, int64_t size, Wrap mode) {
  switch (mode) {
    case Wrap::repeat: return modulo(i, size);
    case Wrap::mirrored_repeat: return size - 1 - mirror(modulo(i, 2 * size) - size);
    case Wrap::mirror_clamp_to_edge: return std::min(mirror(i), size - 1);
    case Wrap::clamp_to_border: return i >= 0 && i < size ? std::optional<uint32_t>(i) : std::nullopt;
    default: return std::clamp<int64_t>(i, 0, size - 1);
  }
}

/// How the axes s and t of a cube's face, and its normal, lie in space.
struct Face {
  static unsigned facing(const Vec3& direction) {
    const Vec3 size = {std::fabs(direction[0]), std::fabs(direction[1]), std::fabs(direction[2])};
    const unsigned nearer = size[1] >= size[0] ? 1 : 0;
    const unsigned axis = size[2] >= size[nearer] ? 2 : nearer;
    return 2 * axis + (direction[axis] < 0 ? 1 : 0);
  }
  Vec3 from_space(const Vec3& v) const { return {sign[0] * v[axis[0]], sign[1] * v[axis[1]], sign[2] * v[axis[2]]}; }
  Vec3 to_space(const Vec3& v) const {
    Vec3 direction{};
    for (unsigned i = 0; i < 3; ++i) direction[axis[i]] = sign[i] * v[i];
    return direction;
  }

  std::array<uint8_t, 3> axis;
  Vec3 sign;
};

constexpr std::array<Face, kCubeFaces> kCube = {{{{2, 1, 0}, {-1, -1, 1}},
                                                 {{2, 1, 0}, {1, -1, -1}},
                                                 {{0, 2, 1}, {1, 1, 1}},
                                                 {{0, 2, 1}, {1, -1, -1}},
                                                 {{0, 1, 2}, {1, -1, 1}},
                                                 {{0, 1, 2}, {-1, -1, -1}}}};

Vec3 face_coordinate(unsigned face, const Vec3& direction) {
  const Vec3 on_face = kCube[face].from_space(direction);
  return {0.5F * on_face[0] / on_face[2] + 0.5F, 0.5F * on_face[1] / on_face[2] + 0.5F, 0};
}

bool passes(Comparison comparison, float reference, float value) {
  // The bits of a VkCompareOp stand for less, equal and greater.
  const auto bits = static_cast<unsigned>(comparison);
  if (std::isunordered(reference, value))
    return comparison == Comparison::not_equal || comparison == Comparison::always;
  return (bits >> (reference < value ? 0 : reference == value ? 1 : 2) & 1) != 0;
}

/// A lookup in one level.
class LevelReader {
 public:
  LevelReader(const Lookup& lookup, uint32_t level)
      : lookup_(lookup),
        level_(level),
        extent_(lookup.image.levels[level].extent),
        axes_(is_cube() ? 2 : dimensions_of(lookup.dim)),
        face_(is_cube() ? Face::facing(lookup.coord) : 0) {
    const uint32_t per_layer = is_cube() ? kCubeFaces : 1;
    const int64_t last = std::max(extent_[2] / per_layer, 1U) - 1;
    first_layer_ = per_layer * std::clamp<int64_t>(floor_of(std::nearbyint(lookup.layer)), 0, last);
    const Vec3 coord = is_cube() ? face_coordinate(face_, lookup.coord) : lookup.coord;
    for (unsigned i = 0; i < axes_; ++i) position_[i] = unnormalize(coord[i], i);
  }

  Texel nearest() const {
    Point point{};
    for (unsigned i = 0; i < axes_; ++i) {
      point[i] = floor_of(position_[i]) + lookup_.offset[i];
      if (is_cube()) point[i] = std::clamp<int64_t>(point[i], 0, extent_[i] - 1);
    }
    return read(point);
  }

  /// Bit i of `corner` chooses the upper neighbour along axis i.
  Texel neighbour(unsigned corner) const {
    Point point{};
    for (unsigned i = 0; i < axes_; ++i)
      point[i] = floor_of(position_[i] - 0.5F) + lookup_.offset[i] + (corner >> i & 1);
    return read(point);
  }

  double weight(unsigned corner) const {
    double product = 1;
    for (unsigned i = 0; i < axes_; ++i) {
      const double fraction = clamp(position_[i] - 0.5F - std::floor(position_[i] - 0.5F), 0, 1);
      product *= (corner >> i & 1) != 0 ? fraction : 1 - fraction;
    }
    return product;
  }

  unsigned corners() const { return 1U << axes_; }

 private:
  bool is_cube() const { return lookup_.dim == Dim::cube; }

  float unnormalize(float s, unsigned axis) const {
    if ((!lookup_.sampler.normalized || lookup_.dim == Dim::rect) && !is_cube()) return s;
    // OpenCL wraps before it scales, which rounds differently.
    if (lookup_.is_opencl && lookup_.sampler.wrap[axis] == Wrap::repeat) s -= std::floor(s);
    if (lookup_.is_opencl && lookup_.sampler.wrap[axis] == Wrap::mirrored_repeat)
      s = std::fabs(s - 2 * std::nearbyint(0.5F * s));
    return s * static_cast<float>(extent_[axis]);
  }

  Texel finish(Texel texel) const {
    if (lookup_.reference) {
      const bool is_unorm = lookup_.image.format.type != ChannelType::float32;
      const float reference = is_unorm ? clamp(*lookup_.reference, 0, 1) : *lookup_.reference;
      texel[0] = bits_of(passes(lookup_.sampler.comparison, reference, as_float(texel[0])) ? 1 : 0);
    }
    return swizzle_texel(lookup_.image, texel);
  }

  Texel fetch(const Extent& at) const {
    return finish(decode_texel(lookup_.image.format, lookup_.image.texel(level_, at)));
  }

  Texel border() const {
    const TexelFormat format = lookup_.image.format;
    Texel texel;
    for (unsigned i = 0; i < 4; ++i) {
      const float value = lookup_.sampler.border[i];
      texel[i] = format.is_integer() ? floor_of(value) : bits_of(value);
    }
    return finish(complete_texel(format, texel));
  }

  Texel read(const Point& point) const {
    if (is_cube()) return read_cube(point);
    Extent at{0, 0, first_layer_};
    for (unsigned i = 0; i < axes_; ++i) {
      const std::optional<uint32_t> wrapped = wrap(point[i], extent_[i], lookup_.sampler.wrap[i]);
      if (!wrapped) return border();
      at[i] = *wrapped;
    }
    return fetch(at);
  }

  /// A texel past an edge is that of the next face, and one past a corner is the mean of the three around it.
  Texel read_cube(const Point& point) const {
    const Point inside = {std::clamp<int64_t>(point[0], 0, extent_[0] - 1),
                          std::clamp<int64_t>(point[1], 0, extent_[1] - 1)};
    if (point[0] == inside[0] || point[1] == inside[1]) return read_face(point);
    const std::array around = {read_face(inside), read_face({point[0], inside[1]}), read_face({inside[0], point[1]})};
    if (lookup_.image.format.is_integer()) return around[0];
    Texel mean;
    for (unsigned i = 0; i < 4; ++i)
      mean[i] = bits_of((double{as_float(around[0][i])} + as_float(around[1][i]) + as_float(around[2][i])) / 3);
    return mean;
  }

  Texel read_face(const Point& point) const {
    Vec3 centre{0, 0, 1};
    for (unsigned i = 0; i < 2; ++i)
      centre[i] = static_cast<float>(2 * point[i] + 1) / static_cast<float>(extent_[i]) - 1;
    const Vec3 direction = kCube[face_].to_space(centre);
    const unsigned face = Face::facing(direction);
    const Vec3 coord = face_coordinate(face, direction);
    Extent at{0, 0, std::min(first_layer_ + face, extent_[2] - 1)};
    for (unsigned i = 0; i < 2; ++i)
      at[i] = std::clamp<int64_t>(floor_of(coord[i] * static_cast<float>(extent_[i])), 0, extent_[i] - 1);
    return fetch(at);
  }

  const Lookup& lookup_;
  uint32_t level_;
  Extent extent_;
  unsigned axes_;
  unsigned face_;
  uint32_t first_layer_ = 0;
  Vec3 position_{};
};

class Blend {
 public:
  explicit Blend(Reduction reduction) : reduction_(reduction) {}

  void add(const Texel& texel, double weight) {
    for (unsigned i = 0; i < 4; ++i) {
      const double value = as_float(texel[i]);
      if (reduction_ == Reduction::average || is_empty_)
        color_[i] += reduction_ == Reduction::average ? weight * value : value;
      else
        color_[i] = reduction_ == Reduction::min ? std::fmin(color_[i], value) : std::fmax(color_[i], value);
    }
    is_empty_ = false;
  }

  Texel result() const { return {bits_of(color_[0]), bits_of(color_[1]), bits_of(color_[2]), bits_of(color_[3])}; }

 private:
  Reduction reduction_;
  Color color_{};
  bool is_empty_ = true;
};

Texel filter_level(const Lookup& lookup, uint32_t level, Filter filter) {
  const LevelReader reader(lookup, level);
  if (filter == Filter::nearest || lookup.image.format.is_integer()) return reader.nearest();
  Blend blend(lookup.sampler.reduction);
  for (unsigned corner = 0; corner < reader.corners(); ++corner) {
    if (const double weight = reader.weight(corner); weight != 0) blend.add(reader.neighbour(corner), weight);
  }
  return blend.result();
}

float clamped_lod(const Sampler& sampler, float lod) { return clamp(lod, sampler.min_lod, sampler.max_lod); }

}  // namespace

float level_of_detail(const Lookup& lookup, const Vec3& ddx, const Vec3& ddy) {
  const auto scale = [&](Vec3 change) {
    if (lookup.dim == Dim::cube) {
      const Face& face = kCube[Face::facing(lookup.coord)];
      const Vec3 at = face.from_space(lookup.coord);
      const Vec3 by = face.from_space(change);
      for (unsigned i = 0; i < 3; ++i) change[i] = 0.5F * (at[2] * by[i] - at[i] * by[2]) / (at[2] * at[2]);
    }
    for (unsigned i = 0; i < 3; ++i) change[i] *= static_cast<float>(lookup.image.levels[0].extent[i]);
    return std::hypot(change[0], change[1], change[2]);
  };
  return std::log2(std::fmax(scale(ddx), scale(ddy)));
}

float level_read(const Lookup& lookup, float lod) {
  const float level = clamp(clamped_lod(lookup.sampler, lod), 0, static_cast<float>(lookup.image.levels.size() - 1));
  const bool blends = lookup.sampler.mip_filter == Filter::linear && !lookup.image.format.is_integer();
  return blends ? level : std::ceil(level + 0.5F) - 1;
}

Texel sample(const Lookup& lookup, float lod) {
  const Sampler& sampler = lookup.sampler;
  const Filter filter = clamped_lod(sampler, lod) <= 0 ? sampler.mag_filter : sampler.min_filter;
  const float level = level_read(lookup, lod);
  const auto upper = static_cast<uint32_t>(level);
  const double fraction = level - std::floor(level);
  if (fraction == 0) return filter_level(lookup, upper, filter);
  Blend blend(sampler.reduction);
  blend.add(filter_level(lookup, upper, filter), 1 - fraction);
  blend.add(filter_level(lookup, upper + 1, filter), fraction);
  return blend.result();
}

Texel gather(const Lookup& lookup, float lod, unsigned component) {
  const LevelReader reader(lookup, lod == 0 ? 0 : static_cast<uint32_t>(level_read(lookup, lod)));
  return {reader.neighbour(2)[component], reader.neighbour(3)[component], reader.neighbour(1)[component],
          reader.neighbour(0)[component]};
}

}  // namespace spinir::interp
