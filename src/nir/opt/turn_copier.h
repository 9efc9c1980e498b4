#pragma once

#include "nir/opt/copier.h"

namespace spinir::nir::opt {

/// Emits copies of one turn of a loop. With several loops, take the later ones first, so that none uses a def that was
/// mapped for another.
class TurnCopier : public Copier {
 public:
  TurnCopier(Function& function, Arena& scratch)
      : Copier(scratch, function.num_instrs, function.num_blocks), function_(function) {}

  /// `values` holds one for each phi of the header, and then those of the next turn. `leave(block)` is called for each
  /// exit from the loop, and must emit it.
  template <class Leave>
  void copy_turn(Builder& b, const Construct& loop, Vector<Def*>& values, const Leave& leave) {
    const Block& header = *loop.arms[0];
    map_phis(b, header, values, 1);
    Construct* turn = b.push_scope();
    copy_arm(b, function_, header, [&](const Block& block) {
      if (block.successor() != loop.arms[1]) return leave(block);
      note_arrival(block, values);
      b.jump_break(turn);
    });
    b.pop();
    map_phis(b, *loop.arms[1], values, turn->merge->num_preds);
    copy_arm(b, function_, *loop.arms[1],
             [&](const Block& block) { block.successor() == &header ? note_arrival(block, values) : leave(block); });
  }

  /// Appends what a jump gives to each phi of the block that it leads to.
  void note_arrival(const Block& from, Vector<Def*>& values) const {
    for (const Instr* phi = from.successor()->first; phi && phi->op == Op::phi; phi = phi->next)
      values.push_back(mapped(phi->src(from.slot)));
  }

  /// Maps the phis of `block` to the values of `count` arrivals at the cursor, and forgets those.
  void map_phis(Builder& b, const Block& block, Vector<Def*>& values, uint32_t count) {
    const size_t num_phis = values.size() / count;
    const Instr* phi = block.first;
    for (size_t i = 0; i < num_phis; ++i, phi = phi->next) {
      Def* value = count == 1 ? values[i] : function_.add_phi(*b.cursor.block, phi->shape, count);
      for (uint32_t src = 0; count != 1 && src < count; ++src) value->srcs()[src] = values[src * num_phis + i];
      map(*phi, value);
    }
    values.clear();
  }

 private:
  Function& function_;
};

}  // namespace spinir::nir::opt
