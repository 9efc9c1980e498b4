#include "spinir/nir/builder.h"
#include "spinir/nir/lower_control_flow.h"

namespace spinir::nir {

// Each phi has a register of its own, which is read once at the top of its block. So the stores on one edge cannot
// disturb each other, and no edge is critical, so none runs on a path that leads elsewhere.
bool convert_from_ssa(Shader& shader) {
  bool progress = false;
  for (Function* function : shader.functions) {
    bool changed = false;
    for (Block& block : function->blocks()) {
      const Cursor top = Cursor::after_phis(block);
      Instr* const first_other = top.before;
      Instr* last_phi = first_other ? first_other->prev : block.last;
      if (!last_phi) continue;
      for (Instr& phi : block.instrs()) {
        Builder b(*function, {function->first_block, function->first_block->first});
        Def* reg = b.decl_reg(phi.shape);
        for (uint32_t i = 0; i < block.num_preds; ++i) {
          b.cursor = Cursor::end_of(*block.preds()[i]);
          b.store_reg(phi.src(i), reg);
        }
        b.cursor = top;
        Def* value = b.load_reg(reg);
        value->flags = phi.flags;
        block.replace(&phi, value);
        if (&phi == last_phi) break;
      }
      changed = true;
    }
    if (changed) function->resolve_aliases();
    progress |= changed;
  }
  return progress;
}

}  // namespace spinir::nir
