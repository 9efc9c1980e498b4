// Filtering. Loops over levels and corners keep it to one copy of the code that reads a texel.
#include <cmath>

#include "backend/ptx/image_code.h"
#include "nir/lower/scalarize.h"

namespace spinir::backend::ptx {

using namespace nir;
using namespace formula;  // NOLINT(google-build-using-namespace)

namespace {

using Mode = SamplerDescriptor::Mode;

/// Far outside any image, and far enough from overflow to take an offset.
constexpr double kFarthest = 0x1p30;

Var to_float(const Var& integer) { return integer.converted(Op::i2f, 32); }
Var floor_of(const Var& x) { return Var(ffloor(fmin(fmax(x, -kFarthest), kFarthest))).converted(Op::f2i, 32); }
Var clamp_into(const Var& i, const Var& size) { return imax(imin(i, isub(size, 1)), 0); }

/// One of the six faces of a cube.
struct Face {
  static Face facing(const Var& direction) {
    const Var size = fabs(direction);
    const Var is_z = size[2] >= fmax(size[0], size[1]);
    const Var is_y = ~is_z & (size[1] >= size[0]);
    const Var major = bcsel(is_z, direction[2], bcsel(is_y, direction[1], direction[0]));
    return {is_y, is_z, bcsel(major < 0.0, major.number(-1), 1.0)};
  }

  Var index() const {
    const Var negative = Var(sign < 0.0).converted(Op::b2i, 32);
    return iadd(negative, bcsel(is_z, 4, bcsel(is_y, word(sign.builder(), 2), 0)));
  }
  /// As s, t and the distance along the normal.
  Var from_space(const Var& v) const {
    const Var turned = v * sign;
    return join({bcsel(is_z, turned[0], bcsel(is_y, v[0], -turned[2])), bcsel(is_y, turned[2], -v[1]),
                 bcsel(is_z, turned[2], bcsel(is_y, turned[1], turned[0]))});
  }
  Var to_space(const Var& st) const {
    const Var turned = st * sign;
    return join({bcsel(is_z, turned[0], bcsel(is_y, st[0], sign)), bcsel(is_y, sign, -st[1]),
                 bcsel(is_z, sign, bcsel(is_y, turned[1], -turned[0]))});
  }
  Var coordinate(const Var& direction) const {
    const Var on_face = from_space(direction);
    return 0.5 * on_face.swizzled({0, 1}) / on_face[2] + 0.5;
  }

  Var is_y;
  Var is_z;
  Var sign;
};

/// A texel of the border stays outside the image.
Var wrap(const Var& i, const Var& size, const Var& mode) {
  const auto is = [&](Wrap which) { return Var(ieq(mode, static_cast<uint32_t>(which))); };
  const auto repeated = [&] {
    const Var period = bcsel(is(Wrap::repeat), size, iadd(size, size));
    const Var at = Alu{Op::imod}(i, period);
    return Var(bcsel(ilt(at, size), at, iadd(period, ~at)));
  };
  const auto clamped = [&] {
    const Var inside = clamp_into(bcsel(is(Wrap::mirror_clamp_to_edge), imax(i, ~i), i), size);
    return Var(bcsel(is(Wrap::clamp_to_border), i, inside));
  };
  return choose(ilt(mode, static_cast<uint32_t>(Wrap::clamp_to_edge)), repeated, clamped);
}

/// A lookup in one level.
class LevelReader {
 public:
  LevelReader(const RoutineKey& key, const ImageFields& image, const SamplerFields& sampler, const Lookup& lookup,
              const Var& level)
      : b_(level.builder()),
        key_(key),
        image_(image),
        sampler_(sampler),
        lookup_(lookup),
        level_(image.level(level)),
        axes_(is_cube() ? 2 : dimensions_of(key.dim)),
        size_(along_axes(level_.sizes)) {
    const uint32_t per_layer = is_cube() ? kCubeFaces : 1;
    const Var layers = udiv(level_.sizes[2], per_layer);
    first_layer_ = imul(clamp_into(floor_of(fround_even(lookup.layer)), layers), per_layer);
    if (is_cube()) face_ = Face::facing(lookup.coord);
    const Var coord = is_cube() ? face_.coordinate(lookup.coord) : along_axes(lookup.coord);
    position_ = unnormalized(coord);
  }

  /// Adds the nearest texel to `sum`, or those around the position, as `add(sum, texel, weight)` does.
  template <class Add>
  Var blend(const Var& is_linear, const Var& sum, const Add& add) const {
    const Var at = bcsel(is_linear, position_ - 0.5, position_);
    const Var low = first_point(at, is_linear);
    const Var fraction = bcsel(is_linear, fsat(at - ffloor(at)), 0.0);
    return fold_range(bcsel(is_linear, word(b_, 1U << axes_), 1), sum, [&](const Var& corner, const Var& so_far) {
      const Var step = step_to(corner);
      const Var shares = bcsel(ine(step, 0), fraction, 1.0 - fraction);
      const Var weight(b_, b_.fold_components(Op::fmul, shares.def()));
      const auto added = [&] { return add(so_far, read(iadd(low, step)), weight); };
      return choose(weight != 0.0, added, [&] { return so_far; });
    });
  }

  Var nearest() const { return read(first_point(position_, {b_, b_.imm_bool(false)})); }

  /// SPIR-V's order of the four is (0, 1), (1, 1), (1, 0), (0, 0).
  Var gather() const {
    const Var is_linear(b_, b_.imm_bool(true));
    const Var low = first_point(position_ - 0.5, is_linear);
    const Var places = words(b_, {2, 3, 1, 0});
    return fold_range(word(b_, 4), places, [&](const Var& corner, const Var& so_far) {
      const Var texel = read(iadd(low, step_to(corner)));
      return Var(bcsel(ieq(places, corner), texel[key_.component], so_far));
    });
  }

 private:
  bool is_cube() const { return key_.dim == Dim::cube; }
  Var along_axes(const Var& vector) const { return {b_, b_.channels(vector.def(), 0, axes_)}; }
  /// Bit i of `corner` chooses the upper neighbour along axis i.
  Var step_to(const Var& corner) const { return ushr(corner, along_axes(words(b_, {0, 1, 2}))) & 1; }
  Var wrap_modes() const {
    return {b_, make_vector(b_, axes_, [&](unsigned i) { return sampler_.mode(Mode::kWrap + i).src(); })};
  }

  Var unnormalized(const Var& given) const {
    if (is_cube()) return given * to_float(size_);
    if (key_.dim == Dim::rect) return given;
    Var s = given;
    // OpenCL wraps before it scales, which rounds differently.
    if (b_.shader().environment == Environment::opencl) {
      const Var modes = wrap_modes();
      s = bcsel(ieq(modes, static_cast<uint32_t>(Wrap::repeat)), s - ffloor(s), s);
      s = bcsel(ieq(modes, static_cast<uint32_t>(Wrap::mirrored_repeat)), fabs(s - 2.0 * fround_even(0.5 * s)), s);
    }
    s = s * to_float(size_);
    return bcsel(sampler_.is(Mode::kNormalized, true), s, given);
  }

  Var first_point(const Var& at, const Var& is_linear) const {
    const Var point = floor_of(at);
    if (is_cube()) return bcsel(is_linear, point, clamp_into(point, size_));
    return iadd(point, along_axes(lookup_.offset));
  }

  Var fetch(const Var& address) const {
    return image_.coding.decode(image_.coding.load(address, {.access = Access::readonly | Access::restrict}));
  }

  Var with_border(const Var& texel) const {
    const Var colour = key_.is_integer ? floor_of(sampler_.border) : sampler_.border;
    const Var from = byte_of(image_.coding.channels, offsetof(ChannelDescriptor, border));
    const Var is_odd = ine(from & 1, 0);
    const Var chosen = bcsel(ilt(from, 2), bcsel(is_odd, colour[1], colour[0]), bcsel(is_odd, colour[3], colour[2]));
    return bcsel(image_.coding.has_flag(ChannelDescriptor::kHasBorder), chosen, texel);
  }

  Var compared(const Var& texel) const {
    if (!key_.compares) return texel;
    const Var reference = bcsel(image_.coding.is(Encoding::sfloat), lookup_.reference, fsat(lookup_.reference));
    // The bits of a VkCompareOp stand for less, equal and greater. With a NaN, only "not equal" and "always" pass.
    const Var unordered = word(b_, 5);
    const Var needed =
        bcsel(reference < texel, 1, bcsel(reference == texel, 2, bcsel(reference > texel, 4, unordered)));
    const Var result = Var(ieq(sampler_.mode(Mode::kComparison) & needed, needed)).converted(Op::b2f, 32);
    return bcsel(ine(image_.coding.width(), 0), result, texel);
  }

  Var read(const Var& point) const {
    if (is_cube()) return read_cube(point);
    const Var modes = wrap_modes();
    std::array at = {word(b_, 0), word(b_, 0), first_layer_};
    for (unsigned i = 0; i < axes_; ++i) at[i] = wrap(point[i], size_[i], modes[i]);
    const Var address = image_.address(level_, join({at[0], at[1], at[2]}));
    Var texel = fetch(address);
    return compared(choose(ieq(address, 0), [&] { return with_border(texel); }, [&] { return texel; }));
  }

  /// A texel past an edge is that of the next face, and one past a corner is the mean of the three around it.
  Var read_cube(const Var& point) const {
    const Var inside = clamp_into(point, size_);
    const Var is_past = ine(point, inside);
    const Var is_corner = is_past[0] & is_past[1];
    if (key_.is_integer) return read_face(bcsel(is_corner, inside, point));
    const Var count = bcsel(is_corner, word(b_, 3), 1);
    const Var sum = fold_range(count, {b_, b_.imm_float({32, 4}, -0.0)}, [&](const Var& i, const Var& so_far) {
      return Var(so_far + read_face(bcsel(is_corner & ieq(step_to(i), 0), inside, point)));
    });
    return sum / to_float(count);
  }

  Var read_face(const Var& point) const {
    const Var size = to_float(size_);
    const Var direction = face_.to_space(to_float(iadd(iadd(point, point), 1)) / size - 1.0);
    const Face face = Face::facing(direction);
    const Var at = clamp_into(floor_of(face.coordinate(direction) * size), size_);
    const Var layer = clamp_into(iadd(first_layer_, face.index()), level_.sizes[2]);
    return compared(fetch(image_.address(level_, join({at[0], at[1], layer}))));
  }

  Builder& b_;
  const RoutineKey& key_;
  const ImageFields& image_;
  const SamplerFields& sampler_;
  const Lookup& lookup_;
  Level level_;
  unsigned axes_;
  Var size_;
  Face face_{};
  Var first_layer_{};
  Var position_{};
};

}  // namespace

Var level_of_detail(const ImageFields& image, Dim dim, const Var& coord, const Var& ddx, const Var& ddy) {
  const auto squared_scale = [&](Var change) {
    if (dim == Dim::cube) {
      const Face face = Face::facing(coord);
      const Var at = face.from_space(coord);
      const Var by = face.from_space(change);
      change = 0.5 * (at[2] * by - at * by[2]) / (at[2] * at[2]);
    }
    change = change * to_float(image.base.extent());
    return dot(change, change);
  };
  const Var across = squared_scale(ddx);
  return 0.5 * flog2(fmax(across, squared_scale(ddy)));
}

Var level_read(const ImageFields& image, const SamplerFields& sampler, const Var& lod, bool is_integer) {
  const Var last = to_float(isub(image.levels(), 1));
  const Var level = fmax(fmin(sampler.clamped(lod), last), 0.0);
  Var nearest = Alu{Op::fceil}(level + 0.5) - 1.0;
  if (is_integer) return nearest;
  return bcsel(sampler.is(Mode::kMip, Filter::linear), level, nearest);
}

Var filter(const RoutineKey& key, const ImageFields& image, const SamplerFields& sampler, const Lookup& lookup) {
  Builder& b = lookup.lod.builder();
  const Var level = level_read(image, sampler, lookup.lod, key.is_integer);
  const Var upper = level.converted(Op::f2u, 32);
  if (key.kind == RoutineKey::Kind::gather)
    return LevelReader(key, image, sampler, lookup, bcsel(lookup.lod == 0.0, 0, upper)).gather();
  if (key.is_integer) return LevelReader(key, image, sampler, lookup, upper).nearest();

  const Var magnifies = sampler.clamped(lookup.lod) <= 0.0;
  const Var mag = sampler.is(Mode::kMag, Filter::linear);
  const Var is_linear = bcsel(magnifies, mag, sampler.is(Mode::kMin, Filter::linear));
  const Var averages = sampler.is(Mode::kReduction, Reduction::average);
  const Var takes_least = sampler.is(Mode::kReduction, Reduction::min);
  const Var fraction = level - ffloor(level);
  // Both leave the first texel as it is.
  const Var nothing = bcsel(averages, Var(b, b.imm_float({32, 4}, -0.0)), double{NAN});
  return fold_range(bcsel(fraction == 0.0, word(b, 1), 2), nothing, [&](const Var& i, const Var& sum) {
    const Var share = bcsel(ieq(i, 0), 1.0 - fraction, fraction);
    const auto add = [&](const Var& so_far, const Var& texel, const Var& weight) {
      const Var extreme = bcsel(takes_least, fmin(so_far, texel), fmax(so_far, texel));
      return Var(bcsel(averages, ffma(texel, weight * share, so_far), extreme));
    };
    return LevelReader(key, image, sampler, lookup, iadd(upper, i)).blend(is_linear, sum, add);
  });
}

}  // namespace spinir::backend::ptx
