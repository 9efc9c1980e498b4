#include "vtn/image_operands.h"

namespace spinir::vtn {
namespace {

using nir::Dim;
using nir::TexSrc;
using nir::TypeFlags;
using Bits = spv::ImageOperands;

/// A cube that is not sampled has its face, and its layer with it, in the third component.
Def* texel_coordinate(Translator& t, const Image& image, Id id) {
  require(!image.is(TypeFlags::sampled) && image.type->dim != Dim::tile, "the texels of ", image.type,
          " cannot be accessed directly");
  return integer_coordinate(t, id, image.type->dim == Dim::cube ? 3 : image.coordinates());
}

/// The place of a read or a write, with zeros for what the instruction leaves out.
struct TexelAccess {
  TexelAccess(Translator& t, Id image_id, Id coordinate, spv::Operands operands, Bits allowed) {
    const Image found = image(t, image_id);
    deref = found.deref;
    coord = texel_coordinate(t, found, coordinate);
    extra = image_operands(t, found, operands, allowed | Bits::Sample | Bits::Lod | Bits::ConstOffset | Bits::Offset,
                           Lod::integer);
    extra.access |= found.access;
    Def* zero = t.b.imm32(0);
    if (!extra.sample) extra.sample = zero;
    if (!extra.lod) extra.lod = zero;
    if (extra.offset) {
      std::array<nir::AluSrc, 4> offset = {zero, zero, zero, zero};
      for (unsigned i = 0; i < found.dimensions(); ++i) offset[i] = {extra.offset, i};
      coord = t.b.iadd(coord, t.b.vec(std::span(offset).first(coord->num_components())));
    }
  }

  Def* deref;
  Def* coord;
  ImageOperands extra;
};

void define_texel_pointer(Translator& t, spv::Instruction op, const Value& pointer, const Type* if_untyped,
                          Id coordinate, Id sample) {
  require(t.type(op.result_type_id())->is(TypeKind::pointer), "the result must be a pointer");
  Def* deref = t.deref(pointer, if_untyped);
  require(deref->type()->is(TypeKind::image) && deref->mode() == Mode::uniform,
          "the operand must point to an image in UniformConstant memory");
  require(deref->type()->dim != Dim::subpass, "an input attachment has no texel pointers");
  Image found{deref, nullptr, deref->type(), access_of(t, pointer)};
  if (t.module.find(op.result_id(), spv::Decoration::NonUniform)) found.access |= Access::non_uniform;
  Def* coord = texel_coordinate(t, found, coordinate);
  t.define(op.result_id(), TexelPointer{deref, coord, t.uint32(sample), found.access});
}

Def* query_texture(Translator& t, Op query, Shape shape, const Image& image, Def* lod = nullptr) {
  return emit_tex(t, query, shape, image, {{TexSrc::lod, lod}}, {.dest_type = BaseType::int32});
}

Def* sample_or_zero(Translator& t, Id id) { return id != 0 ? t.uint32(id) : t.b.imm32(0); }

}  // namespace

void handle(Translator& t, OneOf<spv::ImageRead, spv::ImageSparseRead> op) {
  const auto [deref, coord, extra] =
      TexelAccess(t, op.image(), op.coordinate(), op.image_operands(), Bits::MakeTexelVisible);
  const Texel texel = result_texel(t, op, 0, op.is<spv::ImageSparseRead>(), extra);
  define_texel(t, op, texel,
               texel.sparse ? t.b.image_deref_sparse_load(texel.shape(), deref, coord, extra.sample, extra.lod,
                                                          {texel.base, extra.access, extra.scope})
                            : t.b.image_deref_load(texel.shape(), deref, coord, extra.sample, extra.lod,
                                                   {texel.base, extra.access, extra.scope}));
}

void handle(Translator& t, spv::ImageWrite op) {
  const auto [deref, coord, extra] =
      TexelAccess(t, op.image(), op.coordinate(), op.image_operands(), Bits::MakeTexelAvailable);
  require(deref->type()->dim != Dim::subpass, "an input attachment cannot be written");
  const Value& value = t.value(op.texel());
  const Texel texel = texel_of(value.type, extra);
  t.b.image_deref_store(deref, coord, extra.sample, value.def, extra.lod, {texel.base, extra.access, extra.scope});
}

void handle(Translator& t, spv::ImageTexelPointer op) {
  define_texel_pointer(t, op, t.pointer(op.image()), nullptr, op.coordinate(), op.sample());
}

void handle(Translator& t, spv::UntypedImageTexelPointerEXT op) {
  const Type* type = t.type(op.image_type());
  require(type->is(TypeKind::image), "the image type is ", type);
  define_texel_pointer(t, op, t.pointer(op.image()), type, op.coordinate(), op.sample());
}

void handle(Translator& t, OneOf<spv::ImageQuerySize, spv::ImageQuerySizeLod> op) {
  const Image found = image(t, op.image());
  require(found.type->dim <= Dim::buffer, found.type, " has no size");
  Def* lod = op.is<spv::ImageQuerySizeLod>() ? t.uint32(op.as<spv::ImageQuerySizeLod>().level_of_detail()) : nullptr;
  const Shape shape(32, found.coordinates() - (found.type->dim == Dim::cube ? 1 : 0));
  if (found.is(TypeFlags::sampled)) return define_integer(t, op, query_texture(t, Op::txs, shape, found, lod));
  define_integer(t, op, t.b.image_deref_size(shape, found.deref, lod ? lod : t.b.imm32(0), {found.access}));
}

void handle(Translator& t, spv::ImageQueryLevels op) {
  const Image found = image(t, op.image());
  if (found.is(TypeFlags::multisampled)) {
    t.warn("a multisampled image has no levels to query; taking 1");
    return define_integer(t, op, t.b.imm32(1));
  }
  define_integer(t, op,
                 found.is(TypeFlags::sampled) ? query_texture(t, Op::query_levels, 32, found)
                                              : t.b.image_deref_levels(found.deref, {found.access}));
}

void handle(Translator& t, spv::ImageQuerySamples op) {
  const Image found = image(t, op.image());
  require(found.is(TypeFlags::multisampled), "the image must be multisampled, but it is ", found.type);
  define_integer(t, op,
                 found.is(TypeFlags::sampled) ? query_texture(t, Op::texture_samples, 32, found)
                                              : t.b.image_deref_samples(found.deref, {found.access}));
}

void handle(Translator& t, spv::ImageQueryFormat op) {
  define_integer(t, op, t.b.image_deref_format(image(t, op.image()).deref));
}

void handle(Translator& t, spv::ImageQueryOrder op) {
  define_integer(t, op, t.b.image_deref_order(image(t, op.image()).deref));
}

void handle(Translator& t, spv::ColorAttachmentReadEXT op) {
  const Image found = image(t, op.attachment());
  require(found.type->dim == Dim::tile, "the attachment must be a tile image, but it is ", found.type);
  const Texel texel = result_texel(t, op, 0, false);
  t.define(op, t.b.load_tile_color(texel.shape(), found.deref, sample_or_zero(t, op.sample()), {texel.base}));
}

void handle(Translator& t, spv::DepthAttachmentReadEXT op) {
  t.define(op, t.b.load_tile_depth(sample_or_zero(t, op.sample())));
}

void handle(Translator& t, spv::StencilAttachmentReadEXT op) {
  t.define(op, t.b.load_tile_stencil(sample_or_zero(t, op.sample())));
}

}  // namespace spinir::vtn
