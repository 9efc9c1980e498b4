#include "spinir/nir/function.h"

#include <algorithm>
#include <cstring>

#include "spinir/nir/shader.h"

namespace spinir::nir {

Instr* Function::copy_instr(const Instr& other) {
  Instr* copy = create_instr(other.op, other.shape, other.num_srcs, other.payload_words);
  copy->flags = other.flags;
  copy->rounding = other.rounding;
  std::memcpy(copy->srcs().data(), other.srcs().data(), other.srcs().size_bytes() + other.payload().size_bytes());
  return copy;
}

Def* Function::add_phi(Block& block, Shape shape, uint32_t num_srcs) {
  Def* phi = create_instr(Op::phi, shape, num_srcs, 0);
  block.insert(phi, block.first);
  return phi;
}

Def* Function::add_undef(Shape shape) {
  Def* undef = create_instr(Op::undefined, shape, 0, 0);
  first_block->insert(undef, first_block->first);
  return undef;
}

Block* Function::add_block(Block* previous, Construct* parent, uint32_t arm) {
  auto* block = arena_.make<Block>();
  block->parent = parent;
  block->arm = arm;
  block->index = num_blocks++;
  block->prev = previous;
  block->next = previous ? previous->next : nullptr;
  (previous ? previous->next : first_block) = block;
  (block->next ? block->next->prev : last_block) = block;
  return block;
}

void Function::add_edge(Block& from, Block& to) {
  // The list has room up to the next power of two.
  if (to.num_preds >= 2 && (to.num_preds & (to.num_preds - 1)) == 0) {
    Block** larger = arena_.array<Block*>(size_t{to.num_preds} * 2).data();
    std::ranges::copy(to.preds(), larger);
    to.pred_list = larger;
  }
  from.slot = to.num_preds;
  to.pred_list[to.num_preds++] = &from;
}

Variable* Function::add_local(const Type* type, std::string_view local_name) {
  return locals.emplace_back(shader.create_variable(Mode::function_temp, type, local_name));
}

void Function::renumber_blocks() {
  num_blocks = 0;
  for (Block& block : blocks()) block.index = num_blocks++;
}

void Function::resolve_aliases() {
  for (Block& block : blocks()) {
    for (Instr& instr : block.instrs()) resolve_srcs(instr);
    if (block.operand) block.operand = resolve(block.operand);
  }
}

void Function::set_location(const Instr& instr, const Location& where) {
  if (instr.index >= locations.size()) locations.resize(num_instrs);
  locations[instr.index] = where;
}

}  // namespace spinir::nir
