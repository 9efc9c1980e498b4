#pragma once

#include "pipe/device.h"

namespace spinir::pipe {

/// The checks that a user asks of an API driver: SPINIR_CHECK lists `races`, `uninit` and `robust` with commas
/// between, and SPINIR_STEP_LIMIT is a number. Throws if either has anything else.
ShaderOptions checks_from_environment();

}  // namespace spinir::pipe
