#pragma once

#include <array>
#include <cstdint>

namespace spinir {

using Extent = std::array<uint32_t, 3>;

/// The product of the three, or the largest number where that overflows.
constexpr uint64_t volume(const Extent& extent) {
  uint64_t product = 0;
  return __builtin_mul_overflow(uint64_t{extent[0]} * extent[1], extent[2], &product) ? UINT64_MAX : product;
}

/// The invocations of one launch.
struct Grid {
  /// Whole workgroups, as Vulkan counts them.
  static Grid of_groups(const Extent& groups, const Extent& local) {
    Grid grid{.local = local};
    for (unsigned i = 0; i < 3; ++i) grid.size[i] = uint64_t{groups[i]} * local[i];
    return grid;
  }

  uint64_t groups(unsigned axis) const { return size[axis] / local[axis] + (size[axis] % local[axis] != 0 ? 1 : 0); }

  /// In invocations. Where `local` does not divide it, the last group is short.
  std::array<uint64_t, 3> size{1, 1, 1};
  Extent local{1, 1, 1};             ///< Never zero. It equals the entry point's workgroup size, if that has one.
  std::array<uint64_t, 3> offset{};  ///< OpenCL's global offset, added to the global id alone.
  Extent base_group{};               ///< Vulkan's base group, added to the workgroup id and so to the global id.
  uint32_t dimensions = 3;           ///< OpenCL's work_dim.
};

}  // namespace spinir
