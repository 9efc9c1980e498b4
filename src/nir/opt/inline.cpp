#include <algorithm>

#include "nir/opt/copier.h"
#include "nir/opt/edit_flow.h"
#include "nir/opt/inline_plan.h"
#include "nir/opt/passes.h"

namespace spinir::nir::opt {
namespace {

bool returns_only_at_end(const Function& function) {
  for (const Block& block : function.blocks()) {
    if ((block.exit == Exit::return_) != (&block == function.last_block)) return false;
  }
  return true;
}

/// Copies callees into a caller, and then the callees of those copies, so that its work is the size of the result.
class Inliner {
 public:
  Inliner(Shader& shader, const InlinePlan& plan, Arena& scratch, uint32_t num_instrs, uint32_t num_blocks)
      : plan_(plan), copier_(scratch, num_instrs, num_blocks), results_(&scratch) {
    copier_.locals = scratch.array<Variable*>(shader.num_variables);
  }

  bool expand_calls(Function& caller) {
    bool progress = false;
    for (Block* block = caller.first_block; block; block = block->next) {
      // A callee may never return.
      if (!block->is_reachable()) clear_unreachable(caller, *block);
      for (Instr* instr = block->first; instr;) {
        if (instr->op != Op::call || !plan_.inlines(*instr->as<Call>().callee())) {
          instr = instr->next;
          continue;
        }
        Instr* const before = instr->prev;
        expand(caller, *block, instr->as<Call>());
        instr = before ? before->next : block->first;
        progress = true;
      }
    }
    return progress;
  }

 private:
  void expand(Function& caller, Block& block, Call& call) {
    const Function& callee = *call.callee();
    Builder b = builder_at(caller, block, call);
    copy_locals(b, callee);
    resolve_srcs(call);
    copier_.arguments = call.srcs();

    Construct* scope = returns_only_at_end(callee) ? nullptr : b.push_scope();
    results_.clear();
    copier_.copy_arm(b, callee, *callee.first_block, [&](const Block& exit) {
      if (exit.exit == Exit::unreachable) return b.jump_unreachable();
      if (exit.operand) results_.push_back(copier_.mapped(exit.operand));
      if (scope) b.jump_break(scope);
    });
    if (scope) b.pop();

    Block& after = *b.cursor.block;
    Def* result = results_.size() == 1 ? results_[0] : nullptr;
    if (!result && !call.shape.empty()) {
      result = results_.empty() ? caller.add_undef(call.shape) : caller.add_phi(after, call.shape, results_.size());
      std::ranges::copy(results_, result->srcs().begin());
    }
    result ? replace(after, call, result) : after.remove(&call);
  }

  void copy_locals(Builder& b, const Function& callee) {
    for (const Variable* local : callee.locals) {
      Variable* copy = copier_.locals[local->index] = add_like(b.function(), *local);
      if (!local->initializer || !b.cursor.block->loop()) continue;
      // The caller's own locals are initialized once, and this one must be in each turn.
      copy->initializer = nullptr;
      Def* dest = b.deref_var(copy);
      b.copy_deref(dest, b.deref_var(add_like(b.function(), *local)));
    }
  }

  static Variable* add_like(Function& function, const Variable& local) {
    Variable* copy = function.add_local(local.type);
    copy->name = local.name;
    copy->decorations = local.decorations;
    copy->initializer = local.initializer;
    return copy;
  }

  const InlinePlan& plan_;
  Copier copier_;
  Vector<Def*> results_;
};

}  // namespace

void inline_calls(Optimizer& optimizer) {
  Shader& shader = optimizer.shader;
  Arena& scratch = optimizer.fresh_scratch();
  const InlinePlan plan(shader, optimizer.options, scratch);
  uint32_t num_instrs = 0;
  uint32_t num_blocks = 0;
  for (Function* function : plan.order()) {
    if (!plan.inlines(*function)) continue;
    function->renumber_blocks();
    num_instrs = std::max(num_instrs, function->num_instrs);
    num_blocks = std::max(num_blocks, function->num_blocks);
  }
  // Callers come first, so a function that also stays is copied before it changes.
  Inliner inliner(shader, plan, scratch, num_instrs, num_blocks);
  for (Function* function : plan.order()) optimizer.changed |= plan.keeps(*function) && inliner.expand_calls(*function);
  optimizer.changed |=
      std::erase_if(shader.functions, [&](const Function* function) { return !plan.keeps(*function); }) != 0;
}

}  // namespace spinir::nir::opt
