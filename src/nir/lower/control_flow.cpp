// Returns and continue arms are first restated with scopes, so that one mechanism lowers them all.

#include <algorithm>

#include "nir/lower/jump_plan.h"
#include "spinir/nir/lower_control_flow.h"

namespace spinir::nir {
namespace {

Block* next_in_arm(const Block& block) { return block.exit == Exit::enter ? block.target->merge : nullptr; }

void move_arm(Block* first, Construct* parent) {
  for (Block* block = first; block; block = next_in_arm(*block)) {
    block->parent = parent;
    block->arm = 0;
  }
}

// Makes the blocks from `first` on a scope, of which `first` stays the head and keeps its phis and predecessors.
Construct* start_scope(Function& function, Block& first, Block& merge) {
  Arena& arena = function.shader.arena;
  auto* scope = arena.make<Construct>();
  Block& body = *function.add_block(&first, scope, 0);
  scope->kind = ConstructKind::scope;
  scope->head = &first;
  scope->merge = &merge;
  scope->loop = first.loop();
  scope->arms = arena.array<Block*>(1);
  scope->arms[0] = &body;

  for (Instr& instr : first.instrs()) {
    if (instr.op == Op::phi) continue;
    first.remove(&instr);
    body.insert(&instr);
  }
  body.slot = first.slot;
  if (first.exit == Exit::enter) {
    first.target->head = &body;
    for (Block* arm : first.target->arms) std::ranges::replace(arm->preds(), &first, &body);
  } else if (Block* successor = first.successor()) {
    successor->preds()[first.slot] = &body;
  }
  body.exit = std::exchange(first.exit, Exit::enter);
  body.target = std::exchange(first.target, scope);
  body.operand = std::exchange(first.operand, nullptr);
  function.add_edge(first, body);
  move_arm(&body, scope);
  return scope;
}

void make_break(Block& block, Construct* scope) {
  block.exit = Exit::break_;
  block.target = scope;
}

bool merge_returns(Function& function) {
  bool returns_early = false;
  for (const Block& block : function.blocks()) returns_early |= block.exit == Exit::return_ && block.next;
  if (!returns_early) return false;

  Block& last = *function.add_block(function.last_block, nullptr, 0);
  Construct* scope = start_scope(function, *function.first_block, last);
  for (Block& block : function.blocks()) {
    if (block.exit != Exit::return_) continue;
    make_break(block, scope);
    function.add_edge(block, last);
  }
  last.exit = Exit::return_;
  if (!function.return_type->is_leaf()) return true;
  last.operand = function.add_phi(last, function.return_type->shape, last.num_preds);
  for (Block* pred : last.preds()) last.operand->srcs()[pred->slot] = std::exchange(pred->operand, nullptr);
  return true;
}

// The body becomes a scope, and the continue arm follows it.
void move_continue_arm_into_body(Function& function, Construct& loop) {
  Block& header = *loop.arms[0];
  Block& first = *loop.arms[1];
  Block& last = *loop.arm_end(1);
  Construct* scope = start_scope(function, header, first);
  for (Block* pred : first.preds()) make_break(*pred, scope);
  move_arm(&first, &loop);

  Block& latch = *(loop.arms[1] = function.add_block(&last, &loop, 1));
  latch.exit = last.exit == Exit::fall ? Exit::fall : Exit::unreachable;
  if (last.exit != Exit::fall) return;
  header.preds()[latch.slot = 1] = &latch;
  function.add_edge(last, latch);
}

bool is_empty_arm(const Block& first) { return !first.first && first.exit != Exit::enter; }

bool has_empty_continue_arm(const Construct& loop) {
  const Block& first = *loop.arms[1];
  return !first.is_reachable() || (is_empty_arm(first) && first.exit == Exit::fall);
}

// The test of a do-while loop, which SPIR-V puts on the back edge.
bool is_final_break(const Block& block) {
  const Construct* test = block.parent;
  if (block.exit != Exit::break_ || !block.target->is(ConstructKind::loop) || !test->is(ConstructKind::if_))
    return false;
  const Block& merge = *test->merge;
  return merge.parent == block.target && merge.arm == 1 && is_empty_arm(merge) && merge.exit == Exit::fall &&
         is_empty_arm(*test->arms[0]) && is_empty_arm(*test->arms[1]);
}

// The index of the outermost block that an exit is tied to; a continue arm that starts after it is left.
uint32_t reach_of(const Block& block) {
  if (block.exit == Exit::break_ || block.exit == Exit::continue_)
    return is_final_break(block) ? UINT32_MAX : block.target->head->index;
  const bool ends = block.exit == Exit::return_ || block.exit == Exit::unreachable;
  return ends && block.is_reachable() ? 0 : UINT32_MAX;
}

bool lower_continue_arms(Function& function, const ControlFlowOptions& options, Arena& scratch) {
  if (!options.continue_arms && options.switches) return false;
  function.renumber_blocks();
  Vector<Construct*> loops(&scratch);
  Vector<uint32_t> reaches(1, UINT32_MAX, &scratch);  // For the function and each continue arm around the block.
  for (Block& block : function.blocks()) {
    Construct* loop = construct_before(block);
    if (loop && loop->is(ConstructKind::loop)) {
      const uint32_t reach = reaches.back();
      reaches.pop_back();
      reaches.back() = std::min(reaches.back(), reach);
      const bool is_left = reach < loop->arms[1]->index || loop->arms[0]->num_preds == 1;
      if ((options.continue_arms || is_left) && !has_empty_continue_arm(*loop)) loops.push_back(loop);
    }
    if (block.loop() && block.loop()->arms[1] == &block) reaches.push_back(UINT32_MAX);
    reaches.back() = std::min(reaches.back(), reach_of(block));
  }
  for (Construct* loop : loops) move_continue_arm_into_body(function, *loop);
  return !loops.empty();
}

bool is_plain(const Function& function, bool keep_switches, Arena& scratch) {
  Vector<const Construct*> breakables(&scratch);
  for (const Block& block : function.blocks()) {
    if (!breakables.empty() && breakables.back()->merge == &block) breakables.pop_back();
    if (block.exit == Exit::enter && !block.target->is(ConstructKind::if_)) {
      if (!takes_breaks(*block.target, keep_switches)) return false;
      breakables.push_back(block.target);
    } else if (block.exit == Exit::break_ || block.exit == Exit::continue_) {
      if (breakables.empty() || (block.target != breakables.back() && block.target != block.loop())) return false;
    }
  }
  return true;
}

}  // namespace

bool lower_control_flow(Shader& shader, const ControlFlowOptions& options) {
  bool progress = false;
  Arena scratch(shader.memory());
  for (Function* function : shader.functions) {
    if (!function->has_body()) continue;
    scratch.reset();
    // Both leave a scope behind, so the function is then not plain.
    lower_continue_arms(*function, options, scratch);
    if (options.returns) merge_returns(*function);
    if (is_plain(*function, !options.switches, scratch)) continue;
    rebuild_control_flow(*function, !options.switches);
    progress = true;
  }
  return progress;
}

}  // namespace spinir::nir
