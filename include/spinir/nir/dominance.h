#pragma once

#include "spinir/nir/function.h"
#include "spinir/util/dominator_tree.h"

namespace spinir::nir {

/// The dominator tree of a function, until its control flow changes. Making one renumbers the blocks.
/// An unreachable block counts as a child of the first block.
class Dominance {
 public:
  Dominance(Function& function, Arena& scratch);

  /// A block dominates itself.
  bool dominates(const Block& a, const Block& b) const { return tree_.dominates(a.index, b.index); }
  Block& immediate_dominator(const Block& block) const { return *blocks_[tree_.parent(block.index)]; }
  Block& common_dominator(const Block& a, const Block& b) const {
    return *blocks_[tree_.common_ancestor(a.index, b.index)];
  }
  /// The earliest dominator of `block` that comes after `floor` in program order, as `block` must.
  Block& first_dominator_after(const Block& block, const Block& floor) const {
    return *blocks_[tree_.highest_above(block.index, floor.index)];
  }

 private:
  std::span<Block*> blocks_;
  DominatorTree tree_;
};

}  // namespace spinir::nir
