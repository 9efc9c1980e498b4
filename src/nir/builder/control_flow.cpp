#include "nir/move_exit.h"
#include "spinir/nir/builder.h"

namespace spinir::nir {
namespace {

// Hands the instructions from `first` on, and the exit, to `to`.
void move_tail(Block& from, Instr* first, Block& to) {
  if (first) {
    to.first = first;
    to.last = from.last;
    from.last = std::exchange(first->prev, nullptr);
    (from.last ? from.last->next : from.first) = nullptr;
  }
  move_exit(from, to);
}

}  // namespace

Cursor Cursor::after_phis(Block& block) {
  Instr* instr = block.first;
  while (instr && instr->op == Op::phi) instr = instr->next;
  return {&block, instr};
}

Builder::Builder(Function& target)
    : cursor{target.has_body() ? target.last_block : target.add_block(nullptr, nullptr, 0)}, function_(&target) {}

Construct* Builder::push(ConstructKind kind, uint32_t num_arms, Def* operand) {
  Block& head = *cursor.block;
  auto* construct = shader().arena.make<Construct>();
  construct->kind = kind;
  construct->head = &head;
  construct->loop = kind == ConstructKind::loop ? construct : head.loop();
  construct->arms = shader().arena.array<Block*>(num_arms);
  Block* previous = &head;
  for (uint32_t arm = 0; arm < num_arms; ++arm)
    construct->arms[arm] = previous = function_->add_block(previous, construct, arm);
  construct->merge = function_->add_block(previous, head.parent, head.arm);
  move_tail(head, cursor.before, *construct->merge);

  head.exit = Exit::enter;
  head.target = construct;
  head.operand = operand;
  for (Block* arm : construct->arms.first(kind == ConstructKind::loop ? 1 : num_arms)) function_->add_edge(head, *arm);
  cursor = Cursor::end_of(*construct->arms[0]);
  return construct;
}

Construct* Builder::push_switch(Def* selector, std::span<const SwitchCase> cases, uint32_t num_arms) {
  Construct* construct = push(ConstructKind::switch_, num_arms, selector);
  construct->cases = shader().arena.copy(cases);
  return construct;
}

void Builder::jump(Exit exit, Construct* target, Def* operand) {
  Block& block = *cursor.block;
  assert(block.exit == Exit::open);
  if (!block.is_reachable()) {
    block.exit = Exit::unreachable;
    return;
  }
  block.exit = exit;
  block.target = target;
  block.operand = operand;
  if (Block* successor = block.successor()) function_->add_edge(block, *successor);
}

void Builder::close_arm() {
  if (cursor.block->exit == Exit::open) jump(Exit::fall, nullptr);
}

void Builder::next_arm() {
  close_arm();
  cursor = Cursor::end_of(*cursor.block->parent->arms[cursor.block->arm + 1]);
}

void Builder::pop() {
  const Construct& construct = *cursor.block->parent;
  while (cursor.block->arm + 1 < construct.arms.size()) next_arm();
  close_arm();
  cursor = {construct.merge, construct.merge->first};
}

Def* Builder::if_phi(Def* then_value, Def* else_value) {
  Def* phi = function_->add_phi(*cursor.block, then_value->shape, 2);
  phi->srcs()[0] = then_value;
  phi->srcs()[1] = else_value;
  return phi;
}

Def* Builder::begin_range(Def* count) {
  Def* zero = imm32(0);
  Construct* loop = push_loop();
  Def* i = function_->add_phi(*cursor.block, 32, 2);
  i->srcs()[0] = zero;
  push_if(uge(i, count));
  jump_break(loop);
  pop();
  return i;
}

void Builder::end_range(Def* i) {
  next_arm();
  i->srcs()[1] = iadd(i, imm32(1));
  pop();
}

}  // namespace spinir::nir
