// Partial unrolling, which ptxas leaves to its front end. It lets the loads of several turns be in flight together.
//
// A new loop, whose body is several turns without their tests, runs for as long as all of those are sure to pass. The
// old loop follows it unchanged, and does what is left.
#include "backend/ptx/counted_loop.h"
#include "backend/ptx/lowering.h"
#include "nir/builder/formula.h"
#include "nir/opt/passes.h"
#include "nir/opt/turn_copier.h"

namespace spinir::backend::ptx {

using namespace nir;

namespace {

using namespace formula;  // NOLINT(google-build-using-namespace)

constexpr std::array<Round, 2> kRounds = {{{8, 8, 192, false}, {4, 2, 192, true}}};

class LoopWidener {
 public:
  LoopWidener(Function& function, const Counted& counted, opt::TurnCopier& copier, Arena& scratch)
      : b_(function, Cursor::end_of(*counted.loop->head)), c_(counted), copier_(copier), scratch_(scratch) {}

  void run(bool is_last) {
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
    if (!end && is_last) c_.loop->control |= Control::dont_unroll;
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
    Var has_room = Alu{Op::uge}(distance, needed) & Alu{Op::ult}(stride, kLongestStep + 1);
    // Nor can an index, so those of all the turns lie at fixed distances.
    for (size_t i = 0; i < c_.num_indices; ++i) {
      const bool is_signed = c_.indices[i].is_signed;
      const Var index = iadd(counter, Var(b_, c_.indices[i].base));
      const uint64_t highest = is_signed ? INT32_MAX : UINT32_MAX;
      has_room = has_room & Alu{is_signed ? Op::ilt : Op::ult}(index, highest - c_.turns * c_.known_stride());
      first_indices_[i] = index.def();
    }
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
      std::array<Def*, kMostIndices> indices{};
      for (size_t i = 0; i < c_.num_indices; ++i) {
        indices[i] = b_.iadd(first_indices_[i], b_.imm32((turn - 1) * c_.known_stride()));
        indices[i]->flags = c_.indices[i].is_signed ? InstrFlags::nsw : InstrFlags::nuw;
      }
      copier_.copy_turn(b_, *c_.loop, values, [&](const Block&) { b_.jump_unreachable(); });
      for (size_t i = 0; i < c_.num_indices; ++i)
        opt::become_mov(*copier_.mapped(c_.indices[i].sum), indices[i], Swizzle::identity());
      if (next) opt::become_mov(*std::exchange(values[place_], next), next, Swizzle::identity());
    }
    return values;
  }

  Builder b_;
  const Counted& c_;
  opt::TurnCopier& copier_;
  Arena& scratch_;
  std::array<Def*, kMostIndices> first_indices_{};
  size_t place_ = 0;  // Of the counter among the phis.
};

bool unroll_partly(Function& function, const Round& round) {
  Arena scratch(function.shader.memory());
  const Vector<Counted> loops = find_counted_loops(function, round, scratch);
  if (loops.empty()) return false;
  opt::TurnCopier copier(function, scratch);
  for (auto it = loops.rbegin(); it != loops.rend(); ++it)
    LoopWidener(function, *it, copier, scratch).run(round.is_last);
  return true;
}

}  // namespace

bool unroll_partly(Shader& shader) {
  bool progress = false;
  for (Function* function : shader.functions) {
    for (const Round& round : kRounds) progress |= function->has_body() && unroll_partly(*function, round);
  }
  return progress;
}

}  // namespace spinir::backend::ptx
