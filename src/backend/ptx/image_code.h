#pragma once

#include <compare>
#include <map>

#include "backend/ptx/parameters.h"
#include "nir/builder/formula.h"
#include "nir/image_dimensions.h"

/// The code that stands for instructions on images, after Vulkan's chapter "Image Operations" and OpenCL's "Image
/// Addressing and Filtering". A texel in flight is four words: integers, or the bits of floats.
namespace spinir::backend::ptx {

using nir::formula::Var;

inline Var word(nir::Builder& b, uint32_t bits) { return {b, b.imm32(bits)}; }
inline Var words(nir::Builder& b, const std::array<uint64_t, 4>& bits) { return {b, b.load_const({32, 4}, bits)}; }
inline Var byte_of(const Var& bits, unsigned byte) { return nir::formula::ushr(bits, 8 * byte) & 0xff; }
Var join(std::initializer_list<Var> components);
Var clamp(const Var& value, const Var& least, const Var& most);

/// An if with a result.
template <class Then, class Else>
Var choose(const Var& condition, const Then& then, const Else& otherwise) {
  nir::Builder& b = condition.builder();
  b.push_if(condition.def());
  nir::Def* first = then().def();
  b.next_arm();
  nir::Def* second = otherwise().def();
  b.pop();
  return {b, b.if_phi(first, second)};
}

/// A loop that takes `value = step(i, value)` for each i below `count`, which is at least 1.
template <class Step>
Var fold_range(const Var& count, const Var& initial, const Step& step) {
  nir::Builder& b = count.builder();
  const std::array before = {b.imm32(0), initial.def()};
  nir::Construct* loop = b.push_loop();
  nir::Def* i = b.function().add_phi(*b.cursor.block, 32, 2);
  nir::Def* value = b.function().add_phi(*b.cursor.block, before[1]->shape, 2);
  nir::Def* next = step(Var(b, i), Var(b, value)).def();
  nir::Def* next_i = b.iadd(i, b.imm32(1));
  b.push_if(b.uge(next_i, count.src()));
  b.jump_break(loop);
  b.pop();
  b.pop();
  std::ranges::copy(std::array{before[0], next_i}, i->srcs().begin());
  std::ranges::copy(std::array{before[1], next}, value->srcs().begin());
  return {b, next};
}

/// The part of an image's descriptor that says how its texels are stored.
struct TexelCoding {
  Var texel_size() const { return byte_of(layout, 2); }
  Var width() const { return byte_of(channels, offsetof(ChannelDescriptor, width)); }
  Var has_flag(uint8_t flag) const;
  Var is(Encoding encoding) const;

  /// Four words that start with a texel's bytes. They are zero if `address` is.
  Var load(const Var& address, const nir::LoadGlobal::Indices& indices) const;
  void store(const Var& address, const Var& stored, const nir::LoadGlobal::Indices& indices) const;
  Var decode(const Var& stored) const;
  /// Values out of range saturate.
  Var encode(const Var& texel) const;

  Var channels;  ///< Four ChannelDescriptors.
  Var layout;    ///< The last word.
};

/// A LevelDescriptor.
struct Level {
  Var extent() const { return sizes.swizzled({0, 1, 2}); }

  Var place;  ///< The address and the slice pitch.
  Var sizes;  ///< The extent and the row pitch.
};

/// An ImageDescriptor.
class ImageFields {
 public:
  ImageFields(Parameters& parameters, const Var& at);

  Var levels() const { return byte_of(coding.layout, 0); }
  Var samples() const { return byte_of(coding.layout, 1); }
  Var order() const { return byte_of(tail_[2], 2); }
  Var type() const { return byte_of(tail_[2], 3); }
  /// A level that the view lacks has no extent.
  Level level(const Var& index) const;
  /// Zero for a texel that is outside the level. `sample` is null unless the image is multisampled.
  Var address(const Level& level, const Var& at, nir::Def* sample = nullptr) const;

  Var offset;
  Level base;
  TexelCoding coding;

 private:
  Var tail_;
};

/// What tells the functions on images apart.
struct RoutineKey {
  enum class Kind : uint8_t { load, store, sample, gather };
  auto operator<=>(const RoutineKey&) const = default;

  Kind kind;
  nir::Access access = nir::Access::none;
  nir::Scope scope = nir::Scope::none;
  nir::Dim dim{};
  bool is_integer = false;
  bool compares = false;
  uint32_t component = 0;             ///< That a gather takes.
  std::optional<uint32_t> literal{};  ///< The bits of a sampler that is known.
};

/// A SamplerDescriptor, whose fields are constants if the sampler is a literal.
class SamplerFields {
 public:
  SamplerFields(Parameters& parameters, const Var& at, std::optional<uint32_t> literal);

  Var mode(unsigned field) const;
  template <class Enum>
  Var is(unsigned field, Enum value) const {
    return nir::formula::ieq(mode(field), static_cast<uint32_t>(value));
  }
  Var lod_bias() const { return head_[1]; }
  Var clamped(const Var& lod) const { return clamp(lod, head_[2], head_[3]); }

  Var offset;
  Var border;

 private:
  Var head_;
};

/// The operands of one sampling. Those that an instruction lacks are zero.
struct Lookup {
  Var coord;  ///< Three components. For a cube, a direction.
  Var layer;
  Var offset;  ///< Three components.
  Var lod;
  Var reference;
};

/// The level of detail that the derivatives of `coord` give, before any bias and clamp.
Var level_of_detail(const ImageFields& image, nir::Dim dim, const Var& coord, const Var& ddx, const Var& ddy);
/// The level that a biased level of detail reads, with a fraction where two are blended.
Var level_read(const ImageFields& image, const SamplerFields& sampler, const Var& lod, bool is_integer);
/// Samples or gathers.
Var filter(const RoutineKey& key, const ImageFields& image, const SamplerFields& sampler, const Lookup& lookup);

}  // namespace spinir::backend::ptx
