// The instructions on images. What is long becomes a function, which all instructions of its kind share.
#include <algorithm>

#include "backend/ptx/image_code.h"
#include "nir/lower/derefs.h"
#include "nir/lower/scalarize.h"
#include "nir/op_ranges.h"
#include "spinir/nir/lower_ops.h"
#include "spinir/nir/rewrite.h"

namespace spinir::backend::ptx {

using namespace nir;
using namespace formula;  // NOLINT(google-build-using-namespace)

namespace {

using Kind = RoutineKey::Kind;

constexpr unsigned kLongestChain = 64;
constexpr Access kOrdering =
    Access::coherent | Access::volatile_ | Access::non_private | Access::available | Access::visible;

class Routines {
 public:
  Routines(Shader& shader, Parameters& parameters) : parameters(parameters), known_(shader.memory()) {}

  /// `body` gets the function's parameters, and returns its texel, or null.
  template <class Body>
  Def* call(const RoutineKey& key, std::initializer_list<Var> arguments, const Body& body) {
    Builder& b = arguments.begin()->builder();
    Vector<Def*> defs(b.shader().memory());
    for (const Var& argument : arguments) defs.push_back(argument.def());
    Function*& function = known_[key];
    // The only caller takes the body in, with what it knows of the arguments. Several would each have a copy.
    if (function) function->control = Control::dont_inline;
    if (!function) function = define(b.shader(), key, defs, body);
    return b.call(function, defs);
  }

  Parameters& parameters;

 private:
  template <class Body>
  static Function* define(Shader& shader, const RoutineKey& key, std::span<Def* const> arguments, const Body& body) {
    Vector<Param> params(shader.memory());
    for (const Def* def : arguments)
      params.push_back({vector_type(integer_type(def->bit_size()), def->num_components())});
    const Type* result = key.kind == Kind::store ? void_type() : vector_type(BaseType::uint32, 4);
    Function* function = shader.add_function("image", params, result);
    Builder b(*function);
    Vector<Var> values(shader.memory());
    for (uint32_t i = 0; i < params.size(); ++i) values.emplace_back(b, b.param(i));
    b.jump_return(body(values));
    return function;
  }

  std::pmr::map<RoutineKey, Function*> known_;
};

std::optional<uint32_t> literal_of(const Def* sampler) {
  for (unsigned i = 0; i < kLongestChain && sampler->op != Op::deref_var; ++i) {
    const bool is_pair = sampler->op == Op::deref_sampled_image;
    if (!is_pair && sampler->op != Op::deref_cast && sampler->op != Op::load_deref) break;
    sampler = sampler->src(is_pair ? 1 : 0);
  }
  const auto* root = sampler->try_as<DerefVar>();
  return root ? root->variable()->decorations.get(Field::inline_sampler) : std::nullopt;
}

Var offsets_of(Builder& b, Def* handle) { return {b, b.unpack_64_2x32(b.ptr_to_int(64, handle))}; }

/// One instruction on an image.
class ImageLowering {
 public:
  ImageLowering(Builder& b, Routines& routines, const Instr& instr, Def* handle, const Type* type)
      : b_(b),
        routines_(routines),
        instr_(instr),
        type_(type->is(TypeKind::sampled_image) ? *type->element : *type),
        axes_(dimensions_of(type_.dim)),
        zero_(word(b, 0)),
        image_(routines.parameters, offsets_of(b, handle)[0]) {
    if (type_.dim > Dim::buffer) refuse("a ", type_.dim, " image");
  }

  Def* lower_intrinsic() {
    switch (instr_.op) {
      case Op::image_deref_load:
      case Op::image_deref_sparse_load: return load(instr_.src(1), instr_.src(2), instr_.src(3));
      case Op::image_deref_store: return store();
      case Op::image_deref_size: return size(instr_.src(1));
      case Op::image_deref_samples: return image_.samples().def();
      case Op::image_deref_levels: return image_.levels().def();
      case Op::image_deref_format: return image_.type().def();
      case Op::image_deref_order: return image_.order().def();
      default: return atomic();
    }
  }

  Def* lower_tex(const Tex& tex) {
    switch (tex.op) {
      case Op::txf:
      case Op::txf_ms: return load(tex.get(TexSrc::coord), tex.get(TexSrc::ms_index), tex.get(TexSrc::lod));
      case Op::txs: return size(tex.get(TexSrc::lod));
      case Op::query_levels: return b_.u2u(image_.levels().def(), tex.bit_size());
      case Op::texture_samples: return b_.u2u(image_.samples().def(), tex.bit_size());
      default: return sample(tex);
    }
  }

 private:
  bool is(TypeFlags flag) const { return has(type_.flags, flag); }
  Var or_zero(Def* def, Op convert) const { return def ? Var(b_, b_.convert(convert, def, 32)) : zero_; }
  Var padded(const Var& vector, unsigned count, unsigned size) const {
    return {b_, make_vector(b_, size, [&](unsigned i) {
              return (i < std::min(count, vector.size()) ? vector[i] : zero_).src();
            })};
  }

  RoutineKey key_for(Kind kind) const {
    if (instr_.kind() == OpKind::tex) return {kind, Access::readonly | Access::restrict};
    return {kind, index_of<Access>(instr_, Index::access) & kOrdering, index_of<Scope>(instr_, Index::memory_scope)};
  }

  /// A cube has its face in the third coordinate, together with its layer.
  Var address(Def* coord, Def* sample, Def* lod) const {
    const Var given = or_zero(coord, Op::i2i);
    const Var z = axes_ == 3 ? given[2] : is(TypeFlags::arrayed) ? given[axes_] : zero_;
    const Level level = image_.level(or_zero(lod, Op::u2u));
    Def* index = is(TypeFlags::multisampled) ? or_zero(sample, Op::u2u).def() : nullptr;
    return image_.address(level, join({given[0], axes_ > 1 ? given[1] : zero_, z}), index);
  }

  /// Emits `access()` only where the texel is in the image and has `size` bytes. Elsewhere the result is zero.
  template <class Emit>
  Def* if_inside(const Var& address, uint32_t size, Shape result, const Emit& access) const {
    Def* zero = result.empty() ? nullptr : b_.imm(result, 0);
    b_.push_if(Var(ine(address, 0) & ~ilt(image_.coding.texel_size(), size)).def());
    Def* value = access();
    b_.pop();
    return zero ? b_.if_phi(value, zero) : value;
  }

  /// In the instruction's shape. All texels are resident, which the code 0 says.
  Def* result(Var texel) const {
    const auto base = index_of<BaseType>(instr_, Index::dest_type);
    const bool is_sparse = instr_.op == Op::image_deref_sparse_load || index_of<bool>(instr_, Index::sparse);
    texel = texel.converted(is_float(base) ? Op::f2f : is_signed(base) ? Op::i2i : Op::u2u, instr_.bit_size());
    const unsigned count = instr_.num_components();
    return make_vector(b_, count, [&](unsigned i) {
      return i >= texel.size() || (is_sparse && i + 1 == count) ? b_.imm(instr_.bit_size(), 0) : texel[i].src();
    });
  }

  Def* load(Def* coord, Def* sample, Def* lod) {
    const Var at = address(coord, sample, lod);
    const RoutineKey key = key_for(Kind::load);
    const TexelCoding& coding = image_.coding;
    if (instr_.bit_size() == 64 && is_integer(index_of<BaseType>(instr_, Index::dest_type))) {
      const Var red(b_, if_inside(at, 8, 64, [&] { return b_.load_global(64, at.def(), {key.access, 8, key.scope}); }));
      const Var others = coding.has_flag(ChannelDescriptor::kOne).converted(Op::b2i, 64);
      return result(bcsel(ine(coding.width(), 0), red, others));
    }
    return result({b_, routines_.call(key, {coding.channels, coding.layout, at}, [&](std::span<const Var> in) {
                     const TexelCoding own{in[0], in[1]};
                     return own.decode(own.load(in[2], {key.access, 0, key.scope})).def();
                   })});
  }

  Def* store() {
    const Var at = address(instr_.src(1), instr_.src(2), instr_.src(4));
    const RoutineKey key = key_for(Kind::store);
    const auto base = index_of<BaseType>(instr_, Index::src_type);
    Def* value = instr_.src(3);
    if (value->bit_size() == 64 && is_integer(base)) {
      Def* red = b_.channel(value, 0);
      return if_inside(at, 8, {}, [&] { return b_.store_global(red, at.def(), {1, key.access, 8, key.scope}); });
    }
    const Var texel = padded(or_zero(value, is_float(base) ? Op::f2f : is_signed(base) ? Op::i2i : Op::u2u), 4, 4);
    return routines_.call(key, {image_.coding.channels, image_.coding.layout, at, texel}, [&](std::span<const Var> in) {
      const TexelCoding own{in[0], in[1]};
      own.store(in[2], own.encode(in[3]), {key.access, 0, key.scope});
      return nullptr;
    });
  }

  // The atomics on images and on global memory stand in the same order, and have the same indices.
  Def* atomic() {
    const Var at = address(instr_.src(1), instr_.src(2), nullptr);
    const std::span<Def* const> operands = instr_.srcs().subspan(3);
    const Shape shape = instr_.shape.empty() ? operands[0]->shape : instr_.shape;
    const auto op = static_cast<Op>(static_cast<unsigned>(Op::global_atomic_load) + static_cast<unsigned>(instr_.op) -
                                    static_cast<unsigned>(Op::image_deref_atomic_load));
    return if_inside(at, shape.bits / 8 * shape.components, instr_.shape, [&] {
      Instr* access = op == Op::global_atomic_store ? b_.emit(op, {}, {operands[0], at.def()})
                                                    : b_.emit(op, shape, {at.def()}, {}, {}, operands);
      std::ranges::copy(instr_.indices(), access->indices().begin());
      return access;
    });
  }

  Def* size(Def* lod) {
    const Var extent = image_.level(or_zero(lod, Op::u2u)).extent();
    const bool is_cube = type_.dim == Dim::cube;
    const Var layers = udiv(extent[2], is_cube ? kCubeFaces : 1);
    const auto along = [&](unsigned i) { return (i < (is_cube ? 2 : axes_) ? extent[i] : layers).src(); };
    return b_.u2u(make_vector(b_, instr_.num_components(), along), instr_.bit_size());
  }

  /// Without derivative groups, the implicit level of detail is zero.
  Var lod_of(const Tex& tex, const SamplerFields& sampler, const Var& coord) const {
    Var lod = or_zero(tex.get(tex.get(TexSrc::lod) ? TexSrc::lod : TexSrc::bias), Op::f2f);
    if (tex.op != Op::tg4) lod = lod + sampler.lod_bias();
    Def* ddx = tex.get(TexSrc::ddx);
    Def* ddy = tex.get(TexSrc::ddy);
    const EntryPoint& entry = b_.shader().entry_point();
    if (tex.is(OpProperty::convergent) &&
        (entry.find(ExecutionMode::derivative_group_quads) || entry.find(ExecutionMode::derivative_group_linear))) {
      ddx = b_.ddx(coord.def());
      ddy = b_.ddy(coord.def());
    }
    if (ddx && ddy) {
      const Var across = padded(or_zero(ddx, Op::f2f), axes_, 3);
      lod = lod + level_of_detail(image_, type_.dim, coord, across, padded(or_zero(ddy, Op::f2f), axes_, 3));
    }
    if (Def* least = tex.get(TexSrc::min_lod)) lod = fmax(lod, or_zero(least, Op::f2f));
    return lod;
  }

  Def* sample(const Tex& tex) {
    if (tex.op > Op::texture_samples) refuse("vendors' image instructions (", tex.op, ")");
    Def* handle = tex.get(tex.get(TexSrc::sampler_deref) ? TexSrc::sampler_deref : TexSrc::texture_deref);
    const bool gathers = tex.op == Op::tg4 || tex.op == Op::tg4_implicit_lod;
    const RoutineKey key{.kind = gathers ? Kind::gather : Kind::sample,
                         .dim = type_.dim,
                         .is_integer = is_integer(tex.dest_type()),
                         .compares = tex.get(TexSrc::comparator) != nullptr,
                         .component = tex.component(),
                         .literal = literal_of(handle)};
    Parameters& parameters = routines_.parameters;
    const SamplerFields sampler(parameters, key.literal ? zero_ : offsets_of(b_, handle)[1], key.literal);
    const Var given = or_zero(tex.get(TexSrc::coord), Op::f2f);
    const Var coord = padded(given, axes_, 3);
    const Var lod = lod_of(tex, sampler, coord);
    if (tex.op == Op::lod) return result(join({level_read(image_, sampler, lod, false), lod}));

    const Var layer = is(TypeFlags::arrayed) ? given[axes_] : zero_;
    const Var offset = padded(or_zero(tex.get(TexSrc::offset), Op::i2i), axes_, 3);
    const Var reference = or_zero(tex.get(TexSrc::comparator), Op::f2f);
    const auto body = [&](std::span<const Var> in) {
      const ImageFields own_image(parameters, in[0]);
      return filter(key, own_image, {parameters, in[1], key.literal}, {in[2], in[3], in[4], in[5], in[6]}).def();
    };
    return result(
        {b_, routines_.call(key, {image_.offset, sampler.offset, coord, layer, offset, lod, reference}, body)});
  }

  Builder& b_;
  Routines& routines_;
  const Instr& instr_;
  const Type& type_;
  unsigned axes_;
  Var zero_;
  ImageFields image_;
};

Def* lower(Builder& b, Instr& instr, Routines& routines) {
  b.flags = InstrFlags::none;
  if (instr.op == Op::is_sparse_texels_resident) return b.imm_bool(true);
  if (is_between(instr.op, Op::image_deref_load, Op::image_deref_order))
    return ImageLowering(b, routines, instr, instr.src(0), instr.src(0)->type()).lower_intrinsic();
  const auto* tex = instr.try_as<Tex>();
  if (!tex) return nullptr;
  if (!tex->get(TexSrc::texture_deref) || tex->get(TexSrc::sampler_offset))
    refuse("images that are lowered to indices");
  return ImageLowering(b, routines, instr, tex->get(TexSrc::texture_deref), tex->type()).lower_tex(*tex);
}

}  // namespace

void lower_images(Shader& shader, Parameters& parameters) {
  lower_tex(shader, {.projector = true, .fetch_offset = true, .gather_offsets = true});
  Routines routines(shader, parameters);
  if (!rewrite(shader, [&](Builder& b, Instr& instr) -> Def* { return lower(b, instr, routines); })) return;
  // Images are global memory now.
  for_each_instr(shader, [](const Instr& instr) {
    uint32_t* semantics = instr.find(Index::semantics);
    if (semantics && has(static_cast<Semantics>(*semantics), Semantics::image))
      *semantics |= static_cast<uint32_t>(Semantics::global);
  });
}

}  // namespace spinir::backend::ptx
