#pragma once

#include "spinir/nir/instr.h"

namespace spinir::nir {

/// How many of the lowest bits of an integer are sure to be zero. It looks a few ops deep, and through counters.
unsigned known_trailing_zeros(const Def& def, unsigned component = 0);

}  // namespace spinir::nir
