#pragma once

#include <functional>

#include "util/grid.h"

namespace spinir::pipe {

/// A box of equal workgroups, which hardware can launch at once.
struct Region {
  std::array<uint64_t, 3> first_group{};  ///< Counted from the start of the grid, without its base group.
  Extent groups{};
  Extent local{};
};

/// Splits a grid that is non-uniform, or has more than `max_groups` along an axis. An empty grid has no regions.
void for_each_region(const Grid& grid, const Extent& max_groups, const std::function<void(const Region&)>& visit);

}  // namespace spinir::pipe
