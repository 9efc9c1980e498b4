#include "vtn/image_operands.h"

namespace spinir::vtn {
namespace {

using nir::Dim;
using nir::TexSrc;
using nir::TypeFlags;
using Bits = spv::ImageOperands;

constexpr Bits kOffset = Bits::ConstOffset | Bits::Offset;

/// The sixteen sampling opcodes are two runs of eight, in which each bit of the place has a meaning.
struct SampleForm {
  explicit SampleForm(spv::Op opcode) : sparse(opcode >= spv::Op::ImageSparseSampleImplicitLod) {
    const spv::Op first = sparse ? spv::Op::ImageSparseSampleImplicitLod : spv::Op::ImageSampleImplicitLod;
    const unsigned place = static_cast<unsigned>(opcode) - static_cast<unsigned>(first);
    explicit_lod = (place & 1) != 0;
    compares = (place & 2) != 0;
    projects = (place & 4) != 0;
  }

  bool sparse;
  bool explicit_lod;
  bool compares;
  bool projects;
};

Image filtered_image(Translator& t, Id id) {
  const Image found = sampled_image(t, id);
  require(found.type->dim <= Dim::rect && !found.is(TypeFlags::multisampled), found.type, " cannot be sampled");
  return found;
}

/// OpenCL also samples at integer coordinates, which name the centre of a texel.
Def* texel_centre(Translator& t, const Image& image, Id id) {
  constexpr uint64_t kHalf = std::bit_cast<uint32_t>(0.5F);
  std::array<uint64_t, 4> halves{};
  std::fill_n(halves.begin(), image.dimensions(), kHalf);
  Def* corner = t.b.i2f(integer_coordinate(t, id, image.coordinates()), 32);
  return t.b.fadd(corner, t.b.load_const(corner->shape, std::span(halves).first(image.coordinates())));
}

Def* sampling_coordinate(Translator& t, const Image& image, Id id) {
  if (t.is_kernel() && is_integer(t.value(id).type->base)) return texel_centre(t, image, id);
  return float_coordinate(t, id, image.coordinates());
}

Def* projector(Translator& t, const Image& image, Id coordinate) {
  require(image.type->dim != Dim::cube && !image.is(TypeFlags::arrayed), image.type, " cannot be projected");
  Def* all = t.floating(coordinate).def;
  require(all->num_components() > image.dimensions(), "the coordinate needs ", image.dimensions() + 1, " components");
  return t.b.f2f(t.b.channel(all, image.dimensions()), 32);
}

/// One gather for a constant component. For an open one, a choice among all four.
template <class Gather>
Def* gather_component(Translator& t, Id id, Gather gather) {
  Def* component = t.uint32(id);
  if (const auto known = t.try_literal(id)) {
    require(*known < 4, "a texel has no component ", *known);
    return gather(*known);
  }
  Def* chosen = gather(0);
  for (uint32_t i = 1; i < 4; ++i) {
    Def* is_wanted = t.b.ieq(component, t.b.imm32(i));
    chosen = t.b.bcsel(is_wanted, gather(i), chosen);
  }
  return chosen;
}

/// The filters of SPV_QCOM_image_processing. `second` may lack a deref.
void define_filtered(Translator& t, spv::Instruction op, Op filter, Image first, Def* coord, const Image& second,
                     Def* coord2, Def* size) {
  require(first.coordinates() == 2 && first.type->dim == Dim::d2, "the image must be one 2D layer, but it is ",
          first.type);
  first.access |= second.access;
  const Texel texel = result_texel(t, op, 0, false);
  t.define(op, emit_tex(t, filter, texel.shape(), first,
                        {{TexSrc::coord, coord},
                         {TexSrc::texture2_deref, second.deref},
                         {TexSrc::sampler2_deref, second.sampler},
                         {TexSrc::coord2, coord2},
                         {TexSrc::box_size, size}},
                        {.dest_type = texel.base}));
}

}  // namespace

void handle(Translator& t, spv::SampledImage op) {
  const Type* type = t.type(op.result_type());
  const Image texture = image(t, op.image());
  const Value& sampler = t.of_kind(op.sampler(), TypeKind::sampler);
  require(type->is(TypeKind::sampled_image), "the result must be a sampled image, not ", type);
  // The two image types may disagree on depth, which the sampling instruction decides anyway.
  const Type* declared = type->element;
  require(declared->dim == texture.type->dim && declared->base == texture.type->base &&
              (declared->flags | TypeFlags::depth) == (texture.type->flags | TypeFlags::depth),
          "the result holds ", declared, ", but the image is ", texture.type);
  Def* pair = t.b.deref_sampled_image(texture.deref, sampler.def, type);
  t.define(op.result(), Value(type, pair, texture.access | sampler.access));
}

void handle(Translator& t, spv::Image op) {
  const Type* type = t.type(op.result_type());
  const Image found = sampled_image(t, op.sampled_image());
  t.require_same_type(type, t.value(op.sampled_image()).type->element);
  t.define(op.result(), Value(type, found.deref, found.access));
}

void handle(Translator& t,
            OneOf<spv::ImageSampleImplicitLod, spv::ImageSampleExplicitLod, spv::ImageSampleDrefImplicitLod,
                  spv::ImageSampleDrefExplicitLod, spv::ImageSampleProjImplicitLod, spv::ImageSampleProjExplicitLod,
                  spv::ImageSampleProjDrefImplicitLod, spv::ImageSampleProjDrefExplicitLod,
                  spv::ImageSparseSampleImplicitLod, spv::ImageSparseSampleExplicitLod,
                  spv::ImageSparseSampleDrefImplicitLod, spv::ImageSparseSampleDrefExplicitLod>
                op) {
  const SampleForm form(op.opcode());
  const Image texture = filtered_image(t, op.sampled_image());
  Def* coord = sampling_coordinate(t, texture, op.coordinate());
  Def* divisor = form.projects ? projector(t, texture, op.coordinate()) : nullptr;
  spv::Operands rest = op.image_operands();
  Def* comparator = form.compares ? float_scalar(t, rest.next()) : nullptr;
  const Bits levels = form.explicit_lod ? Bits::Lod | Bits::Grad : Bits::Bias;
  const ImageOperands extra = image_operands(t, texture, rest, levels | kOffset | Bits::MinLod);
  require(!form.explicit_lod || extra.lod || extra.ddx, "an explicit level needs exactly one of Lod and Grad");

  const Texel texel = result_texel(t, op, form.compares ? 1 : 4, form.sparse, extra);
  const Op tex = extra.lod ? Op::txl : extra.ddx ? Op::txd : extra.bias ? Op::txb : Op::tex;
  define_texel(t, op, texel,
               emit_tex(t, tex, texel.shape(), texture,
                        {{TexSrc::coord, coord},
                         {TexSrc::projector, divisor},
                         {TexSrc::comparator, comparator},
                         {TexSrc::offset, extra.offset},
                         {TexSrc::bias, extra.bias},
                         {TexSrc::lod, extra.lod},
                         {TexSrc::min_lod, extra.min_lod},
                         {TexSrc::ddx, extra.ddx},
                         {TexSrc::ddy, extra.ddy}},
                        {.dest_type = texel.base, .sparse = form.sparse}));
}

void handle(Translator& t,
            OneOf<spv::ImageGather, spv::ImageDrefGather, spv::ImageSparseGather, spv::ImageSparseDrefGather> op) {
  const bool compares = op.is<spv::ImageDrefGather>() || op.is<spv::ImageSparseDrefGather>();
  const bool sparse = op.is<spv::ImageSparseGather>() || op.is<spv::ImageSparseDrefGather>();
  const Image texture = filtered_image(t, op.sampled_image());
  require(texture.type->dim != Dim::d1 && texture.type->dim != Dim::d3, texture.type, " cannot be gathered from");
  Def* coord = float_coordinate(t, op.coordinate(), texture.coordinates());
  Def* comparator = compares ? float_scalar(t, op.component()) : nullptr;
  const Bits levels = compares ? Bits::None : Bits::Bias | Bits::Lod | Bits::MinLod;
  const ImageOperands extra =
      image_operands(t, texture, op.image_operands(), levels | kOffset | Bits::ConstOffsets | Bits::Offsets);
  const Texel texel = result_texel(t, op, 4, sparse, extra);

  // With SPV_AMD_texture_gather_bias_lod, a gather that names no level has an implicit one instead of the base.
  const bool is_implicit = extra.bias || (!compares && !extra.lod && t.has_stage(nir::Stage::fragment) &&
                                          t.module.declared.contains(spv::Capability::ImageGatherBiasLodAMD));
  const auto gather = [&](uint32_t component) {
    return emit_tex(t, is_implicit ? Op::tg4_implicit_lod : Op::tg4, texel.shape(), texture,
                    {{TexSrc::coord, coord},
                     {TexSrc::comparator, comparator},
                     {TexSrc::offset, extra.offset},
                     {TexSrc::offsets, extra.offsets},
                     {TexSrc::bias, extra.bias},
                     {TexSrc::lod, extra.lod},
                     {TexSrc::min_lod, extra.min_lod}},
                    {texel.base, component, sparse});
  };
  define_texel(t, op, texel, compares ? gather(0) : gather_component(t, op.component(), gather));
}

void handle(Translator& t, OneOf<spv::ImageFetch, spv::ImageSparseFetch> op) {
  const Image texture = image(t, op.image());
  require(texture.type->dim != Dim::cube && texture.type->dim <= Dim::buffer && !texture.is(TypeFlags::storage),
          texture.type, " cannot be fetched from");
  Def* coord = integer_coordinate(t, op.coordinate(), texture.coordinates());
  const Bits level = texture.is(TypeFlags::multisampled) ? Bits::Sample : Bits::Lod;
  const ImageOperands extra = image_operands(t, texture, op.image_operands(), level | kOffset, Lod::integer);
  const Texel texel = result_texel(t, op, 4, op.is<spv::ImageSparseFetch>(), extra);
  define_texel(t, op, texel,
               emit_tex(t, extra.sample ? Op::txf_ms : Op::txf, texel.shape(), texture,
                        {{TexSrc::coord, coord},
                         {TexSrc::offset, extra.offset},
                         {TexSrc::lod, extra.lod},
                         {TexSrc::ms_index, extra.sample}},
                        {.dest_type = texel.base, .sparse = texel.sparse}));
}

void handle(Translator& t, spv::ImageQueryLod op) {
  const Image texture = filtered_image(t, op.sampled_image());
  Def* coord = float_coordinate(t, op.coordinate(), texture.dimensions());
  const Texel texel = result_texel(t, op, 2, false);
  require(is_float(texel.base), "the result must be floating point, not ", texel.type);
  Def* levels = emit_tex(t, Op::lod, {32, 2}, texture, {{TexSrc::coord, coord}}, {.dest_type = BaseType::float32});
  t.define(op, t.b.f2f(levels, texel.type->shape.bits));
}

void handle(Translator& t, spv::ImageSparseTexelsResident op) {
  t.define(op, t.b.is_sparse_texels_resident(t.uint32(op.resident_code())));
}

void handle(Translator& t, OneOf<spv::FragmentMaskFetchAMD, spv::FragmentFetchAMD> op) {
  const Image texture = image(t, op.image());
  require(texture.is(TypeFlags::multisampled), "the image must be multisampled, but it is ", texture.type);
  Def* coord = integer_coordinate(t, op.coordinate(), texture.coordinates());
  Def* index = op.is<spv::FragmentFetchAMD>() ? t.uint32(op.as<spv::FragmentFetchAMD>().fragment_index()) : nullptr;
  const Texel texel = index ? result_texel(t, op, 4, false) : texel_of(nir::scalar_type(BaseType::uint32), {});
  t.define(op, emit_tex(t, index ? Op::fragment_fetch_amd : Op::fragment_mask_fetch_amd, texel.shape(), texture,
                        {{TexSrc::coord, coord}, {TexSrc::ms_index, index}}, {.dest_type = texel.base}));
}

void handle(Translator& t, spv::ImageSampleWeightedQCOM op) {
  const Image texture = filtered_image(t, op.texture());
  const Image weights = filtered_image(t, op.weights());
  Def* coord = float_coordinate(t, op.coordinates(), 2);
  define_filtered(t, op, Op::sample_weighted_qcom, texture, coord, weights, nullptr, nullptr);
}

void handle(Translator& t, spv::ImageBoxFilterQCOM op) {
  const Image texture = filtered_image(t, op.texture());
  Def* coord = float_coordinate(t, op.coordinates(), 2);
  define_filtered(t, op, Op::box_filter_qcom, texture, coord, {}, nullptr, float_coordinate(t, op.box_size(), 2));
}

void handle(Translator& t, OneOf<spv::ImageBlockMatchSSDQCOM, spv::ImageBlockMatchSADQCOM> op) {
  const Image target = filtered_image(t, op.target());
  const Image reference = filtered_image(t, op.reference());
  Def* coord = integer_coordinate(t, op.target_coordinates(), 2);
  Def* coord2 = integer_coordinate(t, op.reference_coordinates(), 2);
  const Op filter = op.is<spv::ImageBlockMatchSSDQCOM>() ? Op::block_match_ssd_qcom : Op::block_match_sad_qcom;
  define_filtered(t, op, filter, target, coord, reference, coord2, integer_coordinate(t, op.block_size(), 2));
}

}  // namespace spinir::vtn
