#include "nir/opt/sweep.h"

#include <algorithm>
#include <bit>

namespace spinir::nir::opt {
namespace {

// Facts are written before they are read.
template <class T>
std::span<T> uninitialized(Arena& arena, size_t count) {
  return {static_cast<T*>(arena.bump(count * sizeof(T))), count};
}

bool is_derivative(const Instr& instr) {
  return instr.kind() == OpKind::tex || (instr.op >= Op::ddx && instr.op <= Op::ddy_coarse);
}

bool is_ordered_read(const Instr& instr) {
  const uint32_t* declared = instr.find(Index::access);
  Access access = declared ? Access(*declared) : Access::none;
  if (instr.num_srcs != 0 && instr.src(0)->is_deref()) access |= origin_of(instr.src(0)).access;
  return has(access, kOrderedAccess);
}

bool takes_sampler(Op op) {
  return op != Op::txf && op != Op::txf_ms && op != Op::txs && op != Op::query_levels && op != Op::texture_samples &&
         op != Op::fragment_fetch_amd && op != Op::fragment_mask_fetch_amd;
}

}  // namespace

bool can_speculate(const Instr& instr) {
  switch (instr.op) {
    // Targets may trap on these.
    case Op::idiv:
    case Op::udiv:
    case Op::imod:
    case Op::irem:
    case Op::umod: return false;
    case Op::deref_struct:
    case Op::deref_array: return has_constant_path(&instr);
    // A buffer need not be bound, or be long enough, unless it is read.
    case Op::load_deref:
      return (modes_of(instr.src(0)->mode()) & modes_of(Mode::shader_in, Mode::system, Mode::push_const)) != 0 &&
             has_constant_path(instr.src(0)) && !is_ordered_read(instr);
    default: return instr.kind() == OpKind::alu && !instr.shape.is_pointer();
  }
}

Sweep::Sweep(Optimizer& optimizer, Function& function)
    : optimizer_(optimizer),
      function_(function),
      scratch_(optimizer.fresh_scratch()),
      steps_(optimizer.options.steps),
      facts_(uninitialized<Facts>(scratch_, function.num_instrs + function.num_instrs / 8 + 8)),
      values_(scratch_, facts_.size()),
      dominators_(scratch_, function.num_blocks),
      writes_(&scratch_),
      loops_(&scratch_) {}

void Sweep::run() {
  for (Block* next = function_.first_block; next; next = block_->next) {
    if (!begin_block(*next)) continue;
    // An exit that is simplified away brings more instructions into the block.
    for (Instr* last = block_->last; simplify_exit(); last = block_->last)
      visit_from(last ? last->next : block_->first);
  }
  function_.num_blocks = num_blocks_;
}

void Sweep::visit_from(Instr* first) {
  for (Instr* next = first; next;) visit(*std::exchange(next, next->next));
}

[[gnu::always_inline]] inline void Sweep::visit(Instr& instr) {
  facts(instr) = {block_->index, 0, nullptr, 0, 0};
  const OpKind kind = instr.kind();
  if (kind == OpKind::alu) return visit_alu(instr);
  if (kind <= OpKind::undef || instr.op == Op::deref_var) return share_everywhere(instr);
  resolve_srcs(instr);
  if (kind == OpKind::deref) return visit_deref(instr);
  if (kind == OpKind::phi) return visit_phi(instr);
  kind == OpKind::tex ? visit_tex(instr) : visit_intrinsic(instr);
}

void Sweep::make_room() {
  if (function_.num_instrs > facts_.size()) [[unlikely]] {
    const std::span<Facts> larger = uninitialized<Facts>(scratch_, function_.num_instrs + function_.num_instrs / 2);
    std::ranges::copy(facts_, larger.begin());
    facts_ = larger;
    values_.resize(facts_.size());
  }
}

Def* Sweep::add(Def* fresh) {
  make_room();
  ++depth_;
  visit(*fresh);
  --depth_;
  return resolve(fresh);
}

Def* Sweep::add_constant(Shape shape, std::span<const uint64_t> components) {
  Builder b(function_, {block_, block_->first});
  return add(b.load_const(shape, components));
}

Def* Sweep::add_splat(Shape shape, uint64_t bits) {
  Builder b(function_, {block_, block_->first});
  return add(b.imm(shape, bits));
}

void Sweep::visit_phi(Instr& phi) {
  Def* only = nullptr;
  Def* undefined = nullptr;
  for (Def* src : phi.srcs()) {
    if (src == &phi || src == only) continue;
    if (src->op == Op::undefined) {
      undefined = src;
    } else if (!only) {
      only = src;
    } else {
      if (block_->is_loop_header() || fold_branch_phi(phi)) return;
      share_if(phi, [&](const Instr& earlier) { return facts(earlier).block == block_->index; });
      return;
    }
  }
  // What comes round a loop has not been visited.
  if (block_->is_loop_header() && phi.num_srcs == 2 && phi.src(1) != &phi && phi.src(1) != phi.src(0)) return;
  if (!only) return replace(phi, undefined);
  if (!undefined || (facts(*only).block != block_->index && dominates_here(facts(*only).block))) replace(phi, only);
}

void Sweep::visit_tex(Instr& instr) {
  const Tex& tex = instr.as<Tex>();
  const auto is_pair = [](const Def* def) { return def && def->op == Op::deref_sampled_image; };
  if (!is_pair(tex.get(TexSrc::texture_deref)) && !is_pair(tex.get(TexSrc::texture2_deref)))
    return visit_intrinsic(instr);

  std::array<TexOperand, 32> operands;
  for (unsigned bit = 0; bit < operands.size(); ++bit) operands[bit] = {TexSrc(1U << bit), tex.get(TexSrc(1U << bit))};
  const auto operand = [&](TexSrc kind) -> Def*& {
    return operands[std::countr_zero(static_cast<uint32_t>(kind))].def;
  };
  const auto take_apart = [&](Def*& texture, Def*& sampler) {
    if (!is_pair(texture)) return;
    const auto& pair = texture->as<DerefSampledImage>();
    for (Def* part : pair.srcs()) part->flags |= pair.flags & InstrFlags::non_uniform;
    if (!sampler && takes_sampler(tex.op)) sampler = pair.sampler();
    texture = pair.image();
  };
  take_apart(operand(TexSrc::texture_deref), operand(TexSrc::sampler_deref));
  take_apart(operand(TexSrc::texture2_deref), operand(TexSrc::sampler2_deref));
  Def* direct =
      builder(instr).tex(tex.op, tex.shape, tex.type(), operands, {tex.dest_type(), tex.component(), tex.sparse()});
  direct->flags = tex.flags;
  // A pair's image may be another pair, to any depth.
  replace(instr, direct);
  if (depth_ < kMaxDepth) {
    add(direct);
  } else {
    make_room();
    facts(*direct) = facts(instr);
  }
}

void Sweep::visit_intrinsic(Instr& instr) {
  if (has_generic_casts_ && instr.op >= Op::load_deref && instr.op <= Op::deref_atomic_swap)
    access_in_specific_modes(instr);
  if (auto* load = instr.try_as<LoadDeref>()) return visit_load(*load);
  if (auto* store = instr.try_as<StoreDeref>()) return visit_store(*store);
  if (auto* copy = instr.try_as<CopyDeref>()) return visit_copy(*copy);
  if (instr.op == Op::memcpy_deref && does(Step::forward) && give_copy_a_type(instr.as<MemcpyDeref>())) return;
  if (!instr.is(OpProperty::can_eliminate)) return log_effect(modes_written(instr));
  if (instr.op == Op::ptr_to_int && does(Step::algebraic) && undo_conversion(instr)) return;
  if (instr.is(OpProperty::can_reorder)) return share(instr);
  if (instr.op == Op::decl_reg) return;
  if (is_ordered_read(instr)) return log_effect(~kPrivateModes);

  if (!instr.is(OpProperty::convergent)) first_unread_ = writes_.size();
  facts(instr).time = writes_.size();
  share_if(instr, [&](const Instr& earlier) {
    const Facts& known = facts(earlier);
    // Neighbours that ran the earlier one together with this invocation had the same sources as they have here.
    if (is_derivative(instr)) return known.block == block_->index || (dominates_here(known.block) && known.time == 0);
    if (known.time != writes_.size()) return false;
    return instr.is(OpProperty::convergent) ? known.block == block_->index : still_holds(known.block, ~Modes{0});
  });
  // Outside its loop, that no longer holds.
  if (instr.op != Op::alias && is_derivative(instr)) facts(instr).time = loops_.size();
}

template <class Predicate>
bool Sweep::share_if(Instr& instr, Predicate is_usable) {
  if (!does(Step::number_values)) return false;
  Instr* earlier = values_.find_or_add(instr, is_usable);
  if (!earlier) return false;
  // It now serves both, so it keeps only the freedoms that both grant.
  earlier->flags &= instr.flags | InstrFlags::non_uniform;
  replace(instr, earlier);
  return true;
}

void Sweep::share_everywhere(Instr& instr) {
  if (share_if(instr, [](const Instr&) { return true; }) || block_->index == 0) return;
  remove(instr);
  function_.first_block->insert(&instr, function_.first_block->first);
  facts(instr).block = 0;
}

void Sweep::share(Instr& instr) {
  if (share_if(instr, [&](const Instr& earlier) { return dominates_here(facts(earlier).block); })) return;
  if (!loops_.empty()) hoist(instr);
}

void Sweep::hoist(Instr& instr) {
  uint32_t latest = 0;
  for (const Def* src : instr.srcs()) latest = std::max(latest, facts(*src).block);
  const auto header = [](const OpenLoop& open) { return open.loop->arms[0]->index; };
  if (latest >= header(loops_.back()) || !does(Step::hoist) || !can_speculate(instr)) return;
  Block& head = *std::ranges::upper_bound(loops_, latest, {}, header)->loop->head;
  remove(instr);
  head.insert(&instr);
  instr.flags &= ~kConditionalFlags;
  facts(instr).block = head.index;
}

void simplify(Optimizer& optimizer, Function& function) { Sweep(optimizer, function).run(); }

}  // namespace spinir::nir::opt
