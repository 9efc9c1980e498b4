// OpenCL's images have no texel type, and Vulkan's have. So an argument becomes a variable for each type that it is
// accessed as, all at one binding. A sampler becomes the number that OpenCL C initializes it with.

#include "backend/spirv/kernels/lowering.h"
#include "nir/lower/derefs.h"
#include "nir/lower/scalarize.h"
#include "nir/op_ranges.h"
#include "spinir/nir/optimize.h"
#include "spinir/nir/rewrite.h"

namespace spinir::backend::spirv::kernels {

using namespace nir;
using namespace formula;  // NOLINT(google-build-using-namespace)

namespace {

// CL_R and CL_SNORM_INT8.
constexpr uint32_t kFirstChannelOrder = 0x10b0;
constexpr uint32_t kFirstChannelType = 0x10d0;
constexpr std::array kTexelTypes = {BaseType::float32, BaseType::int32, BaseType::uint32};

bool is_read_only(const Type* image) { return image->access == Access::readonly; }

Kind kind_of(const Type* handle) {
  if (handle->is(TypeKind::sampler)) return Kind::argument_sampler;
  if (handle->dim == Dim::buffer)
    return is_read_only(handle) ? Kind::argument_uniform_texel_buffer : Kind::argument_storage_texel_buffer;
  return is_read_only(handle) ? Kind::argument_sampled_image : Kind::argument_storage_image;
}

BaseType widened(BaseType base) { return is_float(base) ? BaseType::float32 : integer_type(32, is_signed(base)); }

Def* resized(Builder& b, Def* texel, BaseType base, unsigned bits) {
  return b.convert(is_float(base) ? Op::f2f : is_signed(base) ? Op::i2i : Op::u2u, texel, bits);
}

class ImageLowering {
 public:
  explicit ImageLowering(Shader& shader)
      : shader_(shader),
        function_(*shader.entry_point().function),
        scratch_(shader.memory()),
        arguments_(scratch_.array<Argument>(function_.params.size())),
        handles_(scratch_.array<Handle>(function_.num_instrs)) {}

  bool run(spv::clspv::Kernel& kernel) {
    uint32_t binding = 0;
    for (uint32_t i = 0; i < arguments_.size(); ++i) {
      const Type* type = function_.params[i].type;
      if (type->is(TypeKind::image) || type->is(TypeKind::sampler))
        add_argument(kernel, kind_of(type), function_, i).binding = arguments_[i].binding = binding++;
    }
    if (!trace_handles()) return false;
    // The queries come last, so that they can share a variable with an access.
    rewrite(shader_, [&](Builder& b, Instr& instr) -> Def* { return lower_access(b, instr); });
    rewrite(shader_, [&](Builder& b, Instr& instr) -> Def* { return lower_query(b, instr); });
    return true;
  }

 private:
  struct Argument {
    uint32_t binding = 0;
    std::array<Variable*, kTexelTypes.size()> variables{};
  };

  /// What a def in Mode::uniform stands for.
  struct Handle {
    std::optional<uint32_t> image;  ///< The ordinal.
    Def* sampler = nullptr;
  };

  static bool is_handle(const Instr& instr) { return instr.shape == Shape::pointer(Mode::uniform); }

  Def* input(Builder& b, uint32_t ordinal, uint32_t offset) {
    return b.load_kernel_input(32, b.imm32(offset), {.align = kWordSize, .param_idx = ordinal});
  }

  Def* sampler_of(const Def* def) {
    Def* known = handles_[def->index].sampler;
    return known ? known : function_.add_undef(32);
  }

  Handle trace(Builder& b, const Instr& instr) {
    if (const auto* load = instr.try_as<LoadParam>()) {
      if (function_.params[load->param_idx()].type->is(TypeKind::image)) return {load->param_idx()};
      return {{}, input(b, load->param_idx(), 0)};
    }
    if (const auto* root = instr.try_as<DerefVar>()) {
      const std::optional<uint32_t> bits = root->variable()->decorations.get(Field::inline_sampler);
      return {{}, bits ? b.imm32(*bits) : nullptr};
    }
    switch (instr.op) {
      case Op::phi: return {{}, function_.add_phi(*b.cursor.block, 32, instr.num_srcs)};
      case Op::bcsel: {
        Def* first = sampler_of(instr.src(1));
        return {{}, b.bcsel(AluSrc::of(instr, 0), first, sampler_of(instr.src(2)))};
      }
      case Op::deref_sampled_image: return {handles_[instr.src(0)->index].image, sampler_of(instr.src(1))};
      case Op::undefined: return {};
      case Op::deref_cast:
      case Op::mov: return handles_[instr.src(0)->index];
      default:
        if (instr.op == Op::load_deref && is_handle(*instr.src(0))) return handles_[instr.src(0)->index];
        refuse("Vulkan cannot keep an image or a sampler in memory");
    }
  }

  /// Says whether there are any.
  bool trace_handles() {
    bool found = false;
    for (Block& block : function_.blocks()) {
      for (Instr& instr : block.instrs()) {
        if (!is_handle(instr)) continue;
        Builder b(function_, {&block, &instr});
        handles_[instr.index] = trace(b, instr);
        found = true;
      }
    }
    for_each_instr(shader_, [&](const Instr& instr) {
      if (instr.op != Op::phi || !is_handle(instr)) return;
      for (uint32_t i = 0; i < instr.num_srcs; ++i) handles_[instr.index].sampler->srcs()[i] = sampler_of(instr.src(i));
    });
    return found;
  }

  uint32_t ordinal_of(const Def* image) const {
    const std::optional<uint32_t> ordinal = handles_[image->index].image;
    if (!ordinal) refuse("Vulkan cannot choose between a kernel's images at run time");
    return *ordinal;
  }

  /// With a void `base`, any variable of the argument will do.
  Def* deref_of(Builder& b, const Def* image, BaseType base) {
    const uint32_t ordinal = ordinal_of(image);
    auto& variables = arguments_[ordinal].variables;
    const auto fits = [&](size_t i) {
      return base == BaseType::void_ ? !!variables[i] : kTexelTypes[i] == widened(base);
    };
    const size_t which = fits(1) ? 1 : fits(2) ? 2 : 0;
    if (!variables[which]) variables[which] = declare(ordinal, kTexelTypes[which]);
    return b.deref_var(variables[which]);
  }

  Variable* declare(uint32_t ordinal, BaseType base) {
    const Param& param = function_.params[ordinal];
    if (has(param.type->flags, TypeFlags::multisampled) ||
        (param.type->dim > Dim::d3 && param.type->dim != Dim::buffer))
      refuse("a kernel on Vulkan cannot take ", param.type);
    const TypeFlags use = is_read_only(param.type) ? TypeFlags::sampled : TypeFlags::storage;
    const Type* type = shader_.types.intern({.kind = TypeKind::image,
                                             .base = base,
                                             .dim = param.type->dim,
                                             .flags = (param.type->flags & TypeFlags::arrayed) | use});
    Variable* variable = shader_.add_variable(Mode::uniform, type, param.name);
    variable->decorations.set(Field::descriptor_set, 0);
    variable->decorations.set(Field::binding, arguments_[ordinal].binding);
    if (param.type->access == Access::writeonly) variable->decorations.access = Access::writeonly;
    return variable;
  }

  static void require_first_level(const Def* lod) {
    if (lod && lod->as_constant() != 0) refuse("a kernel on Vulkan has only the first level of an image");
  }

  Def* channel_order(Builder& b, const Def* image) {
    return Var(isub(Var(b, input(b, ordinal_of(image), kChannelOrderOffset)), kFirstChannelOrder)).def();
  }

  static Def* fitted(Builder& b, Def* texel, BaseType base, Shape shape) {
    return resized(b, b.channels(texel, 0, shape.components), base, shape.bits);
  }

  Def* lower_tex(Builder& b, const Tex& tex) {
    constexpr TexSrc kKnown = TexSrc::texture_deref | TexSrc::sampler_deref | TexSrc::coord | TexSrc::lod;
    if (has(tex.tex_srcs(), ~kKnown) || tex.sparse() || (tex.op != Op::txl && tex.op != Op::tex && tex.op != Op::txf))
      refuse("a kernel on Vulkan cannot use this form of ", tex.op);
    require_first_level(tex.get(TexSrc::lod));
    const Def* image = tex.get(TexSrc::texture_deref);
    const Def* sampler = tex.get(TexSrc::sampler_deref);
    const Texture texture{b, deref_of(b, image, tex.dest_type())};
    Def* coord = tex.get(TexSrc::coord);
    Def* bits = sampler_of(sampler ? sampler : image);
    Def* texel = tex.op == Op::txf ? texture.fetch(coord).def()
                                   : sample_by_fetching(texture, coord, bits, channel_order(b, image));
    return fitted(b, texel, tex.dest_type(), tex.shape);
  }

  Def* lower_store(Builder& b, const ImageDerefStore& store) {
    require_first_level(store.lod());
    Def* image = deref_of(b, store.image(), store.src_type());
    Def* texel = resized(b, store.value(), store.src_type(), 32);
    Def* padded = make_vector(b, 4, [&](unsigned i) { return AluSrc(texel, i < texel->num_components() ? i : 0); });
    return b.image_deref_store(image, store.coord(), store.sample(), padded, store.lod(), {image->type()->base});
  }

  Def* lower_access(Builder& b, const Instr& instr) {
    if (const auto* tex = instr.try_as<Tex>()) return lower_tex(b, *tex);
    if (const auto* store = instr.try_as<ImageDerefStore>()) return lower_store(b, *store);
    if (const auto* load = instr.try_as<ImageDerefLoad>()) {
      require_first_level(load->lod());
      const Texture texture{b, deref_of(b, load->image(), load->dest_type())};
      return fitted(b, texture.fetch(load->coord()).def(), load->dest_type(), load->shape);
    }
    if (is_between(instr.op, Op::image_deref_sparse_load, Op::image_deref_atomic_swap))
      refuse("a kernel on Vulkan cannot use ", instr.op);
    return nullptr;
  }

  Def* lower_query(Builder& b, const Instr& instr) {
    if (!is_between(instr.op, Op::image_deref_size, Op::image_deref_order) || instr.index >= handles_.size())
      return nullptr;
    const Def* image = instr.src(0);
    switch (instr.op) {
      case Op::image_deref_size:
        require_first_level(instr.src(1));
        return fitted(b, Texture{b, deref_of(b, image, BaseType::void_)}.size(), BaseType::uint32, instr.shape);
      case Op::image_deref_order: return channel_order(b, image);
      case Op::image_deref_format:
        return Var(isub(Var(b, input(b, ordinal_of(image), kChannelTypeOffset)), kFirstChannelType)).def();
      default: refuse("a kernel on Vulkan cannot use ", instr.op);
    }
  }

  Shader& shader_;
  Function& function_;
  Arena scratch_;
  std::span<Argument> arguments_;
  std::span<Handle> handles_;
};

}  // namespace

void lower_images(Shader& shader, spv::clspv::Kernel& kernel) {
  if (ImageLowering(shader).run(kernel)) optimize(shader);
  shader.remove_variables([](const Variable* variable) { return variable->type->is(TypeKind::sampler); });
}

}  // namespace spinir::backend::spirv::kernels
