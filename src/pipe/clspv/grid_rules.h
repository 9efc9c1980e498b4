#pragma once

#include <optional>

#include "spinir/nir/shader.h"
#include "spirv/clspv.h"
#include "util/grid.h"

namespace spinir::pipe::clspv {

/// The grids that a kernel was compiled for.
struct GridRules {
  /// The shader has its specialisation constants open, and `kernel` is the entry point's.
  GridRules(const nir::Shader& shader, const nir::EntryPoint& entry, const spv::clspv::Reflection& reflection,
            const spv::clspv::Kernel& kernel);

  /// Throws if the kernel would go wrong on the grid.
  void check(const Grid& grid, std::string_view name) const;
  bool takes_non_uniform() const { return takes_regions && (size_ids[0] || size_ids[1] || size_ids[2]); }

  std::optional<Extent> required_size;
  std::array<std::optional<uint32_t>, 3> size_ids;  ///< The constants that the workgroup size is made of.
  bool takes_offset = false;
  bool takes_regions = false;
};

}  // namespace spinir::pipe::clspv
