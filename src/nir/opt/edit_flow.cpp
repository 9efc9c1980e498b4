#include "nir/opt/edit_flow.h"

#include <algorithm>

#include "nir/move_exit.h"
#include "nir/opt/passes.h"

namespace spinir::nir::opt {
namespace {

void link(Block& before, Block& after) {
  before.next = &after;
  after.prev = &before;
}

void unlink(Function& function, const Block& first, const Block& last) {
  first.prev->next = last.next;
  (last.next ? last.next->prev : function.last_block) = first.prev;
}

// The last predecessor takes the place of the one that goes.
void remove_edge(const Block& from) {
  Block* to = from.successor();
  if (!to) return;
  const uint32_t last = --to->num_preds;
  const uint32_t slot = from.slot;
  to->pred_list[slot] = to->pred_list[last];
  to->pred_list[slot]->slot = slot;
  for (Instr* phi = to->first; phi && phi->op == Op::phi; phi = phi->next) {
    phi->srcs()[slot] = phi->src(last);
    phi->num_srcs = last;
  }
}

void remove_edges(const Block& first, const Block& last) {
  for (const Block* block = &first; block != last.next; block = block->next) remove_edge(*block);
}

void remove_lone_phis(Block& block) {
  while (has_phis(block)) replace(block, *block.first, resolve(block.first->src(0)));
}

// `to` takes the instructions and the exit of `from`, a later block of its arm. The blocks between them go.
void join(Function& function, Block& to, Block& from) {
  append_instrs(to, from);
  move_exit(from, to);
  unlink(function, *to.next, from);
}

// Visits the arm's own blocks and none that are nested in it.
void adopt_arm(Block& first, Construct* parent, uint32_t arm) {
  for (Block* block = &first; block; block = block->exit == Exit::enter ? block->target->merge : nullptr) {
    block->parent = parent;
    block->arm = arm;
  }
}

// Erases every other arm.
void keep_only(Function& function, Construct& construct, uint32_t a, uint32_t b) {
  uint32_t kept = 0;
  for (uint32_t arm = 0; arm < construct.arms.size(); ++arm) {
    Block& first = *construct.arms[arm];
    if (arm == a || arm == b) {
      adopt_arm(first, &construct, kept);
      construct.arms[kept++] = &first;
    } else {
      const Block& last = *construct.arm_end(arm);
      remove_edges(first, last);
      unlink(function, first, last);
    }
  }
  construct.arms = construct.arms.first(kept);
}

void become_scope(Construct& construct) {
  construct.kind = ConstructKind::scope;
  construct.control = Control::none;
  construct.arms = construct.arms.first(1);
  construct.cases = {};
  construct.control_values = {};
  construct.head->operand = nullptr;
}

bool follows_only_previous(const Block& block) { return block.num_preds == 1 && block.preds()[0] == block.prev; }

}  // namespace

void append_instrs(Block& to, Block& from) {
  if (!from.first) return;
  from.first->prev = to.last;
  (to.last ? to.last->next : to.first) = from.first;
  to.last = from.last;
  from.first = from.last = nullptr;
}

void clear_unreachable(Function& function, Block& block) {
  const Block& end = block.parent ? *block.parent->arm_end(block.arm) : *function.last_block;
  remove_edges(block, end);
  if (&end != &block) unlink(function, *block.next, end);
  block.first = block.last = block.operand = nullptr;
  block.target = nullptr;
  block.exit = Exit::unreachable;
}

void remove_construct(Function& function, Construct& construct) { join(function, *construct.head, *construct.merge); }

void keep_arm(Function& function, Construct& construct, uint32_t arm) {
  keep_only(function, construct, arm, arm);
  become_scope(construct);
}

void keep_arms(Function& function, Construct& construct, uint32_t then_arm, uint32_t else_arm) {
  keep_only(function, construct, then_arm, else_arm);
  construct.kind = ConstructKind::if_;
  construct.cases = {};
  if (else_arm < then_arm) swap_arms(construct);
}

void cut_back_edge(const Construct& loop) {
  Block& last = *loop.merge->prev;
  remove_edge(last);
  last.exit = Exit::unreachable;
}

void swap_arms(Construct& branch) {
  Block& then_end = *branch.arm_end(0);
  Block& else_end = *branch.arm_end(1);
  std::swap(branch.arms[0], branch.arms[1]);
  link(*branch.head, *branch.arms[0]);
  link(else_end, *branch.arms[1]);
  link(then_end, *branch.merge);
  adopt_arm(*branch.arms[0], &branch, 0);
  adopt_arm(*branch.arms[1], &branch, 1);
}

bool straighten_loop(Function& function, Construct& loop) {
  Block& rest = *loop.arms[1];
  if (rest.num_preds == 0) {
    clear_unreachable(function, rest);
    unlink(function, rest, rest);
  } else if (follows_only_previous(rest)) {
    remove_lone_phis(rest);
    adopt_arm(rest, &loop, 0);
    join(function, *rest.prev, rest);
  } else {
    return false;
  }
  remove_lone_phis(*loop.arms[0]);
  become_scope(loop);
  return true;
}

void empty_loop(Construct& loop) {
  Block& arm = *loop.arms[0];
  become_scope(loop);
  loop.loop = loop.head->loop();
  link(arm, *loop.merge);
  arm.first = arm.last = arm.operand = nullptr;
  arm.target = nullptr;
  arm.exit = Exit::fall;
  arm.slot = 0;
  arm.num_preds = loop.merge->num_preds = 1;
  loop.merge->preds()[0] = &arm;
}

bool is_idle_scope(const Construct& scope) {
  return scope.merge->num_preds == 0 || follows_only_previous(*scope.merge);
}

void dissolve_scope(Function& function, Construct& scope) {
  Block& head = *scope.head;
  Block& merge = *scope.merge;
  adopt_arm(*scope.arms[0], head.parent, head.arm);
  if (merge.num_preds == 0) {
    clear_unreachable(function, merge);
    unlink(function, merge, merge);
  } else {
    remove_lone_phis(merge);
    join(function, *merge.prev, merge);
  }
  join(function, head, *scope.arms[0]);
}

bool turn_break_into_else(Function& function, Construct& scope) {
  Block& merge = *scope.merge;
  Block& last = *merge.prev;
  if (merge.num_preds != 2) return false;
  Block& early = *merge.preds()[merge.preds()[0] == &last ? 1 : 0];
  Construct& branch = *early.parent;
  if (!branch.is(ConstructKind::if_) || branch.parent() != &scope) return false;
  Block& rest = *branch.merge;
  Block& other = *branch.arm_end(1 - early.arm);
  const bool both_break = other.successor() == &merge && rest.num_preds == 0;
  if (!both_break && !(last.successor() == &merge && rest.num_preds == 1 && rest.preds()[0] == &other)) return false;

  // From here on, the arm that breaks early is the first, so that the rest follows the other.
  const bool is_swapped = early.arm == 1;
  if (is_swapped) swap_arms(branch);
  if (both_break) clear_unreachable(function, rest);
  adopt_arm(*scope.arms[0], scope.head->parent, scope.head->arm);
  if (both_break) {
    unlink(function, rest, rest);
  } else {
    remove_lone_phis(rest);
    adopt_arm(rest, &branch, 1);
  }
  branch.merge = &merge;
  for (Block* pred : merge.preds()) {
    pred->exit = Exit::fall;
    pred->target = nullptr;
  }
  if (!both_break) join(function, other, rest);
  if (is_swapped) swap_arms(branch);
  join(function, *scope.head, *scope.arms[0]);
  return true;
}

void fall_instead(Function& function, Block& block) {
  remove_edge(block);
  block.exit = Exit::fall;
  block.target = nullptr;
  function.add_edge(block, *block.parent->merge);
}

bool has_plain_arms(const Construct& construct) {
  return std::ranges::all_of(construct.arms, [&](const Block* arm) { return arm->successor() == construct.merge; });
}

}  // namespace spinir::nir::opt
