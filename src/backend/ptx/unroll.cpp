// Partial unrolling, which ptxas leaves to its front end. It lets the loads of several turns be in flight together.
//
// A new loop, whose body is several turns without their tests, runs for as long as all of those are sure to pass. The
// old loop follows it unchanged, and does what is left.
#include <algorithm>

#include "backend/ptx/lowering.h"
#include "nir/builder/formula.h"
#include "nir/opt/passes.h"
#include "nir/opt/turn_copier.h"

namespace spinir::backend::ptx {

using namespace nir;

namespace {

using namespace formula;  // NOLINT(google-build-using-namespace)

/// In scalar operations, of all the turns together.
constexpr uint32_t kLargestBody = 320;
constexpr uint32_t kLargestBlindBody = 192;
constexpr uint32_t kCostOfBlock = 2;
constexpr uint32_t kMostTurns = 16;
/// Where the count is unknown it may be small, and then more turns would never run.
constexpr uint32_t kMostBlindTurns = 4;
constexpr uint64_t kLongestStep = 1U << 26;

std::optional<int64_t> constant_of(AluSrc src) {
  if (src.def->op != Op::load_const) return std::nullopt;
  return sign_extend(src.def->value(src.swizzle[0]), src.def->bit_size());
}

// A product that may be fused mostly is.
uint32_t cost_of(const Instr& instr) {
  if (instr.is_deref() || instr.op == Op::mov || instr.op == Op::vec || instr.op == Op::phi) return 0;
  if (instr.op == Op::fmul && has(instr.flags, InstrFlags::contract)) return 0;
  return instr.kind() == OpKind::alu ? instr.num_components() : 1;
}

/// A loop that goes on while its counter, or the counter's next value, has not reached a bound.
struct Counted {
  uint64_t known_stride() const { return falls ? 0 - *known_step : *known_step; }

  Construct* loop = nullptr;
  Block* test = nullptr;  ///< Enters the if that has the only exit.
  Op compare{};
  bool stays_if = false;
  Instr* counter = nullptr;
  AluSrc step{};
  std::optional<int64_t> known_step{};
  AluSrc bound{};
  unsigned tested_side = 0;
  bool tests_next = false;
  bool falls = false;
  bool includes_bound = false;
  uint32_t turns = 1;
  std::optional<uint64_t> known_passes{};
};

class LoopMatcher {
 public:
  LoopMatcher(Construct& loop, std::span<const Construct*> homes) : homes_(homes), found_{.loop = &loop} {}

  std::optional<Counted> run() {
    const Construct& loop = *found_.loop;
    if (has(loop.control, Control::dont_unroll) || loop.arms[0]->num_preds != 2) return std::nullopt;
    if (!survey() || !match_test()) return std::nullopt;
    count_passes();
    // A guard that differs between threads would change which of them run a convergent op together.
    if (!found_.known_passes && is_convergent_) return std::nullopt;
    const uint64_t most =
        found_.known_passes ? std::min<uint64_t>(kMostTurns, *found_.known_passes / 2) : kMostBlindTurns;
    found_.turns =
        std::bit_floor(std::min<uint64_t>(most, (found_.known_passes ? kLargestBody : kLargestBlindBody) / cost_));
    return found_.turns > 1 ? std::optional(found_) : std::nullopt;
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
};

class LoopWidener {
 public:
  LoopWidener(Function& function, const Counted& counted, opt::TurnCopier& copier, Arena& scratch)
      : b_(function, Cursor::end_of(*counted.loop->head)), c_(counted), copier_(copier), scratch_(scratch) {}

  void run() {
    Def* stay = b_.imm_bool(c_.stays_if);
    Def* end = c_.known_passes ? end_value() : nullptr;
    Construct* wide = b_.push_loop();
    wide->control = Control::dont_unroll;
    Vector<Def*> old_phis(&scratch_);
    Vector<Def*> phis(&scratch_);
    for (Instr* phi = c_.loop->arms[0]->first; phi && phi->op == Op::phi; phi = phi->next) {
      if (phi == c_.counter) place_ = phis.size();
      old_phis.push_back(phi);
      phis.push_back(b_.function().add_phi(*b_.cursor.block, phi->shape, 2));
    }
    b_.push_if(end ? b_.ine(phis[place_], end) : guard({b_, phis[place_]}).def());
    b_.next_arm();
    b_.jump_break(wide);
    b_.pop();

    Def* condition = std::exchange(c_.test->operand, stay);
    const Vector<Def*> values = copy_turns(phis);
    c_.test->operand = condition;
    b_.pop();
    for (size_t i = 0; i < phis.size(); ++i) {
      phis[i]->srcs()[0] = std::exchange(old_phis[i]->srcs()[0], i == place_ && end ? end : phis[i]);
      phis[i]->srcs()[1] = values[i];
    }
    // With a known count, the optimiser can unroll the rest.
    if (!end) c_.loop->control |= Control::dont_unroll;
  }

 private:
  Def* end_value() {
    const uint64_t turns = *c_.known_passes - *c_.known_passes % c_.turns;
    return b_.imm(c_.counter->shape, c_.counter->src(0)->value() + turns * *c_.known_step);
  }

  /// A constant may be defined inside the old loop.
  Var invariant(AluSrc src) {
    const std::optional<int64_t> known = constant_of(src);
    return {b_, known ? AluSrc(b_.imm(src.def->bit_size(), *known)) : src};
  }

  // The first test passes, and the bound is so far off that the counter can neither reach it nor wrap.
  Var guard(const Var& counter) {
    const Var step = invariant(c_.step);
    const Var bound = invariant(c_.bound);
    const Var first = c_.tests_next ? Var(iadd(counter, step)) : counter;
    if (c_.tests_next) first.def()->flags = c_.counter->src(1)->flags;
    const Alu compare{c_.compare};
    const Var holds = c_.tested_side == 0 ? Var(compare(first, bound)) : Var(compare(bound, first));
    const Var distance = c_.falls ? Var(isub(first, bound)) : Var(isub(bound, first));
    const Var stride = c_.falls ? Var(ineg(step)) : step;
    const Var needed = iadd(imul(stride, c_.turns - 1), c_.includes_bound ? 0 : 1);
    const Var has_room = Alu{Op::uge}(distance, needed) & Alu{Op::ult}(stride, kLongestStep + 1);
    return has_room & (c_.stays_if ? holds : Var(~holds));
  }

  // What is known of each single step holds for several, and addresses need it to share their base.
  Def* advanced(Def* counter, uint32_t turns) {
    Def* sum = b_.iadd(counter, b_.imm(counter->shape, uint64_t{turns} * *c_.known_step));
    sum->flags = c_.counter->src(1)->flags & (c_.falls ? InstrFlags::nsw : InstrFlags::nsw | InstrFlags::nuw);
    const Op compare = c_.compare;
    if (c_.tests_next || turns == c_.turns) return sum;
    if (compare == Op::ilt || compare == Op::ige) sum->flags |= InstrFlags::nsw;
    if ((compare == Op::ult || compare == Op::uge) && !c_.falls) sum->flags |= InstrFlags::nuw;
    return sum;
  }

  Vector<Def*> copy_turns(const Vector<Def*>& phis) {
    Vector<Def*> values(phis, &scratch_);
    for (uint32_t turn = 1; turn <= c_.turns; ++turn) {
      Def* next = c_.known_step ? advanced(phis[place_], turn) : nullptr;
      copier_.copy_turn(b_, *c_.loop, values, [&](const Block&) { b_.jump_unreachable(); });
      if (next) opt::become_mov(*std::exchange(values[place_], next), next, Swizzle::identity());
    }
    return values;
  }

  Builder b_;
  const Counted& c_;
  opt::TurnCopier& copier_;
  Arena& scratch_;
  size_t place_ = 0;  // Of the counter among the phis.
};

bool unroll_partly(Function& function) {
  Arena scratch(function.shader.memory());
  function.renumber_blocks();
  const std::span<const Construct*> homes = scratch.array<const Construct*>(function.num_instrs);
  Vector<Counted> loops(&scratch);
  for (const Block& block : function.blocks()) {
    if (block.exit != Exit::enter || !block.target->is(ConstructKind::loop)) continue;
    if (const std::optional<Counted> counted = LoopMatcher(*block.target, homes).run()) loops.push_back(*counted);
  }
  if (loops.empty()) return false;
  opt::TurnCopier copier(function, scratch);
  for (auto it = loops.rbegin(); it != loops.rend(); ++it) LoopWidener(function, *it, copier, scratch).run();
  return true;
}

}  // namespace

bool unroll_partly(Shader& shader) {
  bool progress = false;
  for (Function* function : shader.functions) progress |= function->has_body() && unroll_partly(*function);
  return progress;
}

}  // namespace spinir::backend::ptx
