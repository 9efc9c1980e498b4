#include "spinir/nir/builder.h"
#include "spinir/nir/dominance.h"
#include "spinir/nir/ssa_builder.h"

namespace spinir::nir {
namespace {

class Repair {
 public:
  explicit Repair(Function& function)
      : function_(function),
        scratch_(function.shader.memory()),
        dominance_(function, scratch_),
        ssa_(function, scratch_),
        homes_(scratch_.array<Block*>(function.num_instrs)),
        slots_(scratch_.array<uint32_t>(function.num_instrs)) {}

  bool run() {
    for (Block& block : function_.blocks()) {
      for (Instr& instr : block.instrs()) homes_[instr.index] = &block;
    }
    bool broken = false;
    for (Block& block : function_.blocks()) {
      for_each_stray_use(block, [&](Def*& use, Instr*) {
        if (slots_[use->index] == 0) slots_[use->index] = ssa_.add_slots(1) + 1;
        broken = true;
      });
    }
    if (!broken) return false;
    for (Block& block : function_.blocks()) reroute(block);
    if (!ssa_.finish()) function_.resolve_aliases();
    return true;
  }

 private:
  // Visits the uses that take place in `block`, which include the phi sources on its outgoing edge.
  template <class Visit>
  void for_each_stray_use(Block& block, Visit visit) {
    const auto check = [&](Def*& use, Instr* before) {
      if (use->index < homes_.size() && !dominance_.dominates(*homes_[use->index], block)) visit(use, before);
    };
    for (Instr& instr : block.instrs()) {
      if (instr.op == Op::phi) continue;
      for (Def*& src : instr.srcs()) check(src, &instr);
    }
    if (block.operand) check(block.operand, nullptr);
    Block* successor = block.exit == Exit::enter ? block.target->arms[0] : block.successor();
    for (Instr* phi = successor ? successor->first : nullptr; phi && phi->op == Op::phi; phi = phi->next)
      check(phi->srcs()[block.slot], nullptr);
  }

  void reroute(Block& block) {
    for (Instr& instr : block.instrs()) {
      if (slots_[instr.index] != 0) ssa_.write(slots_[instr.index] - 1, block, &instr);
    }
    for_each_stray_use(block, [&](Def*& use, Instr* before) {
      Def* value = ssa_.read(slots_[use->index] - 1, block, use->shape);
      // A phi has no type, and the use may need one.
      use = use->is_deref() ? Builder(function_, {&block, before}).deref_cast(value, use->type()) : value;
    });
  }

  Function& function_;
  Arena scratch_;
  Dominance dominance_;
  SsaBuilder ssa_;
  std::span<Block*> homes_;
  std::span<uint32_t> slots_;  // One more than the slot of a def that has stray uses.
};

}  // namespace

bool repair_ssa(Function& function) { return function.has_body() && Repair(function).run(); }

}  // namespace spinir::nir
