// Vulkan's samplers cannot stand in for OpenCL's: they take unnormalised coordinates only in one or two dimensions, may
// round a coordinate before they choose a texel, and need not filter every format.

#include "backend/spirv/kernels/lowering.h"
#include "nir/lower/scalarize.h"
#include "util/texel_format.h"

namespace spinir::backend::spirv::kernels {

using namespace nir;
using namespace formula;  // NOLINT(google-build-using-namespace)

namespace {

// The bits of a sampler's initializer.
constexpr uint32_t kNormalized = 1;
constexpr uint32_t kAddressing = 0xe;
constexpr uint32_t kClampToBorder = 4;
constexpr uint32_t kRepeat = 6;
constexpr uint32_t kMirroredRepeat = 8;
constexpr uint32_t kLinear = 0x20;

constexpr uint32_t bit(ChannelOrder order) { return 1U << static_cast<unsigned>(order); }
constexpr uint32_t kOpaqueBorders = bit(ChannelOrder::r) | bit(ChannelOrder::rg) | bit(ChannelOrder::rgb) |
                                    bit(ChannelOrder::luminance) | bit(ChannelOrder::srgb);

bool is_arrayed(const Texture& texture) { return has(texture.deref->type()->flags, TypeFlags::arrayed); }

/// One read through a sampler. The values that have a component for each axis leave the layer out.
class Lookup {
 public:
  Lookup(const Texture& texture, Def* coord, Def* sampler, Def* order)
      : texture_(texture), b_(texture.b), axes_(texture.dimensions()), sampler_(b_, sampler) {
    const Var whole_size(b_, texture.size());
    size_ = {b_, b_.channels(whole_size.def(), 0, axes_)};
    position_ = unnormalized({b_, b_.channels(coord, 0, axes_)});
    border_ = border({b_, order});
    if (!is_arrayed(texture)) return;
    const Var last = Var(isub(whole_size[axes_], 1)).converted(Op::u2f, 32);
    layer_ = Var(fmin(fmax(fround_even(Var(b_, coord)[axes_]), 0.0), last)).converted(Op::f2i, 32).def();
  }

  Def* run() {
    if (!is_float(texture_.deref->type()->base)) return nearest().def();
    b_.push_if(Var(ine(sampler_ & kLinear, 0)).def());
    Def* blended = linear().def();
    b_.next_arm();
    Def* single = nearest().def();
    b_.pop();
    return b_.if_phi(blended, single);
  }

 private:
  Var addresses(uint32_t mode) const { return ieq(sampler_ & kAddressing, mode); }

  // Two texels outside is as good as any farther, and fits an integer.
  Var unnormalized(const Var& s) const {
    const Var mirrored = bcsel(addresses(kMirroredRepeat), fabs(s - 2.0 * fround_even(0.5 * s)), s);
    const Var wrapped = bcsel(addresses(kRepeat), s - ffloor(s), mirrored);
    const Var extent = size_.converted(Op::u2f, 32);
    return fmin(fmax(bcsel(ine(sampler_ & kNormalized, 0), wrapped * extent, wrapped), -2.0), extent + 2.0);
  }

  Var border(const Var& order) const {
    const Var is_opaque = ine(ushr(Var(b_, b_.imm32(kOpaqueBorders)), order) & 1, 0);
    const Var alpha = is_opaque.converted(is_float(texture_.deref->type()->base) ? Op::b2f : Op::b2i, 32);
    Def* zero = b_.imm32(0);
    return {b_, b_.vec({zero, zero, zero, alpha.src()})};
  }

  Var read(const Var& point) const {
    const Var repeated = bcsel(ilt(point, 0), iadd(point, size_), bcsel(ilt(point, size_), point, isub(point, size_)));
    const Var wrapped = bcsel(addresses(kRepeat), repeated, point);
    const Var inside = imin(imax(wrapped, 0), isub(size_, 1));
    const Var is_outside(b_, b_.fold_components(Op::ior, Var(ine(inside, wrapped)).def()));
    const Var texel = texture_.fetch(
        make_vector(b_, axes_ + (layer_ ? 1 : 0), [&](unsigned i) { return i < axes_ ? inside[i].src() : layer_; }));
    return bcsel(addresses(kClampToBorder) & is_outside, border_, texel);
  }

  Var nearest() const { return read(Var(ffloor(position_)).converted(Op::f2i, 32)); }

  Var linear() const {
    const Var start = position_ - 0.5;
    const Var floor = ffloor(start);
    const Var upper = start - floor;
    const Var lower = 1.0 - upper;
    const Var first = floor.converted(Op::f2i, 32);
    Var sum;
    for (unsigned corner = 0; corner < 1U << axes_; ++corner) {
      const std::array<uint64_t, 3> steps = {corner & 1, corner >> 1 & 1, corner >> 2};
      Var term = read(iadd(first, Var(b_, b_.load_const({32, axes_}, std::span(steps).first(axes_)))));
      for (unsigned i = 0; i < axes_; ++i) term = term * (steps[i] != 0 ? upper : lower)[i];
      sum = corner == 0 ? term : Var(sum + term);
    }
    return sum;
  }

  const Texture& texture_;
  Builder& b_;
  unsigned axes_;
  Var sampler_;
  Var size_{};
  Var position_{};
  Var border_{};
  Def* layer_ = nullptr;
};

}  // namespace

unsigned Texture::dimensions() const {
  const Dim dim = deref->type()->dim;
  return dim == Dim::d3 ? 3 : dim == Dim::d2 ? 2 : 1;
}

Var Texture::fetch(Def* coord) const {
  const Type* type = deref->type();
  Def* zero = b.imm32(0);
  if (has(type->flags, TypeFlags::storage))
    return {b, b.image_deref_load({32, 4}, deref, coord, zero, zero, {type->base})};
  const TexOperand operands[] = {{TexSrc::texture_deref, deref}, {TexSrc::coord, coord}, {TexSrc::lod, zero}};
  return {b, b.tex(Op::txf, {32, 4}, type, operands, {type->base})};
}

Def* Texture::size() const {
  const Shape shape(32, dimensions() + (is_arrayed(*this) ? 1 : 0));
  Def* zero = b.imm32(0);
  if (has(deref->type()->flags, TypeFlags::storage)) return b.image_deref_size(shape, deref, zero);
  const TexOperand operands[] = {{TexSrc::texture_deref, deref}, {TexSrc::lod, zero}};
  return b.tex(Op::txs, shape, deref->type(), operands, {BaseType::int32});
}

Def* sample_by_fetching(const Texture& texture, Def* coord, Def* sampler, Def* order) {
  return Lookup(texture, coord, sampler, order).run();
}

}  // namespace spinir::backend::spirv::kernels
