#include "pipe/clspv/grid_rules.h"

#include <algorithm>

#include "spinir/nir/reflect.h"
#include "spinir/util/error.h"

namespace spinir::pipe::clspv {

using spv::clspv::Kind;

GridRules::GridRules(const nir::Shader& shader, const nir::EntryPoint& entry, const spv::clspv::Reflection& reflection,
                     const spv::clspv::Kernel& kernel) {
  const nir::ModeSetting* size = entry.find(nir::ExecutionMode::local_size);
  require(size != nullptr, "'", entry.name, "' has no workgroup size");
  for (unsigned i = 0; i < 3; ++i) {
    if (size->operands[i]->kind == nir::ConstantKind::spec) size_ids[i] = size->operands[i]->spec_id;
  }
  if (std::ranges::none_of(size->operands, &nir::Constant::is_open)) required_size = entry.workgroup_size();
  if (const auto* required = kernel.find(Kind::property_required_workgroup_size))
    required_size = {required->x, required->y, required->z};

  const nir::Reflection used = nir::reflect(shader, entry);
  const auto reads = [&](nir::Builtin builtin) {
    return std::ranges::any_of(used.inputs, [&](const nir::Reflection::Global& input) {
      return input.is_used && input.variable->decorations.builtin == builtin;
    });
  };
  const auto has = [&](auto... kinds) { return (reflection.find(kinds) || ...); };
  const bool reads_global_id = reads(nir::Builtin::global_invocation_id);
  takes_offset = !reads_global_id || has(Kind::spec_constant_global_offset, Kind::push_constant_global_offset,
                                         Kind::push_constant_region_offset);
  takes_regions = has(Kind::push_constant_region_offset, Kind::push_constant_region_group_offset) ||
                  !(reads_global_id || reads(nir::Builtin::workgroup_id) || reads(nir::Builtin::num_workgroups));
}

void GridRules::check(const Grid& grid, std::string_view name) const {
  require(required_size.value_or(grid.local) == grid.local, "the grid's workgroups differ from the shader's");
  require(grid.base_group == Extent{}, "a kernel has no base group");
  if (!takes_offset && std::ranges::max(grid.offset) != 0)
    fail(ErrorCode::unsupported, "'", name, "' was compiled without support for a global offset");
  for (unsigned i = 0; i < 3; ++i) {
    if (grid.size[i] > UINT32_MAX || grid.offset[i] > uint64_t{UINT32_MAX} + 1 - grid.size[i])
      fail(ErrorCode::limit, "'", name, "' counts work items in 32 bits");
    if (grid.size[i] % grid.local[i] != 0 && (!takes_regions || !size_ids[i]))
      fail(ErrorCode::unsupported, "'", name, "' was compiled without support for a non-uniform grid");
  }
}

}  // namespace spinir::pipe::clspv
