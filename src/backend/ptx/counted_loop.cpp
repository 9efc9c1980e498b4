#include "backend/ptx/counted_loop.h"

#include <algorithm>

namespace spinir::backend::ptx {

using namespace nir;

namespace {

/// In scalar operations, of all the turns together.
constexpr uint32_t kLargestBody = 320;
constexpr uint32_t kCostOfBlock = 2;
constexpr uint32_t kMostTurns = 16;

// A product that may be fused mostly is.
uint32_t cost_of(const Instr& instr) {
  if (instr.is_deref() || instr.op == Op::mov || instr.op == Op::vec || instr.op == Op::phi) return 0;
  if (instr.op == Op::fmul && has(instr.flags, InstrFlags::contract)) return 0;
  return instr.kind() == OpKind::alu ? instr.num_components() : 1;
}

class LoopMatcher {
 public:
  LoopMatcher(Construct& loop, std::span<const Construct*> homes) : homes_(homes), found_{.loop = &loop} {}

  std::optional<Counted> run(const Round& round) {
    const Construct& loop = *found_.loop;
    if (has(loop.control, Control::dont_unroll) || loop.arms[0]->num_preds != 2) return std::nullopt;
    if (!survey() || !match_test()) return std::nullopt;
    count_passes();
    if (found_.known_passes) {
      found_.turns = std::bit_floor(std::min<uint64_t>({kMostTurns, *found_.known_passes / 2, kLargestBody / cost_}));
      return found_.turns > 1 && round.is_last ? std::optional(found_) : std::nullopt;
    }
    found_.turns = std::bit_floor(std::min(round.most_turns, round.largest_body / cost_));
    // A guard that differs between threads would change which of them run a convergent op together.
    if (is_convergent_ || found_.turns < round.fewest_turns) return std::nullopt;
    // Threads that share out the work of a loop, with their number as the step, have few turns each.
    if (!found_.known_step && (!round.is_last || !has_load_)) return std::nullopt;
    if (found_.known_step && !found_.falls && found_.counter->bit_size() == 32) find_wrapping_indices();
    return found_;
  }

 private:
  bool is_invariant(const Def* def) const { return homes_[def->index] != found_.loop; }

  bool survey() {
    const Construct& loop = *found_.loop;
    const Block* exit = nullptr;
    for (const Block* block = loop.arms[0]; block != loop.merge; block = block->next) {
      if (block->loop() != &loop || block->exit == Exit::return_ || block->exit == Exit::unreachable) return false;
      const Block* to = block->successor();
      if (to && to->index >= loop.merge->index && std::exchange(exit, block)) return false;
      if (block->first) cost_ += kCostOfBlock;
      for (const Instr& instr : block->instrs()) {
        homes_[instr.index] = &loop;
        is_convergent_ |= instr.is(OpProperty::convergent);
        has_load_ |= instr.op == Op::load_deref && instr.src(0)->mode() != Mode::shared;
        cost_ += cost_of(instr);
      }
    }
    if (!exit || !exit->parent->is(ConstructKind::if_) || exit->parent->parent() != &loop) return false;
    found_.test = exit->parent->head;
    found_.stays_if = exit->arm == 1;
    return true;
  }

  bool match_counter(const Def* tested) {
    for (Instr* phi = found_.loop->arms[0]->first; phi && phi->op == Op::phi; phi = phi->next) {
      const Def* next = phi->src(1);
      if (tested != phi && tested != next) continue;
      if (next->op != Op::iadd || next->num_components() != 1 || next->bit_size() < 32) continue;
      if (next->src(0) != phi && next->src(1) != phi) continue;
      found_.counter = phi;
      found_.tests_next = tested == next;
      found_.step = AluSrc::of(*next, next->src(0) == phi ? 1 : 0);
      found_.known_step = constant_of(found_.step);
      found_.falls = found_.known_step.value_or(0) < 0;
      if (!found_.known_step) return is_invariant(found_.step.def);
      return *found_.known_step != 0 && *found_.known_step != INT64_MIN && found_.known_stride() <= kLongestStep;
    }
    return false;
  }

  bool match_test() {
    const Def& compare = *found_.test->operand;
    found_.compare = compare.op;
    const bool is_less = compare.op == Op::ilt || compare.op == Op::ult;
    const bool is_ordered = is_less || compare.op == Op::ige || compare.op == Op::uge;
    if (!is_ordered && compare.op != (found_.stays_if ? Op::ine : Op::ieq)) return false;
    found_.tested_side = is_invariant(compare.src(0)) || compare.src(0)->op == Op::load_const ? 1 : 0;
    found_.bound = AluSrc::of(compare, 1 - found_.tested_side);
    if (!constant_of(found_.bound) && !is_invariant(found_.bound.def)) return false;
    if (!match_counter(compare.src(found_.tested_side))) return false;
    if (!is_ordered) return true;
    // It stays while the first operand is below the second, or else while it is not.
    const bool stays_if_less = is_less == found_.stays_if;
    found_.includes_bound = !stays_if_less;
    const bool is_below_bound = stays_if_less == (found_.tested_side == 0);
    return is_below_bound != found_.falls;
  }

  void consider_index(const Instr& extension) {
    Def* sum = extension.src(0);
    const bool is_signed = extension.op == Op::i2i;
    if (sum->op != Op::iadd || sum->num_components() != 1 ||
        has(sum->flags, is_signed ? InstrFlags::nsw : InstrFlags::nuw))
      return;
    const unsigned other = sum->src(0) == found_.counter ? 1 : 0;
    if (sum->src(1 - other) != found_.counter || !is_invariant(sum->src(other)) || sum == found_.counter->src(1))
      return;
    if (found_.num_indices < kMostIndices)
      found_.indices[found_.num_indices++] = {sum, AluSrc::of(*sum, other), is_signed};
  }

  void find_wrapping_indices() {
    for (const Block* block = found_.loop->arms[0]; block != found_.loop->merge; block = block->next) {
      for (const Instr& instr : block->instrs()) {
        if ((instr.op == Op::i2i || instr.op == Op::u2u) && instr.bit_size() == 64) consider_index(instr);
      }
    }
  }

  bool is_past_bound(uint64_t value, uint64_t bound) const {
    if (found_.compare == Op::ieq || found_.compare == Op::ine) return false;
    const bool is_signed = found_.compare == Op::ilt || found_.compare == Op::ige;
    const uint64_t sign = is_signed ? uint64_t{1} << (found_.counter->bit_size() - 1) : 0;
    return found_.falls ? (value ^ sign)<(bound ^ sign) : (value ^ sign)>(bound ^ sign);
  }

  void count_passes() {
    const std::optional<uint64_t> start = found_.counter->src(0)->as_constant();
    const std::optional<int64_t> bound = constant_of(found_.bound);
    if (!start || !bound || !found_.known_step) return;
    const uint64_t mask = bit_mask(found_.counter->bit_size());
    const uint64_t first = (*start + (found_.tests_next ? *found_.known_step : 0)) & mask;
    const uint64_t last = *bound & mask;
    const uint64_t distance = (found_.falls ? first - last : last - first) & mask;
    const uint64_t stride = found_.known_stride();
    const bool meets_bound = distance % stride == 0 && !found_.includes_bound;
    found_.known_passes = is_past_bound(first, last) ? 0 : distance / stride + (meets_bound ? 0 : 1);
  }

  std::span<const Construct*> homes_;  // By index: the loop that an instruction is in, once that has been surveyed.
  Counted found_;
  uint32_t cost_ = 1;
  bool is_convergent_ = false;
  bool has_load_ = false;
};

}  // namespace

std::optional<int64_t> constant_of(AluSrc src) {
  if (src.def->op != Op::load_const) return std::nullopt;
  return sign_extend(src.def->value(src.swizzle[0]), src.def->bit_size());
}

Vector<Counted> find_counted_loops(Function& function, const Round& round, Arena& scratch) {
  function.renumber_blocks();
  const std::span<const Construct*> homes = scratch.array<const Construct*>(function.num_instrs);
  Vector<Counted> loops(&scratch);
  for (const Block& block : function.blocks()) {
    if (block.exit != Exit::enter || !block.target->is(ConstructKind::loop)) continue;
    if (const std::optional<Counted> counted = LoopMatcher(*block.target, homes).run(round)) loops.push_back(*counted);
  }
  return loops;
}

}  // namespace spinir::backend::ptx
