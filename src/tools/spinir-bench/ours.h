#pragma once

#include "tools/spinir-bench/measure.h"

namespace spinir::bench {

/// Does the work once, with the validator after each step, and takes no figures. A refusal is explained on standard
/// error. A shader that the validator refuses counts as a crash.
Result check_ours(const Job& job);

/// Checks, then measures what a driver gets from the C API.
Result measure_ours(const Job& job);

}  // namespace spinir::bench
