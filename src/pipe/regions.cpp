#include "pipe/regions.h"

#include <algorithm>

namespace spinir::pipe {
namespace {

void split(const Grid& grid, const Extent& max_groups, unsigned axis, Region& region,
           const std::function<void(const Region&)>& visit) {
  if (axis == 3) return visit(region);
  const uint64_t whole = grid.size[axis] / grid.local[axis];
  for (uint64_t first = 0; first < grid.groups(axis); first += region.groups[axis]) {
    region.first_group[axis] = first;
    region.groups[axis] = first < whole ? std::min<uint64_t>(whole - first, max_groups[axis]) : 1;
    region.local[axis] = first < whole ? grid.local[axis] : grid.size[axis] % grid.local[axis];
    split(grid, max_groups, axis + 1, region, visit);
  }
}

}  // namespace

void for_each_region(const Grid& grid, const Extent& max_groups, const std::function<void(const Region&)>& visit) {
  Region region;
  split(grid, max_groups, 0, region, visit);
}

}  // namespace spinir::pipe
