// Reading the descriptors of images and samplers.
#include "backend/ptx/image_code.h"

#include <bit>

#include "nir/lower/scalarize.h"

namespace spinir::backend::ptx {

using namespace nir;
using namespace formula;  // NOLINT(google-build-using-namespace)

namespace {

constexpr Shape kPlace{64, 2};
constexpr Shape kFourWords{32, 4};

Var wide(const Var& number) { return number.converted(Op::u2u, 64); }

}  // namespace

Var join(std::initializer_list<Var> components) {
  Builder& b = components.begin()->builder();
  return {b, make_vector(b, components.size(), [&](unsigned i) { return components.begin()[i].src(); })};
}

Var clamp(const Var& value, const Var& least, const Var& most) { return fmin(fmax(value, least), most); }

ImageFields::ImageFields(Parameters& parameters, const Var& at) : offset(at) {
  Builder& b = at.builder();
  const auto read = [&](Shape shape, uint32_t field) {
    return Var(b, parameters.read_descriptor(b, shape, at.def(), field));
  };
  base.place = read(kPlace, 0);
  base.sizes = read(kFourWords, offsetof(LevelDescriptor, extent));
  coding.channels = read(kFourWords, offsetof(ImageDescriptor, channels));
  tail_ = read(kFourWords, offsetof(ImageDescriptor, level_table));
  coding.layout = tail_[3];
}

Level ImageFields::level(const Var& index) const {
  if (index.src().def->as_constant() == 0U) return base;
  Builder& b = index.builder();
  const Var is_first = ieq(index, 0);
  const Var is_listed = ~is_first & Alu{Op::ult}(index, levels());
  Def* near_sizes = Var(bcsel(is_first, base.sizes, 0)).def();

  b.push_if(is_listed.def());
  const Var step = wide(imul(index, sizeof(LevelDescriptor)));
  const Var record = iadd(Var(b, b.pack_64_2x32(tail_.swizzled({0, 1}).src())), step);
  const Var place(b, b.load_global_constant(kPlace, record.def(), {.align = kWidestAccess}));
  const Var rest = iadd(record, offsetof(LevelDescriptor, extent));
  const Var sizes(b, b.load_global_constant(kFourWords, rest.def(), {.align = kWidestAccess}));
  b.pop();
  return {{b, b.if_phi(place.def(), base.place.def())}, {b, b.if_phi(sizes.def(), near_sizes)}};
}

Var ImageFields::address(const Level& level, const Var& at, Def* sample) const {
  const Var within = Alu{Op::ult}(at, level.extent());
  Var is_inside = within[0] & within[1] & within[2];
  Var x = at[0];
  if (sample) {
    const Var count = samples();
    const Var index(at.builder(), sample);
    is_inside = is_inside & Alu{Op::ult}(index, count);
    x = iadd(imul(x, count), index);
  }
  const Var position = wide(join({imul(x, coding.texel_size()), at[1], at[2], level.sizes[3]}));
  const Var row = iadd(imul(position[1], position[3]), imul(position[2], level.place[1]));
  return bcsel(is_inside, iadd(iadd(level.place[0], row), position[0]), 0);
}

SamplerFields::SamplerFields(Parameters& parameters, const Var& at, std::optional<uint32_t> literal) : offset(at) {
  Builder& b = at.builder();
  const auto known =
      std::bit_cast<std::array<uint32_t, 8>>(SamplerDescriptor::of(Sampler::from_opencl(literal.value_or(0))));
  const auto read = [&](uint32_t first) {
    if (literal) return words(b, {known[first], known[first + 1], known[first + 2], known[first + 3]});
    return Var(b, parameters.read_descriptor(b, kFourWords, at.def(), first * sizeof(uint32_t)));
  };
  head_ = read(0);
  border = read(4);
}

Var SamplerFields::mode(unsigned field) const {
  return ushr(head_[0], field * SamplerDescriptor::kModeBits) & bit_mask(SamplerDescriptor::kModeBits);
}

}  // namespace spinir::backend::ptx
