#pragma once

#include "tools/spirv2nir/arguments.h"

namespace spinir::spirv2nir {

/// Works on all the inputs in parallel, and returns whether each succeeded.
bool run_batch(const Arguments& arguments);

}  // namespace spinir::spirv2nir
