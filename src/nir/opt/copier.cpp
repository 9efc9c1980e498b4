#include "nir/opt/copier.h"

namespace spinir::nir::opt {

Copier::Copier(Arena& scratch, uint32_t num_instrs, uint32_t num_blocks)
    : defs_(scratch.array<Def*>(num_instrs)), blocks_(scratch.array<Block*>(num_blocks)), phis_(&scratch) {}

void Copier::move_to(Builder& b, const Block& block) {
  if (block.prev->exit == Exit::enter) return;
  block.prev->parent->merge == &block ? b.pop() : b.next_arm();
}

void Copier::copy_instrs(Builder& b, const Function& source, const Block& block, bool skips_phis) {
  for (const Instr& instr : block.instrs()) {
    if (instr.op == Op::phi && skips_phis) continue;
    if (instr.op == Op::load_param && !arguments.empty()) {
      map(instr, arguments[instr.as<LoadParam>().param_idx()]);
      continue;
    }
    Instr* copy = b.function().copy_instr(instr);
    if (instr.op == Op::phi) {
      phis_.push_back({&instr, &block});
    } else {
      for (Def*& src : copy->srcs()) src = mapped(src);
    }
    if (instr.op == Op::deref_var && instr.mode() == Mode::function_temp && !locals.empty())
      copy->refs()[1] = locals[instr.as<DerefVar>().variable()->index];
    b.location = source.location(instr);
    map(instr, b.insert(copy));
  }
  blocks_[block.index] = b.cursor.block;
}

bool Copier::copy_exit(Builder& b, const Block& block, const Block& first) {
  const Construct* target = block.target;
  switch (block.exit) {
    case Exit::enter: {
      Construct* copy = target->is(ConstructKind::if_)    ? b.push_if(mapped(block.operand))
                        : target->is(ConstructKind::loop) ? b.push_loop()
                        : target->is(ConstructKind::scope)
                            ? b.push_scope()
                            : b.push_switch(mapped(block.operand), target->cases, target->arms.size());
      copy->control = target->control;
      copy->control_values = target->control_values;
      return true;
    }
    case Exit::break_:
    case Exit::continue_: {
      if (target->arms[0]->index <= first.index) return false;
      Construct* copy = blocks_[target->head->index]->target;
      block.exit == Exit::break_ ? b.jump_break(copy) : b.jump_continue(copy);
      return true;
    }
    case Exit::unreachable:
      if (block.parent == first.parent) return false;
      b.jump_unreachable();
      return true;
    default: return block.exit == Exit::fall && block.parent != first.parent;
  }
}

// The copies of a block's predecessors may have come in another order.
void Copier::complete_phis() {
  for (const auto& [phi, block] : phis_) {
    const std::span<Def*> srcs = defs_[phi->index]->srcs();
    for (uint32_t i = 0; i < srcs.size(); ++i) srcs[blocks_[block->preds()[i]->index]->slot] = mapped(phi->src(i));
  }
  phis_.clear();
}

}  // namespace spinir::nir::opt
