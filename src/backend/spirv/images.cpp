#include "backend/spirv/emitter.h"

namespace spinir::backend::spirv {
namespace {

using nir::Dim;
using nir::TexSrc;
using nir::TypeFlags;
using Bits = spv::ImageOperands;

/// The mask that ends an image instruction, and its operands. They must be added in the order of their bits.
class ImageOperands {
 public:
  explicit ImageOperands(Emitter& e) : e_(e) {}

  void add(Bits bit, Operands values = {}) {
    mask_ |= bit;
    values_.add(values);
  }

  void add_access(Access access, nir::Scope scope, Access direction) {
    if (!e_.shader.vulkan_memory_model) return;
    const bool has_scope = has(access, direction) && scope != nir::Scope::none;
    if (has_scope)
      add(direction == Access::visible ? Bits::MakeTexelVisible : Bits::MakeTexelAvailable, {e_.scope(scope)});
    if (has_scope || has(access, Access::non_private)) add(Bits::NonPrivateTexel);
    if (has(access, Access::volatile_)) add(Bits::VolatileTexel);
  }

  /// A texel has the image's own type, and this says how it is to be taken.
  void add_signedness(const Type* image, BaseType texel) {
    if (is_integer(texel) && is_signed(texel) != is_signed(image->base) && e_.features.has_version(4))
      add(is_signed(texel) ? Bits::SignExtend : Bits::ZeroExtend);
  }

  void append_to(OperandList& operands) const {
    if (mask_ == Bits::None) return;
    operands.add(e_.features.use_each(mask_));
    operands.add(values_);
  }

 private:
  Emitter& e_;
  Bits mask_ = Bits::None;
  OperandList values_;
};

Id first_components(Emitter& e, Id vector, unsigned count) {
  Lanes lanes;
  for (unsigned i = 0; i < count; ++i) lanes.add(lane_of(vector, i));
  return e.gather(lanes, vector->base);
}

// NIR may ask for fewer components than an instruction gives, or for floats of another size.
Id fit(Emitter& e, Id texel, const Instr& instr, unsigned count) {
  texel = first_components(e, texel, count);
  if (bit_size(texel->base) == instr.bit_size()) return texel;
  const bool is_real = is_float(texel->base);
  const BaseType base =
      is_real ? nir::float_type(instr.bit_size()) : nir::integer_type(instr.bit_size(), is_signed(texel->base));
  return e.writer.pure(is_real           ? spv::Op::FConvert
                       : is_signed(base) ? spv::Op::SConvert
                                         : spv::Op::UConvert,
                       {e.types.vector_type(base, count), texel});
}

// `operands` starts with the type of the texel.
Id read_texel(Emitter& e, const Instr& instr, spv::Op op, OperandList& operands, bool is_sparse,
              bool is_volatile = false) {
  const Id texel_type = operands[0].id();
  const Id code_type = is_sparse ? e.types.vector_type(BaseType::uint32) : nullptr;
  if (is_sparse) operands[0] = e.types.struct_type({code_type, texel_type});
  const Id result = e.writer.read(op, operands, traits_of(instr) & Trait::relaxed_precision);
  if (is_volatile) e.writer.keep(result);
  if (!is_sparse) return fit(e, result, instr, instr.num_components());

  const unsigned count = instr.num_components() - 1;
  const Id texel = fit(e, e.writer.pure(spv::Op::CompositeExtract, {texel_type, result, 1}), instr, count);
  const Id code = fit(e, e.writer.pure(spv::Op::CompositeExtract, {code_type, result, 0}), instr, 1);
  Lanes lanes;
  for (unsigned i = 0; i < count; ++i) lanes.add(lane_of(texel, i));
  lanes.add({e.bitcast(code, e.types.vector_type(texel->base)), 0});
  return e.gather(lanes, texel->base);
}

bool is_non_uniform(const Instr& instr) {
  const uint32_t* access = instr.find(nir::Index::access);
  return has(instr.flags, InstrFlags::non_uniform) ||
         (access && has(static_cast<Access>(*access), Access::non_uniform));
}

Id image_operand(Emitter& e, const Instr& instr) { return image_of(e, e.handle(instr.src(0), is_non_uniform(instr))); }

Id sampled_operand(Emitter& e, const nir::Tex& tex, TexSrc texture = TexSrc::texture_deref,
                   TexSrc sampler = TexSrc::sampler_deref) {
  if (!tex.get(texture)) refuse("the SPIR-V back end needs the deref of a texture, not its index");
  const Id handle = e.handle(tex.get(texture), is_non_uniform(tex));
  if (!tex.get(sampler)) return handle;
  const Id image = image_of(e, handle);
  const Id filter = e.handle(tex.get(sampler), is_non_uniform(tex));
  return e.writer.read(spv::Op::SampledImage, {e.types.sampled_image_type(image->type), image, filter},
                       image->traits | filter->traits);
}

Id gather_offsets(Emitter& e, const Def* offsets) {
  const Id pair = e.types.vector_type(BaseType::int32, 2);
  OperandList operands{e.writer.declare(spv::Op::TypeArray, {pair, e.types.index(4)})};
  for (unsigned i = 0; i < 4; ++i)
    operands.add(e.swizzled(offsets, {nir::Swizzle::identity().nibbles >> (8 * i)}, 2, BaseType::int32));
  for (unsigned i = 1; i < operands.size(); ++i) {
    if (!is_constant(operands[i].id())) return e.writer.pure(spv::Op::CompositeConstruct, operands);
  }
  return e.types.composite(operands);
}

void add_tex_operands(Emitter& e, const nir::Tex& tex, OperandList& operands) {
  ImageOperands extra(e);
  const bool is_fetch = tex.op == Op::txf || tex.op == Op::txf_ms;
  const bool has_levels = tex.type()->dim != Dim::buffer && tex.type()->dim != Dim::rect;
  if (const Def* bias = tex.get(TexSrc::bias)) extra.add(Bits::Bias, {e.floating(bias)});
  if (const Def* lod = tex.get(TexSrc::lod); lod && (!is_fetch || has_levels))
    extra.add(Bits::Lod, {is_fetch ? e.integer(lod) : e.floating(lod)});
  if (const Def* ddx = tex.get(TexSrc::ddx)) extra.add(Bits::Grad, {e.floating(ddx), e.floating(tex.get(TexSrc::ddy))});
  if (const Def* offset = tex.get(TexSrc::offset)) {
    const Id id = e.value(offset, e.integer_base(offset, BaseType::int32));
    extra.add(is_constant(id) ? Bits::ConstOffset : Bits::Offset, {id});
  }
  const Id offsets = tex.get(TexSrc::offsets) ? gather_offsets(e, tex.get(TexSrc::offsets)) : nullptr;
  if (offsets && is_constant(offsets)) extra.add(Bits::ConstOffsets, {offsets});
  if (const Def* sample = tex.get(TexSrc::ms_index)) extra.add(Bits::Sample, {e.integer(sample)});
  if (const Def* min_lod = tex.get(TexSrc::min_lod)) extra.add(Bits::MinLod, {e.floating(min_lod)});
  extra.add_signedness(tex.type(), tex.dest_type());
  if (offsets && !is_constant(offsets)) extra.add(Bits::Offsets, {offsets});
  extra.append_to(operands);
}

Id coordinate(Emitter& e, const nir::Tex& tex) {
  const Def* coord = tex.get(TexSrc::coord);
  const Def* projector = tex.get(TexSrc::projector);
  if (!projector) return e.floating(coord);
  Lanes lanes;
  for (unsigned i = 0; i < coord->num_components(); ++i) lanes.add(e.lane(coord, i, BaseType::float32));
  lanes.add(e.lane(projector, 0, BaseType::float32));
  return e.gather(lanes, BaseType::float32);
}

// The sampling opcodes are two runs of eight, in which each bit of the place has a meaning.
Id emit_sample(Emitter& e, const Instr& instr, const Rule&) {
  const auto& tex = instr.as<nir::Tex>();
  const Def* comparator = tex.get(TexSrc::comparator);
  const unsigned place =
      (tex.op == Op::txl || tex.op == Op::txd ? 1 : 0) + (comparator ? 2 : 0) + (tex.get(TexSrc::projector) ? 4 : 0);
  const spv::Op first = tex.sparse() ? spv::Op::ImageSparseSampleImplicitLod : spv::Op::ImageSampleImplicitLod;
  OperandList operands{e.types.vector_type(tex.type()->base, comparator ? 1 : 4), sampled_operand(e, tex),
                       coordinate(e, tex)};
  if (comparator) operands.add(e.floating(comparator));
  add_tex_operands(e, tex, operands);
  return read_texel(e, tex, static_cast<spv::Op>(static_cast<unsigned>(first) + place), operands, tex.sparse());
}

Id emit_gather(Emitter& e, const Instr& instr, const Rule&) {
  using enum spv::Op;
  const auto& tex = instr.as<nir::Tex>();
  const Def* comparator = tex.get(TexSrc::comparator);
  if (tex.op == nir::Op::tg4_implicit_lod || tex.get(TexSrc::lod))
    e.features.require(Capability::ImageGatherBiasLodAMD, "a gather from another level than the first");
  OperandList operands{e.types.vector_type(tex.type()->base, 4), sampled_operand(e, tex), coordinate(e, tex),
                       comparator ? e.floating(comparator) : e.types.index(tex.component())};
  add_tex_operands(e, tex, operands);
  const spv::Op op = tex.sparse() ? (comparator ? ImageSparseDrefGather : ImageSparseGather)
                                  : (comparator ? ImageDrefGather : ImageGather);
  return read_texel(e, tex, op, operands, tex.sparse());
}

Id emit_fetch(Emitter& e, const Instr& instr, const Rule&) {
  const auto& tex = instr.as<nir::Tex>();
  OperandList operands{e.types.vector_type(tex.type()->base, 4), image_operand(e, tex),
                       e.integer(tex.get(TexSrc::coord))};
  add_tex_operands(e, tex, operands);
  return read_texel(e, tex, tex.sparse() ? spv::Op::ImageSparseFetch : spv::Op::ImageFetch, operands, tex.sparse());
}

Id emit_fragment_fetch(Emitter& e, const Instr& instr, const Rule& rule) {
  const auto& tex = instr.as<nir::Tex>();
  const Def* index = tex.get(TexSrc::ms_index);
  OperandList operands{index ? e.types.vector_type(tex.type()->base, 4) : e.types.vector_type(BaseType::uint32),
                       image_operand(e, tex), e.integer(tex.get(TexSrc::coord))};
  if (index) operands.add(e.unsigned_integer(index));
  return read_texel(e, tex, rule.opcode, operands, false);
}

Id emit_filter(Emitter& e, const Instr& instr, const Rule& rule) {
  const auto& tex = instr.as<nir::Tex>();
  const bool in_texels = tex.get(TexSrc::coord2) != nullptr;
  const auto place = [&](TexSrc which) {
    return in_texels ? e.unsigned_integer(tex.get(which)) : e.floating(tex.get(which));
  };
  OperandList operands{e.types.vector_type(tex.type()->base, 4), sampled_operand(e, tex), place(TexSrc::coord)};
  if (tex.get(TexSrc::texture2_deref))
    operands.add(sampled_operand(e, tex, TexSrc::texture2_deref, TexSrc::sampler2_deref));
  if (in_texels) operands.add(place(TexSrc::coord2));
  if (tex.get(TexSrc::box_size)) operands.add(place(TexSrc::box_size));
  return read_texel(e, tex, rule.opcode, operands, false);
}

Id emit_query_lod(Emitter& e, const Instr& instr, const Rule& rule) {
  const auto& tex = instr.as<nir::Tex>();
  OperandList operands{e.types.vector_type(BaseType::float32, 2), sampled_operand(e, tex), coordinate(e, tex)};
  return read_texel(e, tex, rule.opcode, operands, false);
}

const Type* image_type(const Instr& instr) {
  return instr.kind() == nir::OpKind::tex ? instr.type() : instr.src(0)->type();
}

Id query_type(Emitter& e, const Instr& instr, unsigned components) {
  const BaseType wished = e.wished_base(&instr);
  return e.types.vector_type(is_integer(wished) ? wished : e.types.any_integer(32), components);
}

Id emit_size(Emitter& e, const Instr& instr, const Rule&) {
  const Type* image = image_type(instr);
  const Def* lod = instr.op == Op::txs ? instr.as<nir::Tex>().get(TexSrc::lod) : instr.src(1);
  const unsigned dimensions = image->dim == Dim::d1 || image->dim == Dim::buffer ? 1 : image->dim == Dim::d3 ? 3 : 2;
  OperandList operands{query_type(e, instr, dimensions + (has(image->flags, TypeFlags::arrayed) ? 1 : 0)),
                       image_operand(e, instr)};
  const bool has_levels =
      has(image->flags, TypeFlags::sampled) && !has(image->flags, TypeFlags::multisampled) && image->dim <= Dim::cube;
  if (has_levels) operands.add(lod ? e.integer(lod) : e.types.index(0));
  return fit(e, e.writer.pure(has_levels ? spv::Op::ImageQuerySizeLod : spv::Op::ImageQuerySize, operands), instr,
             instr.num_components());
}

Id emit_count(Emitter& e, const Instr& instr, const Rule& rule) {
  return e.writer.pure(rule.opcode, {query_type(e, instr, 1), image_operand(e, instr)});
}

void add_texel_operands(Emitter& e, const Instr& instr, BaseType texel, Access direction, OperandList& operands) {
  const Type* image = image_type(instr);
  const auto access = static_cast<Access>(*instr.find(nir::Index::access));
  ImageOperands extra(e);
  if (const Def* lod = instr.srcs().back(); lod->as_constant() != 0 && lod->op != Op::undefined) {
    e.features.require(Capability::ImageReadWriteLodAMD, "a level of a storage image");
    extra.add(Bits::Lod, {e.integer(lod)});
  }
  if (has(image->flags, TypeFlags::multisampled)) extra.add(Bits::Sample, {e.integer(instr.src(2))});
  extra.add_access(access, static_cast<nir::Scope>(*instr.find(nir::Index::memory_scope)), direction);
  extra.add_signedness(image, texel);
  if (has(access, Access::non_temporal) && e.features.has_version(6)) extra.add(Bits::Nontemporal);
  extra.append_to(operands);
  if (image->format == nir::ImageFormat::unknown && image->dim != Dim::subpass) {
    e.features.suggest(direction == Access::visible ? Capability::StorageImageReadWithoutFormat
                                                    : Capability::StorageImageWriteWithoutFormat);
  }
}

Id emit_read(Emitter& e, const Instr& instr, const Rule& rule) {
  const Type* image = image_type(instr);
  OperandList operands{e.types.vector_type(image->base, 4), image_operand(e, instr), e.integer(instr.src(1))};
  add_texel_operands(e, instr, static_cast<BaseType>(*instr.find(nir::Index::dest_type)), Access::visible, operands);
  return read_texel(e, instr, rule.opcode, operands, instr.op == Op::image_deref_sparse_load,
                    has(static_cast<Access>(*instr.find(nir::Index::access)), Access::volatile_));
}

Id emit_write(Emitter& e, const Instr& instr, const Rule& rule) {
  const auto& store = instr.as<nir::ImageDerefStore>();
  const BaseType base = image_type(store)->base;
  Id texel = e.value(store.value(), bit_size(base) == store.value()->bit_size() ? base : store.src_type());
  if (texel->base != base) {
    const spv::Op op = is_float(base)                              ? spv::Op::FConvert
                       : is_signed(texel->base) || is_signed(base) ? spv::Op::SConvert
                                                                   : spv::Op::UConvert;
    texel = e.writer.pure(op, {e.types.vector_type(base, texel->components), texel});
  }
  OperandList operands{image_operand(e, store), e.integer(store.coord()), texel};
  add_texel_operands(e, store, store.src_type(), Access::available, operands);
  return e.writer.effect(rule.opcode, operands);
}

Id emit_tile_color(Emitter& e, const Instr& instr, const Rule& rule) {
  OperandList operands{e.types.vector_type(image_type(instr)->base, instr.num_components()), image_operand(e, instr),
                       e.integer(instr.src(1))};
  return read_texel(e, instr, rule.opcode, operands, false);
}

constexpr Rule kRules[] = {
    {Op::tex, emit_sample},
    {Op::txb, emit_sample},
    {Op::txl, emit_sample},
    {Op::txd, emit_sample},
    {Op::tg4, emit_gather},
    {Op::tg4_implicit_lod, emit_gather},
    {Op::txf, emit_fetch},
    {Op::txf_ms, emit_fetch},
    {Op::lod, emit_query_lod, spv::Op::ImageQueryLod},
    {Op::txs, emit_size},
    {Op::query_levels, emit_count, spv::Op::ImageQueryLevels},
    {Op::texture_samples, emit_count, spv::Op::ImageQuerySamples},
    {Op::fragment_fetch_amd, emit_fragment_fetch, spv::Op::FragmentFetchAMD},
    {Op::fragment_mask_fetch_amd, emit_fragment_fetch, spv::Op::FragmentMaskFetchAMD},
    {Op::sample_weighted_qcom, emit_filter, spv::Op::ImageSampleWeightedQCOM},
    {Op::box_filter_qcom, emit_filter, spv::Op::ImageBoxFilterQCOM},
    {Op::block_match_ssd_qcom, emit_filter, spv::Op::ImageBlockMatchSSDQCOM},
    {Op::block_match_sad_qcom, emit_filter, spv::Op::ImageBlockMatchSADQCOM},
    {Op::image_deref_load, emit_read, spv::Op::ImageRead},
    {Op::image_deref_sparse_load, emit_read, spv::Op::ImageSparseRead},
    {Op::image_deref_store, emit_write, spv::Op::ImageWrite},
    {Op::image_deref_size, emit_size},
    {Op::image_deref_levels, emit_count, spv::Op::ImageQueryLevels},
    {Op::image_deref_samples, emit_count, spv::Op::ImageQuerySamples},
    {Op::is_sparse_texels_resident, emit_plain, spv::Op::ImageSparseTexelsResident, "b:i"},
    {Op::load_tile_color, emit_tile_color, spv::Op::ColorAttachmentReadEXT},
    {Op::load_tile_depth, emit_plain, spv::Op::DepthAttachmentReadEXT, "f:i"},
    {Op::load_tile_stencil, emit_plain, spv::Op::StencilAttachmentReadEXT, "u:i"},
};

}  // namespace

std::span<const Rule> image_rules() { return kRules; }

Id image_of(Emitter& e, Id handle) {
  if (handle->is(spv::Op::SampledImage)) return handle->arg(0);
  if (!handle->type->is(spv::Op::TypeSampledImage)) return handle;
  return e.writer.pure(spv::Op::Image, {handle->type->arg(0), handle}, handle->traits);
}

}  // namespace spinir::backend::spirv
