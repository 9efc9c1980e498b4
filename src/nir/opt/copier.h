#pragma once

#include <span>

#include "spinir/nir/builder.h"

namespace spinir::nir::opt {

/// Emits copies of stretches of blocks. Whatever is not mapped stands for itself.
class Copier {
 public:
  /// The counts bound the indices of what is copied. Blocks must be numbered in program order.
  Copier(Arena& scratch, uint32_t num_instrs, uint32_t num_blocks);

  /// Copies the arm that starts at `first`, or a whole body, to the builder's cursor. The phis of `first` must be
  /// mapped already. `leave(block)` is called for each exit that leads out of the stretch, and must emit it.
  template <class Leave>
  void copy_arm(Builder& b, const Function& source, const Block& first, Leave leave) {
    const Block* end = first.parent ? first.parent->arm_end(first.arm)->next : nullptr;
    for (const Block* block = &first; block != end; block = block->next) {
      if (block != &first) move_to(b, *block);
      copy_instrs(b, source, *block, block == &first);
      if (!copy_exit(b, *block, first)) leave(*block);
    }
    complete_phis();
  }

  void map(const Def& original, Def* copy) { defs_[original.index] = copy; }
  Def* mapped(Def* original) const {
    original = resolve(original);
    Def* copy = original->index < defs_.size() ? defs_[original->index] : nullptr;
    return copy ? copy : original;
  }

  /// What load_param stands for, unless this is empty.
  std::span<Def* const> arguments;
  /// By index, what a local stands for, unless this is empty.
  std::span<Variable*> locals;

 private:
  struct Phi {
    const Instr* original;
    const Block* block;
  };

  void move_to(Builder& b, const Block& block);
  void copy_instrs(Builder& b, const Function& source, const Block& block, bool skips_phis);
  bool copy_exit(Builder& b, const Block& block, const Block& first);
  void complete_phis();

  std::span<Def*> defs_;
  std::span<Block*> blocks_;  // The copy that has the exit.
  Vector<Phi> phis_;
};

}  // namespace spinir::nir::opt
