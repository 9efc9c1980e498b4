#include <algorithm>
#include <array>

#include "nir/opt/edit_flow.h"
#include "nir/opt/sweep.h"
#include "nir/opt/trip_count.h"

namespace spinir::nir::opt {
namespace {

// In scalar operations, the selects included.
constexpr unsigned kMaxSelectCost = 8;
constexpr unsigned kMaxFlattenCost = 64;
// Of any kind, in one arm. Nested ifs visit them again at each level.
constexpr unsigned kMaxSelectInstrs = 64;

bool is_worth_selecting(const Construct& branch) {
  if (has(branch.control, Control::dont_flatten)) return false;
  const unsigned limit = has(branch.control, Control::flatten) ? kMaxFlattenCost : kMaxSelectCost;
  unsigned cost = 0;
  for (const Block* arm : branch.arms) {
    unsigned count = 0;
    for (const Instr& instr : arm->instrs()) {
      if (!instr.is_deref() && instr.op != Op::mov && instr.op != Op::vec) cost += instr.num_components();
      if (cost > limit || ++count > kMaxSelectInstrs || !can_speculate(instr)) return false;
    }
  }
  for (const Instr* phi = branch.merge->first; phi && phi->op == Op::phi; phi = phi->next) {
    if (phi->shape.is_pointer()) return false;
    if (resolve(phi->src(0)) != resolve(phi->src(1))) cost += phi->num_components();
  }
  return cost <= limit;
}

uint32_t arm_for(const Construct& branch, uint64_t selector) {
  if (branch.is(ConstructKind::if_)) return selector != 0 ? 0 : 1;
  const auto found = std::ranges::find(branch.cases, selector, &SwitchCase::value);
  return found != branch.cases.end() ? found->arm : branch.arms.size() - 1;
}

std::optional<Op> opposite_of(Op op) {
  static constexpr std::array<std::array<Op, 2>, 3> kPairs = {
      {{Op::ieq, Op::ine}, {Op::ilt, Op::ige}, {Op::ult, Op::uge}}};
  for (const auto& [a, b] : kPairs) {
    if (op == a || op == b) return op == a ? b : a;
  }
  return std::nullopt;
}

// The construct that a block is the merge of, or null.
Construct* merged_by(const Block& block) {
  Construct* construct = block.prev ? block.prev->parent : nullptr;
  return construct && construct->merge == &block ? construct : nullptr;
}

}  // namespace

// Visits the instructions of a block, and says whether it has an exit to look at.
bool Sweep::begin_block(Block& block) {
  Construct* ended = merged_by(block);
  if (ended && ended->is(ConstructKind::if_) && does(Step::select) && convert_to_select(*ended)) return true;
  if (ended && ended->is(ConstructKind::loop)) close_loop(*ended);
  if (ended && ended->is(ConstructKind::scope) && does(Step::control_flow) && is_idle_scope(*ended))
    optimizer_.triggers |= Trigger::simplify;

  block_ = &block;
  block.index = num_blocks_++;
  if (!block.is_reachable()) {
    optimizer_.changed |= block.exit != Exit::unreachable;
    clear_unreachable(function_, block);
    dominators_.set_parent(block.index, 0);
    return false;
  }
  if (block.prev) {
    uint32_t dominator = block.preds()[0]->index;
    if (!block.is_loop_header()) {
      for (const Block* pred : block.preds().subspan(1))
        dominator = dominators_.common_ancestor(dominator, pred->index);
    }
    dominators_.set_parent(block.index, dominator);
  }
  if (const Construct* parent = block.parent;
      parent && parent->is(ConstructKind::if_) && parent->arms[block.arm] == &block) {
    Facts& condition = facts(*parent->head->operand);
    (block.arm == 0 ? condition.true_in : condition.false_in) = block.index;
    has_conditions_ = does(Step::control_flow);
  }
  visit_from(block.first);
  return true;
}

// Says whether the block took over the instructions and the exit of another.
bool Sweep::simplify_exit() {
  if (block_->operand) block_->operand = resolve(block_->operand);
  if (block_->exit != Exit::enter) {
    if (block_->parent && does(Step::control_flow)) fall_if_equivalent();
    return false;
  }
  Construct& construct = *block_->target;
  if (does(Step::control_flow)) {
    if (construct.is(ConstructKind::loop)) {
      optimizer_.changed |= construct.arms[0]->num_preds == 1 && straighten_loop(function_, construct);
    } else if (!construct.is(ConstructKind::scope)) {
      optimizer_.changed |= simplify_branch(construct);
    }
    if (construct.is(ConstructKind::scope) && is_idle_scope(construct)) {
      dissolve_scope(function_, construct);
      optimizer_.changed = true;
      return true;
    }
    if (construct.is(ConstructKind::scope) && turn_break_into_else(function_, construct)) {
      optimizer_.changed = true;
      return true;
    }
  }
  construct.loop = construct.is(ConstructKind::loop) ? &construct : block_->loop();
  if (construct.is(ConstructKind::loop)) loops_.push_back({&construct, std::nullopt});
  return false;
}

// A jump is of no use if all that it skips is an empty merge with the same way out.
void Sweep::fall_if_equivalent() {
  const Construct& branch = *block_->parent;
  const Block& merge = *branch.merge;
  if (!branch.is(ConstructKind::if_) || block_->exit == Exit::fall || merge.first || merge.operand) return;
  const Block* to = block_->successor();
  const bool both_return = block_->exit == Exit::return_ && merge.exit == Exit::return_;

  if (!both_return && (!to || to != merge.successor() || has_phis(*to))) return;
  fall_instead(function_, *block_);
  optimizer_.changed = true;
}

bool Sweep::simplify_branch(Construct& branch) {
  Def*& operand = block_->operand;
  const bool was_switch = branch.is(ConstructKind::switch_) && switch_to_if(branch);
  if (!operand) return true;
  const bool is_negated =
      branch.is(ConstructKind::if_) && operand->op == Op::inot && operand->src(0)->shape == Shape(1);
  if (is_negated) {
    operand = operand->src(0);
    swap_arms(branch);
  }
  std::optional<uint64_t> selector = operand->as_constant();
  if (!selector && branch.is(ConstructKind::if_)) selector = known_condition(*operand);
  if (operand->op == Op::undefined || branch.arms.size() == 1) selector = 0;
  if (selector) keep_arm(function_, branch, arm_for(branch, *selector));
  return was_switch || is_negated || selector;
}

// For a switch with one case, or whose selector has two possible values.
bool Sweep::switch_to_if(Construct& branch) {
  Def* selector = block_->operand;
  Builder b(function_, Cursor::end_of(*block_));
  const auto constant_src = [&](unsigned i) { return selector->src(i)->value(selector->swizzle(i)[0]); };
  std::array<uint32_t, 2> arms{};
  Def* condition = nullptr;
  if (selector->op == Op::b2i) {
    arms = {arm_for(branch, 1), arm_for(branch, 0)};
  } else if (selector->op == Op::bcsel && selector->src(1)->op == Op::load_const &&
             selector->src(2)->op == Op::load_const) {
    arms = {arm_for(branch, constant_src(1)), arm_for(branch, constant_src(2))};
  } else if (branch.cases.size() == 1 && selector->op != Op::load_const) {
    arms = {branch.cases[0].arm, static_cast<uint32_t>(branch.arms.size() - 1)};
    condition = add(b.ieq(selector, add_splat(selector->shape, branch.cases[0].value)));
  } else {
    return false;
  }
  if (arms[0] == arms[1]) {
    keep_arm(function_, branch, arms[0]);
    return true;
  }
  block_->operand = condition ? condition : add(b.mov(AluSrc::of(*selector, 0)));
  keep_arms(function_, branch, arms[0], arms[1]);
  return true;
}

// An integer comparison is known where a branch has tested its opposite.
bool Sweep::fold_comparison(Instr& alu) {
  const Op op = alu.op;
  const std::optional<Op> opposite = opposite_of(op);
  if (!opposite) return false;
  alu.op = *opposite;
  const Instr* tested = values_.find(alu);
  alu.op = op;
  const std::optional<bool> known = tested && tested != &alu ? known_condition(*tested) : std::nullopt;
  if (known) replace(alu, add_splat(1, *known ? 0 : 1));
  return known.has_value();
}

std::optional<bool> Sweep::known_condition(const Def& condition) {
  const Facts& known = facts(condition);
  if (known.true_in != 0 && dominates_here(known.true_in)) return true;
  if (known.false_in != 0 && dominates_here(known.false_in)) return false;
  return std::nullopt;
}

// By now the values that come round the loop are known.
void Sweep::close_loop(const Construct& loop) {
  loops_.pop_back();
  Block& header = *loop.arms[0];
  if (header.num_preds == 2 && does(Step::control_flow) && trip_count(loop, 0)) {
    cut_back_edge(loop);
    optimizer_.changed = true;
  }
  for (Instr& phi : header.instrs()) {
    if (phi.op != Op::phi) break;
    resolve_srcs(phi);
    const Def* again = phi.srcs().back();
    if (again != &phi && again != phi.src(0) && again->op != Op::undefined) continue;
    opt::replace(header, phi, phi.src(0));
    optimizer_.changed = true;
    optimizer_.triggers |= Trigger::simplify;
  }
  if (header.num_preds == 1 && loop.arms[1]->num_preds <= 1 && does(Step::control_flow))
    optimizer_.triggers |= Trigger::simplify;
}

bool Sweep::convert_to_select(Construct& branch) {
  if (!has_plain_arms(branch) || !is_worth_selecting(branch)) return false;
  block_ = branch.head;
  Block& merge = *branch.merge;
  Instr* const last = block_->last;
  for (Block* arm : branch.arms) {
    for (Instr& instr : arm->instrs()) {
      values_.erase(instr);
      if (instr.op == Op::load_deref && facts(*instr.src(0)).last_load == &instr)
        facts(*instr.src(0)).last_load = nullptr;
      instr.flags &= ~kConditionalFlags;
    }
    append_instrs(*block_, *arm);
  }
  visit_from(last ? last->next : block_->first);

  const uint32_t then_slot = branch.arms[0]->slot;
  Builder b(function_, Cursor::end_of(*block_));
  while (has_phis(merge)) {
    Instr& phi = *merge.first;
    b.location = function_.location(phi);
    b.flags = phi.flags & InstrFlags::relaxed_precision;
    Def* select = b.bcsel(block_->operand, resolve(phi.src(then_slot)), resolve(phi.src(1 - then_slot)));
    opt::replace(merge, phi, add(select));
  }
  Instr* const rest = merge.first;
  remove_construct(function_, branch);
  optimizer_.changed = true;
  visit_from(rest);
  return true;
}

// A phi of true and false after an if is its condition.
bool Sweep::fold_branch_phi(Instr& phi) {
  const Construct* branch = merged_by(*block_);
  if (phi.shape != Shape(1) || phi.num_srcs != 2 || !branch || !branch->is(ConstructKind::if_) || !does(Step::select))
    return false;
  const Block& then_end = *branch->arm_end(0);
  if (then_end.successor() != block_ || branch->arm_end(1)->successor() != block_) return false;
  const auto then_value = phi.src(then_end.slot)->as_constant();
  const auto else_value = phi.src(1 - then_end.slot)->as_constant();
  if (!then_value || !else_value || then_value == else_value) return false;
  Def* condition = resolve(branch->head->operand);
  if (*then_value == 0) {
    Block* const merge = std::exchange(block_, branch->head);
    condition = add(Builder(function_, Cursor::end_of(*block_)).inot(condition));
    block_ = merge;
  }
  replace(phi, condition);
  return true;
}

}  // namespace spinir::nir::opt
