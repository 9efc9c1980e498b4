#pragma once

#include <cstdint>
#include <optional>

#include "spinir/nir/control_flow.h"

namespace spinir::nir::opt {

/// How often the back edge of a loop is taken at most, if constants decide that and it is no more than `limit`.
std::optional<uint32_t> trip_count(const Construct& loop, uint32_t limit);

}  // namespace spinir::nir::opt
