#pragma once

#include "spinir/nir/function.h"

namespace spinir::nir {

/// As repair_ssa(), where jumps were only rerouted within a turn of each loop. No value then has to survive a back
/// edge, which spares it a phi in every loop around it.
bool repair_ssa_within_turns(Function& function);

}  // namespace spinir::nir
