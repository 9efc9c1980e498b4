#include "nir/image_dimensions.h"
#include "nir/validate/rules.h"
#include "spinir/nir/views.h"

namespace spinir::nir {
namespace {

unsigned num_layers(const Type& image) { return has(image.flags, TypeFlags::arrayed) ? 1 : 0; }

const Type& image_of(const Type* type) {
  if (type->is(TypeKind::sampled_image)) return *type->element;
  require(type->is(TypeKind::image), "an image is needed, not ", type);
  return *type;
}

void check_texel(Shape shape, bool is_sparse) {
  const unsigned codes = is_sparse ? 1 : 0;
  require(shape.bits >= 8 && shape.components > codes && shape.components <= 4 + codes, "a texel cannot be ", shape);
}

TexSrc needed_srcs(Op op) {
  switch (op) {
    case Op::txs:
    case Op::query_levels:
    case Op::texture_samples: return TexSrc::none;
    case Op::txb: return TexSrc::coord | TexSrc::bias;
    case Op::txl: return TexSrc::coord | TexSrc::lod;
    case Op::txd: return TexSrc::coord | TexSrc::ddx | TexSrc::ddy;
    case Op::txf_ms: return TexSrc::coord | TexSrc::ms_index;
    default: return TexSrc::coord;
  }
}

void check_tex_handle(TexSrc kind, const Def& src) {
  require(src.is_deref(), "the ", kind, " must be a deref");
  if (has(kind, TexSrc::texture_deref | TexSrc::texture2_deref)) {
    image_of(src.type());
  } else {
    require(src.type()->is(TypeKind::sampler) || src.type()->is(TypeKind::sampled_image), "the ", kind,
            " must point to a sampler, not to ", src.type());
  }
}

// A longer vector is harmless, since consumers read from its start.
unsigned least_components(const Tex& tex, TexSrc kind, const Type& image) {
  if (kind == TexSrc::coord) {
    const bool is_texel = tex.op == Op::txf && image.dim == Dim::cube;
    return dimensions_of(image.dim) + (tex.op == Op::lod || is_texel ? 0 : num_layers(image));
  }
  if (has(kind, TexSrc::ddx | TexSrc::ddy | TexSrc::offset)) return dimensions_of(image.dim);
  if (has(kind, TexSrc::coord2 | TexSrc::box_size)) return 2;
  return kind == TexSrc::offsets ? 8 : 1;
}

}  // namespace

void check_tex(const Tex& tex) {
  using enum TexSrc;
  const Type& image = image_of(tex.type());
  const TexSrc missing = needed_srcs(tex.op) & ~tex.tex_srcs();
  require(missing == none, "the op needs a ", missing);
  require(has(tex.tex_srcs(), texture_deref | texture_offset), "the op needs a texture_deref or a texture_offset");
  require(tex.component() < 4, "a texel has no component ", tex.component());
  check_texel(tex.shape, tex.sparse());

  auto kinds = static_cast<uint32_t>(tex.tex_srcs());
  for (const Def* src : tex.srcs()) {
    const auto kind = static_cast<TexSrc>(kinds & -kinds);
    kinds &= kinds - 1;
    if (has(kind, texture_deref | sampler_deref | texture2_deref | sampler2_deref)) {
      check_tex_handle(kind, *src);
    } else {
      const unsigned least = least_components(tex, kind, image);
      require(!src->shape.is_pointer() && src->bit_size() >= 8 && src->num_components() >= least, "the ", kind,
              " needs ", least, " or more numbers, not ", src->shape);
    }
  }
}

void check_image_intrinsic(const Instr& instr) {
  const bool has_deref = instr.op >= Op::image_deref_load && instr.op <= Op::image_deref_order;
  if (instr.op == Op::load_tile_color) {
    image_of(instr.src(0)->type());
    check_texel(instr.shape, false);
  }
  if (!has_deref && (instr.op < Op::image_load || instr.op > Op::image_order)) return;
  const Type& image = image_of(has_deref ? instr.src(0)->type() : instr.type());
  // The ops that take an image index stand in the same order as those that take a deref.
  const int twin_distance = static_cast<int>(Op::image_load) - static_cast<int>(Op::image_deref_load);
  const auto op = static_cast<Op>(static_cast<int>(instr.op) - (has_deref ? 0 : twin_distance));
  if (op == Op::image_deref_size)
    require(instr.bit_size() >= 8 && instr.num_components() <= 4, "a size cannot be ", instr.shape);
  if (op >= Op::image_deref_size) return;

  // The face and the layer of a cube array are one number.
  const unsigned least = dimensions_of(image.dim) + (image.dim == Dim::cube ? 0 : num_layers(image));
  const Shape coord = instr.src(1)->shape;
  require(coord.bits >= 8 && coord.components >= least, "the coordinate needs ", least, " or more numbers, not ",
          coord);
  check_texel(instr.shape.empty() ? instr.src(3)->shape : instr.shape, op == Op::image_deref_sparse_load);
}

}  // namespace spinir::nir
