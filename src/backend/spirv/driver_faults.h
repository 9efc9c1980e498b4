#pragma once

#include "spinir/nir/function.h"

namespace spinir::backend::spirv {

/// Rewrites valid forms that a driver is known to get wrong.
void avoid_driver_faults(nir::Function& function);

}  // namespace spinir::backend::spirv
