#pragma once

#include "spinir/nir/control_flow.h"

namespace spinir::nir {

/// Gives `to` the exit of `from`, and its place as a predecessor or as a construct's head. Both are in one arm.
inline void move_exit(const Block& from, Block& to) {
  to.exit = from.exit;
  to.target = from.target;
  to.operand = from.operand;
  to.slot = from.slot;
  if (to.exit == Exit::enter) {
    to.target->head = &to;
    for (Block* arm : to.target->arms) {
      if (arm->num_preds != 0 && arm->preds()[0] == &from) arm->preds()[0] = &to;
    }
  } else if (Block* successor = to.successor()) {
    successor->preds()[to.slot] = &to;
  }
}

}  // namespace spinir::nir
