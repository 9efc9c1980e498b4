#include "tools/spinir-run/grid.h"

#include <algorithm>
#include <numeric>

#include "tools/spinir-run/words.h"

namespace spinir::run {
namespace {

constexpr uint64_t kDefaultWorkgroupSize = 64;

/// Raises `dimensions` to the number of sizes given.
std::array<uint64_t, 3> parse_size(std::string_view option, std::string_view text, uint64_t unit,
                                   uint32_t& dimensions) {
  std::array<uint64_t, 3> size = {unit, unit, unit};
  if (text.empty()) return size;
  const bool is_wide = option == "--global" || option == "--offset";
  const auto numbers = parse_numbers(text, ',', is_wide ? nir::BaseType::uint64 : nir::BaseType::uint32);
  require(numbers && numbers->size() <= 3, option, " takes X, X,Y or X,Y,Z, not '", text, "'");
  std::ranges::copy(*numbers, size.begin());
  dimensions = std::max<uint32_t>(dimensions, numbers->size());
  return size;
}

}  // namespace

Grid choose_grid(const Arguments& arguments, const nir::EntryPoint& entry,
                 const std::optional<pipe::clspv::GridRules>& clspv) {
  Grid grid{.dimensions = 1};
  const auto groups = parse_size("--groups", arguments.groups, 1, grid.dimensions);
  const auto global = parse_size("--global", arguments.global, 1, grid.dimensions);
  std::ranges::copy(parse_size("--local", arguments.local, 1, grid.dimensions), grid.local.begin());
  grid.offset = parse_size("--offset", arguments.offset, 0, grid.dimensions);
  const bool is_kernel = entry.stage == nir::Stage::kernel || clspv;
  require(is_kernel || arguments.offset.empty(), "--offset is for kernels");

  if (const std::optional<Extent> fixed = clspv ? clspv->required_size : entry.workgroup_size()) {
    require(arguments.local.empty() || grid.local == *fixed, "--local ", arguments.local, " differs from ", (*fixed)[0],
            ",", (*fixed)[1], ",", (*fixed)[2], ", the workgroup size that '", entry.name, "' fixes");
    grid.local = *fixed;
  } else if (arguments.local.empty()) {
    grid.local[0] = std::gcd(global[0], kDefaultWorkgroupSize);
  }
  for (uint32_t i = 0; i < 3; ++i) {
    require(grid.local[i] != 0, "a workgroup's size cannot be zero");
    if (grid.local[i] != 1) grid.dimensions = std::max(grid.dimensions, i + 1);
    grid.size[i] = arguments.global.empty() ? groups[i] * grid.local[i] : global[i];
    require(grid.offset[i] <= UINT64_MAX - grid.size[i], "--offset and the grid's size add up past 64 bits");
    if (is_kernel) continue;
    // A shader has whole workgroups only.
    if (grid.groups(i) > UINT32_MAX) fail(ErrorCode::limit, "a shader counts its workgroups in 32 bits");
    grid.size[i] = grid.groups(i) * grid.local[i];
  }
  return grid;
}

}  // namespace spinir::run
