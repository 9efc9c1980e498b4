#include "nir/repair_ssa.h"

#include <algorithm>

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

  bool run(bool within_turns) {
    for (Block& block : function_.blocks()) {
      for (Instr& instr : block.instrs()) homes_[instr.index] = &block;
    }
    bool broken = false;
    for (Block& block : function_.blocks()) {
      for_each_stray_use(block, [&](Def*& use, Instr* before) {
        if (!use->is_deref()) return;
        use = copy_derefs(use, {&block, before}, kLongestCopiedChain);
        broken = true;
      });
    }
    for (Block& block : function_.blocks()) {
      for_each_stray_use(block, [&](Def*& use, Instr*) {
        if (slots_[use->index] == 0) {
          slots_[use->index] = ssa_.add_slots(1) + 1;
          starts_.push_back({homes_[use->index], use});
        }
        Block*& start = starts_[slots_[use->index] - 1].block;
        start = &dominance_.common_dominator(*start, block);
        broken = true;
      });
    }
    if (!broken) return false;
    if (!within_turns) starts_.clear();
    std::ranges::sort(starts_, {}, [](const Start& start) { return std::pair(start.block->index, start.def->index); });
    auto start = starts_.begin();
    for (Block& block : function_.blocks()) {
      for (; start != starts_.end() && start->block == &block; ++start)
        ssa_.write(slots_[start->def->index] - 1, block, function_.add_undef(start->def->shape));
      reroute(block);
    }
    if (!ssa_.finish()) function_.resolve_aliases();
    return true;
  }

 private:
  static constexpr unsigned kLongestCopiedChain = 32;

  /// The last block that every way to a def, or to one of its stray uses, passes.
  struct Start {
    Block* block;
    Def* def;
  };

  bool is_stray(const Def* def, const Block& block) const {
    return def->index < homes_.size() && !dominance_.dominates(*homes_[def->index], block);
  }

  // A logical pointer cannot pass through a phi, so the derefs that lead to it are repeated where it is used.
  Def* copy_derefs(Def* def, Cursor at, unsigned budget) {
    if (budget == 0 || !def->is_deref() || !is_stray(def, *at.block)) return def;
    Def* copy = function_.copy_instr(*def);
    for (Def*& src : copy->srcs()) src = copy_derefs(src, at, budget - 1);
    at.block->insert(copy, at.before);
    return copy;
  }

  // Visits the uses that take place in `block`, which include the phi sources on its outgoing edge.
  template <class Visit>
  void for_each_stray_use(Block& block, Visit visit) {
    const auto check = [&](Def*& use, Instr* before) {
      if (is_stray(use, block)) visit(use, before);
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
      if (instr.index < slots_.size() && slots_[instr.index] != 0) ssa_.write(slots_[instr.index] - 1, block, &instr);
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
  Vector<Start> starts_{&scratch_};
};

}  // namespace

bool repair_ssa(Function& function) { return function.has_body() && Repair(function).run(false); }

bool repair_ssa_within_turns(Function& function) { return function.has_body() && Repair(function).run(true); }

}  // namespace spinir::nir
