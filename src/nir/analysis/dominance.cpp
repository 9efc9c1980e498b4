#include "spinir/nir/dominance.h"

namespace spinir::nir {

Dominance::Dominance(Function& function, Arena& scratch) {
  function.renumber_blocks();
  blocks_ = scratch.array<Block*>(function.num_blocks);
  tree_ = DominatorTree(scratch, function.num_blocks);
  // Structured control flow is reducible, so one sweep that ignores back edges is exact.
  for (Block& block : function.blocks()) {
    blocks_[block.index] = &block;
    if (block.index == 0) continue;
    uint32_t dominator = block.num_preds != 0 ? block.preds()[0]->index : 0;
    for (const Block* pred : block.preds()) {
      if (pred->index < block.index) dominator = tree_.common_ancestor(dominator, pred->index);
    }
    tree_.set_parent(block.index, dominator);
  }
}

}  // namespace spinir::nir
