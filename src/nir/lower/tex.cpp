#include <algorithm>

#include "nir/image_dimensions.h"
#include "nir/lower/derefs.h"
#include "nir/lower/scalarize.h"
#include "nir/lower/tex_edit.h"
#include "spinir/nir/lower_ops.h"
#include "spinir/nir/rewrite.h"

namespace spinir::nir {
namespace {

using enum TexSrc;

class RectToPlain final : public Retyper {
 public:
  using Retyper::Retyper;

 private:
  const Type* convert(const Type* type) override {
    if (!type->is(TypeKind::image) || type->dim != Dim::rect) return with_mapped_children(type);
    Type sketch = *type;
    sketch.dim = Dim::d2;
    return shader_.types.intern(sketch);
  }
};

bool has_derivatives(const EntryPoint* entry) {
  return entry->stage == Stage::fragment || entry->find(ExecutionMode::derivative_group_quads) ||
         entry->find(ExecutionMode::derivative_group_linear);
}

class TexLowering {
 public:
  TexLowering(Builder& b, const Tex& tex) : b_(b), edit_(tex) {}

  Def* run(const TexOptions& options, bool lacks_derivatives) {
    const bool is_rect = edit_.image().dim == Dim::rect;
    const bool normalises = options.rect && is_rect;
    const bool moves = edit_[offset] && (is_fetch() ? options.fetch_offset : options.sample_offset && can_move());
    // What is added to a coordinate, or scales it, applies after the projection.
    if (edit_[projector] && (options.projector || moves)) project();
    if (options.implicit_lod && lacks_derivatives) make_lod_explicit();
    if (options.gather_offsets && edit_[offsets]) return split_gather(options);
    if (moves) fold_offset();
    if (normalises) normalise();
    return changed_ ? edit_.emit(b_) : nullptr;
  }

 private:
  bool is_fetch() const { return edit_.op == Op::txf || edit_.op == Op::txf_ms; }
  // An offset counts the texels of the level that is read, so that level must be known.
  bool can_move() { return edit_.image().dim == Dim::rect || (edit_.op == Op::tg4 && !edit_[lod]); }

  void set(TexSrc kind, Def* def) {
    edit_[kind] = def;
    changed_ = true;
  }

  // Combines the first components of a source with `operand`. The layer stays.
  void apply(TexSrc kind, Op op, Def* operand, unsigned count) {
    Def* old = edit_[kind];
    if (!old) return;
    operand = b_.convert(op == Op::iadd ? Op::i2i : Op::f2f, operand, old->bit_size());
    const AluSrc first = {old, Swizzle::identity(), count};
    Def* changed = b_.alu(op, {first, {operand, Swizzle::identity(), std::min(count, operand->num_components())}});
    const auto component = [&](unsigned i) { return AluSrc(i < count ? changed : old, i); };
    set(kind, count == old->num_components() ? changed : make_vector(b_, old->num_components(), component));
  }

  unsigned dimensions() const { return dimensions_of(edit_.image().dim); }

  void project() {
    Def* divisor = edit_[projector];
    apply(coord, Op::fdiv, divisor, dimensions());
    apply(comparator, Op::fdiv, divisor, 1);
    set(projector, nullptr);
  }

  void make_lod_explicit() {
    if (edit_.op != Op::tex && edit_.op != Op::txb && edit_.op != Op::tg4_implicit_lod) return;
    Def* level = edit_[bias] ? edit_[bias] : b_.imm32(0);
    if (edit_[min_lod]) level = b_.fmax(level, b_.f2f(edit_[min_lod], level->bit_size()));
    edit_.op = edit_.op == Op::tg4_implicit_lod ? Op::tg4 : Op::txl;
    set(lod, level);
    edit_[bias] = edit_[min_lod] = nullptr;
  }

  // The width and height of the first level, as floats.
  Def* size(bool with_lod) {
    const unsigned count = dimensions() + (has(edit_.image().flags, TypeFlags::arrayed) ? 1 : 0);
    const std::array<TexOperand, 3> operands = {{{texture_deref, edit_[texture_deref]},
                                                 {texture_offset, edit_[texture_offset]},
                                                 {lod, with_lod ? b_.imm32(0) : nullptr}}};
    Def* query = b_.tex(Op::txs, {32, count}, edit_.type, operands, {.dest_type = BaseType::int32});
    query->flags = edit_.flags & InstrFlags::non_uniform;
    return b_.i2f(query, 32);
  }

  void fold_offset() {
    Def* distance = edit_[offset];
    if (!is_fetch()) distance = b_.i2f(b_.channels(distance, 0, 2), 32);
    if (!is_fetch() && edit_.image().dim != Dim::rect) distance = b_.fdiv(distance, b_.channels(size(true), 0, 2));
    apply(coord, is_fetch() ? Op::iadd : Op::fadd, distance, dimensions());
    set(offset, nullptr);
  }

  // The image becomes a plain one afterwards, whose queries and fetches name a level.
  void normalise() {
    if (edit_.op == Op::txs || edit_.op == Op::txf) return set(lod, b_.imm32(0));
    if (!edit_[coord] || is_fetch()) return;
    Def* extent = size(true);
    for (const TexSrc kind : {coord, ddx, ddy}) apply(kind, Op::fdiv, extent, 2);
  }

  // Vulkan, "Texel Gathering": with four offsets, each gives the texel (i0, j0), which is a gather's last component.
  Def* split_gather(const TexOptions& options) {
    Def* all = std::exchange(edit_[offsets], nullptr);
    std::array<AluSrc, 5> parts;
    Def* code = nullptr;
    for (unsigned i = 0; i < 4; ++i) {
      TexLowering one = *this;
      one.set(offset, b_.channels(all, 2 * i, 2));
      Def* gather = one.run(options, false);
      parts[i] = {gather, 3};
      if (!edit_.indices.sparse) continue;
      Def* own = b_.channel(gather, 4);
      code = code ? b_.bcsel(b_.is_sparse_texels_resident(code), own, code) : own;
    }
    if (code) parts[4] = code;
    return b_.vec(std::span(parts).first(code ? 5 : 4));
  }

  Builder& b_;
  TexEdit edit_;
  bool changed_ = false;
};

}  // namespace

bool lower_tex(Shader& shader, const TexOptions& options) {
  const bool lacks_derivatives =
      !shader.entry_points.empty() && std::ranges::none_of(shader.entry_points, has_derivatives);
  bool progress = rewrite(
      shader, [&](Builder& b, Tex& tex) -> Def* { return TexLowering(b, tex).run(options, lacks_derivatives); });
  if (!options.rect) return progress;

  Arena scratch(shader.memory());
  RectToPlain plain(shader, scratch);
  progress |= plain.retype(Modes::all());
  for_each_instr(shader, [&](Instr& instr) {
    if (instr.is_deref() || instr.info().num_refs == 0 || instr.info().refs[0] != RefKind::type) return;
    progress |= plain.map(instr.type()) != instr.type();
    instr.set_type(plain.map(instr.type()));
  });
  return progress;
}

}  // namespace spinir::nir
