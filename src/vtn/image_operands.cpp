#include "vtn/image_operands.h"

#include <algorithm>

#include "nir/image_dimensions.h"

namespace spinir::vtn {
namespace {

using Bits = spv::ImageOperands;

constexpr Bits kAlwaysAllowed =
    Bits::NonPrivateTexel | Bits::VolatileTexel | Bits::SignExtend | Bits::ZeroExtend | Bits::Nontemporal;

Def* exactly(Def* def, unsigned components, const char* role) {
  require(def->num_components() == components, role, " needs ", components, " components");
  return def;
}

Def* gradient(Translator& t, const Image& image, Id id) {
  return t.b.f2f(exactly(t.floating(id).def, image.dimensions(), "a gradient"), 32);
}

/// The four pairs of a gather as one vector, which is a constant if they are.
Def* gather_offsets(Translator& t, Id id) {
  const Value& array = t.of_kind(id, TypeKind::array);
  const Type* pair = array.type->element;
  require(array.type->leaves == 4 && pair->shape.components == 2 && is_integer(pair->base),
          "the offsets must be four pairs of integers, not ", array.type);
  const auto pairs = array.defs();
  if (std::ranges::all_of(pairs, [](const Def* def) { return def->op == Op::load_const; })) {
    std::array<uint64_t, 8> values;
    for (unsigned i = 0; i < values.size(); ++i)
      values[i] = static_cast<uint32_t>(nir::sign_extend(pairs[i / 2]->value(i % 2), pair->shape.bits));
    return t.b.load_const({32, 8}, values);
  }
  std::array<nir::AluSrc, 8> components;
  for (unsigned i = 0; i < components.size(); ++i) components[i] = {pairs[i / 2], i % 2};
  return t.b.i2i(t.b.vec(components), 32);
}

/// Reads what follows one bit of the mask.
void read_operand(Translator& t, const Image& image, Bits bit, spv::Operands& words, Lod lod, ImageOperands& found) {
  switch (bit) {
    case Bits::Bias: found.bias = float_scalar(t, words.next()); break;
    case Bits::Lod: found.lod = lod == Lod::integer ? t.uint32(words.next()) : float_scalar(t, words.next()); break;
    case Bits::Grad:
      found.ddx = gradient(t, image, words.next());
      found.ddy = gradient(t, image, words.next());
      break;
    case Bits::ConstOffset:
    case Bits::Offset:
      found.offset = t.b.i2i(exactly(t.integer(words.next()).def, image.dimensions(), "an offset"), 32);
      break;
    case Bits::ConstOffsets:
    case Bits::Offsets: found.offsets = gather_offsets(t, words.next()); break;
    case Bits::Sample: found.sample = t.uint32(words.next()); break;
    case Bits::MinLod: found.min_lod = float_scalar(t, words.next()); break;
    case Bits::MakeTexelAvailable:
    case Bits::MakeTexelVisible:
      found.access |= bit == Bits::MakeTexelVisible ? Access::visible : Access::available;
      found.scope = t.scope(words.next());
      break;
    case Bits::NonPrivateTexel: found.access |= Access::non_private; break;
    case Bits::VolatileTexel: found.access |= Access::volatile_; break;
    case Bits::Nontemporal: found.access |= Access::non_temporal; break;
    default: found.is_signed = bit == Bits::SignExtend; break;
  }
}

void check_combination(const Image& image, Bits mask, Bits allowed) {
  const auto count = [mask](Bits among) { return std::popcount(static_cast<uint32_t>(mask & among)); };
  const auto stray = static_cast<uint32_t>(mask & ~(allowed | kAlwaysAllowed));
  require(stray == 0, "image operand ", static_cast<Bits>(stray & -stray), " does not apply to this instruction");
  const int offsets = count(Bits::ConstOffset | Bits::Offset | Bits::ConstOffsets | Bits::Offsets);
  require(offsets <= 1, "an instruction takes one kind of offset at most");
  require(offsets == 0 || image.type->dim != nir::Dim::cube, "a cube takes no offset");
  require(count(Bits::Bias | Bits::Lod | Bits::Grad) <= 1, "Bias, Lod and Grad exclude one another");
  require(count(Bits::Lod | Bits::MinLod) <= 1, "Lod and MinLod exclude each other");
  require(count(Bits::SignExtend | Bits::ZeroExtend) <= 1, "SignExtend and ZeroExtend exclude each other");
}

}  // namespace

unsigned Image::dimensions() const { return nir::dimensions_of(type->dim); }

Image image(Translator& t, Id id) {
  const Value& value = t.of_kind(id, TypeKind::image);
  return {value.def, nullptr, value.type, value.access};
}

Image sampled_image(Translator& t, Id id) {
  const Value& value = t.value(id);
  require(value.type->is(TypeKind::sampled_image), "%", id, " must be a sampled image, but its type is ", value.type);
  if (const auto* pair = value.def->try_as<nir::DerefSampledImage>())
    return {pair->image(), pair->sampler(), pair->image()->type(), value.access};
  return {value.def, nullptr, value.type->element, value.access};
}

ImageOperands image_operands(Translator& t, const Image& image, spv::Operands operands, Bits allowed, Lod lod) {
  ImageOperands found;
  const auto mask = operands.next_or_none<Bits>();
  require(has(mask, Bits::Sample) == image.is(nir::TypeFlags::multisampled),
          "a multisampled image takes the Sample operand, and no other image does");
  if (mask != Bits::None) check_combination(image, mask, allowed);
  for (auto bits = static_cast<uint32_t>(mask); bits != 0; bits &= bits - 1)
    read_operand(t, image, static_cast<Bits>(bits & -bits), operands, lod, found);
  require(operands.empty(), "there are more image operands than the mask names");
  return found;
}

Def* float_coordinate(Translator& t, Id id, unsigned components) {
  const Value& value = t.scalar_or_vector(id);
  require(is_float(value.type->base), "the coordinate must be floating point, not ", value.type);
  return t.b.f2f(first_components(t, value.def, components, "the coordinate"), 32);
}

Def* integer_coordinate(Translator& t, Id id, unsigned components) {
  return t.b.i2i(first_components(t, t.integer(id).def, components, "the coordinate"), 32);
}

Def* float_scalar(Translator& t, Id id) {
  Def* def = t.floating(id).def;
  require(def->num_components() == 1, "%", id, " must be a scalar");
  return t.b.f2f(def, 32);
}

Texel texel_of(const Type* type, const ImageOperands& operands) {
  require(
      type->is_scalar_or_vector() && (is_integer(type->base) || is_float(type->base)) && type->shape.components <= 4,
      "a texel must be up to four integers or floats, not ", type);
  const bool extends = operands.is_signed && is_integer(type->base);
  return {type, extends ? nir::integer_type(type->shape.bits, *operands.is_signed) : type->base, false};
}

Texel result_texel(Translator& t, spv::Instruction op, unsigned components, bool sparse,
                   const ImageOperands& operands) {
  const Type* type = t.type(op.result_type_id());
  if (sparse) {
    require(type->members.size() == 2 && type->child(0)->is(TypeKind::scalar) && is_integer(type->child(0)->base),
            "the result must be a struct of a residency code and a texel, not ", type);
    type = type->child(1);
  }
  Texel texel = texel_of(type, operands);
  require(components == 0 || type->shape.components == components, "the result needs ", components, " components");
  texel.sparse = sparse;
  return texel;
}

void define_texel(Translator& t, spv::Instruction op, const Texel& texel, Def* def) {
  if (!texel.sparse) return t.define(op.result_id(), texel.type, def);
  const unsigned count = texel.type->shape.components;
  Def* code = t.b.u2u(t.b.channel(def, count), t.type(op.result_type_id())->child(0)->shape.bits);
  t.define(op, std::array{code, t.b.channels(def, 0, count)});
}

Def* emit_tex(Translator& t, Op op, Shape shape, const Image& image, std::initializer_list<nir::TexOperand> operands,
              const nir::Tex::Indices& indices) {
  // OpImage casts a sampled image. A back end would sooner see the variable that it came from.
  Def* texture = image.deref;
  if (texture->op == Op::deref_cast && texture->src(0)->is_deref()) {
    const Type* source = texture->src(0)->type();
    if (source->is(TypeKind::sampled_image) && source->element == image.type) texture = texture->src(0);
  }

  std::array<nir::TexOperand, 16> all;
  all[0] = {nir::TexSrc::texture_deref, texture};
  all[1] = {nir::TexSrc::sampler_deref, image.sampler};
  std::ranges::copy(operands, all.begin() + 2);
  Def* def = t.b.tex(op, shape, image.type, std::span(all).first(operands.size() + 2), indices);
  if (has(image.access, Access::non_uniform) || t.options.force_tex_non_uniform) def->flags |= InstrFlags::non_uniform;
  return def;
}

}  // namespace spinir::vtn
