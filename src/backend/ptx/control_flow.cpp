// Blocks and branches.
//
// The threads of a warp are scheduled one by one, so the machine cannot say which of them NIR takes to run together.
// Around warp ops we keep that set in %mask. Where threads may part, a construct is *tracked*: it saves the mask on
// entry, and every thread that entered votes at its merge. A thread that jumps further notes its %goal, and stops to
// vote at each merge on the way.
#include <algorithm>

#include "backend/ptx/convergence.h"
#include "backend/ptx/emitter.h"
#include "backend/ptx/native.h"

namespace spinir::backend::ptx {

using namespace nir;

namespace {

constexpr std::string_view kEnd = "$end";
constexpr std::string_view kReturning = "0xffffffff";
constexpr unsigned kMostSkippedBlocks = 8;

Operand label_of(const Block& block) { return Operand("$b", block.index); }
/// The end of a turn of a tracked loop.
Operand latch_of(const Construct& loop) { return Operand("$l", loop.merge->index); }
/// Holds the threads that will vote on the way into the block.
Operand voters_at(const Block& block) { return Operand("%m", block.index); }

/// The next place where a thread that leaves `block` by a jump must vote.
Operand landing_of(const Block& block) {
  const Construct* parent = block.parent;
  if (!parent) return Operand(kEnd);
  if (!parent->is(ConstructKind::loop)) return label_of(*parent->merge);
  return block.arm == 0 ? label_of(*parent->arms[1]) : latch_of(*parent);
}

class FlowWriter {
 public:
  explicit FlowWriter(Emitter& e) : e_(e) {
    e.function.renumber_blocks();
    tracked_ = e.arena.array<bool>(e.function.num_blocks);
    gathers_ = e.arena.array<bool>(e.function.num_blocks);
    merged_ = e.arena.array<const Construct*>(e.function.num_blocks);
    if (e.module.has_warp_ops) find_tracked();
  }

  void run() {
    for (const Block& block : e_.function.blocks()) {
      begin(block);
      for (const Instr& instr : block.instrs()) e_.emit_instr(instr);
      leave(block);
    }
    e_.label(kEnd);
  }

 private:
  bool is_tracked(const Construct* construct) const { return construct && tracked_[construct->merge->index]; }

  // A thread that ends no longer counts in any vote, so a return from the entry point needs no care.
  bool needs_mask(const Block& block) const {
    for (const Instr& instr : block.instrs()) {
      if (is_warp_op(instr) || (instr.op == Op::call && native_text(instr).empty())) return true;
    }
    return block.exit == Exit::return_ && !e_.is_entry();
  }

  // Whole nests are tracked: those that split, and hold something that needs the mask.
  void find_tracked() {
    const std::span<bool> holds_use = e_.arena.array<bool>(e_.function.num_blocks);
    for (const Block& block : e_.function.blocks()) {
      const Construct* around = needs_mask(block) ? block.parent : nullptr;
      while (around && !std::exchange(holds_use[around->merge->index], true)) around = around->parent();
    }
    const Convergence convergence(e_.function, e_.arena);
    for (const Block& block : e_.function.blocks()) {
      if (block.exit != Exit::enter) continue;
      const Convergence::Nest& nest = convergence.nest_of(*block.target);
      const uint32_t at = block.target->merge->index;
      tracked_[at] = nest.splits && holds_use[nest.outermost->merge->index];
      gathers_[at] = nest.outermost == block.target && (!nest.returns || e_.is_entry());
    }
  }

  // The threads that have no goal, or have reached it, go on together.
  void rejoin(const Block& block, const Operand& onward) {
    const Operand has_arrived = e_.compute(1, "setp.eq.u32", {"%goal", Operand(block.index)});
    e_.emit("selp.b32", {"%goal", "0", "%goal", has_arrived});
    const Operand stays = e_.compute(1, "setp.eq.u32", {"%goal", "0"});
    e_.emit("vote.sync.ballot.b32", {"%mask", stays, voters_at(block)});
    e_.emit(Token("@!", stays, " bra"), {onward});
  }

  void begin(const Block& block) {
    const Construct* finished = merged_[block.index];
    if (is_tracked(finished) && finished->is(ConstructKind::loop)) {
      e_.label(latch_of(*finished));
      rejoin(*finished->arms[0], label_of(block));
      e_.emit("bra", {label_of(*finished->arms[0])});
    }
    e_.label(label_of(block));
    if (is_tracked(finished) && gathers_[block.index]) {
      e_.move(32, "%goal", "0");
      e_.move(32, "%mask", voters_at(block));
    } else if (is_tracked(finished)) {
      rejoin(block, landing_of(block));
    }

    const Construct* loop = block.parent;
    if (!loop || !loop->is(ConstructKind::loop) || loop->arms[block.arm] != &block) return;
    // We unroll by ourselves. ptxas 13.0 would also lose the sign of a bound that is a negation.
    if (block.arm == 0) e_.emit(".pragma \"nounroll\"");
    if (!is_tracked(loop)) return;
    if (block.arm == 1) rejoin(block, label_of(*loop->merge));
    e_.move(32, voters_at(*loop->arms[1 - block.arm]), "%mask");
  }

  void go_to(const Block& from, const Block& to) {
    if (from.next != &to || is_tracked(merged_[to.index])) e_.emit("bra", {label_of(to)});
  }

  void feed_phis(const Block& to, uint32_t slot) {
    for (const Instr* phi = to.first; phi && phi->op == Op::phi; phi = phi->next) {
      for (unsigned i = 0; i < phi->num_components(); ++i) {
        const Operand from = e_.value(phi->src(slot), i);
        e_.move(phi->bit_size(), e_.incoming(phi, i), from);
      }
    }
  }

  void branch(const Construct& construct, const Operand& condition, const Block& to) {
    if (is_tracked(&construct)) {
      const Operand taking = e_.compute(32, "vote.sync.ballot.b32", {condition, "%mask"});
      e_.emit("selp.b32", {"%mask", taking, e_.compute(32, "xor.b32", {"%mask", taking}), condition});
    }
    e_.emit(Token("@", condition, " bra"), {label_of(to)});
  }

  void dispatch(const Construct& construct, const Def& selector) {
    const unsigned bits = std::max(selector.bit_size(), 32U);
    const Operand chosen = e_.compute(bits, Token("cvt.u", bits, ".u", selector.bit_size()), {e_.value(&selector)});
    Vector<SwitchCase> cases(construct.cases.begin(), construct.cases.end(), &e_.arena);
    std::ranges::sort(cases, {}, [](const SwitchCase& each) { return std::pair(each.arm, each.value); });
    Operand matches;
    for (size_t i = 0; i < cases.size() && cases[i].arm + 1 < construct.arms.size(); ++i) {
      const Operand equal = e_.compute(1, Token("setp.eq.u", bits), {chosen, Operand(cases[i].value, "U")});
      matches = matches.empty() ? equal : e_.compute(1, "or.pred", {matches, equal});
      if (i + 1 == cases.size() || cases[i + 1].arm != cases[i].arm)
        branch(construct, std::exchange(matches, Operand()), *construct.arms[cases[i].arm]);
    }
    go_to(*construct.head, *construct.arms.back());
  }

  /// The block that ends a turn of a loop, if there is nothing to do between `block` and there.
  const Block* idle_way_back(const Block* block) const {
    for (unsigned i = 0; i < kMostSkippedBlocks && !block->first && block->successor(); ++i) {
      if (is_tracked(block->parent)) break;
      if (block->successor()->is_loop_header()) return block;
      block = block->successor();
    }
    return nullptr;
  }

  // Straight back from the test, or ptxas would copy the whole body to bring the test to the bottom.
  bool branch_back(const Construct& construct, const Def& condition) {
    for (const unsigned arm : {0, 1}) {
      const Block* latch = idle_way_back(construct.arms[arm]);
      if (!latch) continue;
      feed_phis(*latch->successor(), latch->slot);
      e_.emit(Token(arm == 0 ? "@" : "@!", e_.value(&condition), " bra"), {label_of(*latch->successor())});
      e_.emit("bra", {label_of(*construct.arms[1 - arm])});
      return true;
    }
    return false;
  }

  void enter(const Construct& construct, const Def* operand) {
    merged_[construct.merge->index] = &construct;
    if (is_tracked(&construct)) e_.move(32, voters_at(*construct.merge), "%mask");
    for (const Block* arm : construct.arms.first(construct.is(ConstructKind::loop) ? 1 : construct.arms.size()))
      feed_phis(*arm, 0);
    if (construct.is(ConstructKind::switch_)) return dispatch(construct, *operand);
    if (construct.is(ConstructKind::if_) && !branch_back(construct, *operand))
      branch(construct, e_.compute(1, "not.pred", {e_.value(operand)}), *construct.arms[1]);
  }

  void travel(const Block& from, std::string_view goal) {
    e_.move(32, "%goal", goal);
    e_.emit("bra", {landing_of(from)});
  }

  void leave(const Block& block) {
    if (block.exit == Exit::enter) return enter(*block.target, block.operand);
    if (const Block* to = block.successor()) {
      feed_phis(*to, block.slot);
      if (!is_tracked(block.exit == Exit::fall ? block.parent : block.target)) return go_to(block, *to);
      return travel(block, Operand(to->index));
    }
    if (block.exit != Exit::return_) return e_.emit("trap");
    if (block.operand) e_.set_result(block.operand);
    if (is_tracked(block.parent) && !e_.is_entry()) return travel(block, kReturning);
    if (block.next) e_.emit("bra", {kEnd});
  }

  Emitter& e_;
  std::span<bool> tracked_;             // By the index of the merge.
  std::span<bool> gathers_;             // Likewise: whether all who entered come to it, so that it needs no vote.
  std::span<const Construct*> merged_;  // Likewise.
};

}  // namespace

void emit_blocks(Emitter& e) { FlowWriter(e).run(); }

}  // namespace spinir::backend::ptx
