#include "tools/common/entry_points.h"

#include <algorithm>
#include <string>

#include "mapping/mapping.h"
#include "tools/common/stage.h"

namespace spinir::tools {

std::string_view stage_name(const spv::EntryPointInfo& entry) {
  const auto stage = mapping::to_stage(entry.model);
  return stage ? short_name(*stage) : name_of(entry.model);
}

void check_entry_point_choice(const spv::Module& module, const vtn::Options& options) {
  if (options.extent == vtn::Extent::library) return;
  if (module.entry_points.empty())
    fail(ErrorCode::not_found, "the module has no entry points; it can only be a library");
  const auto matches = std::ranges::count_if(
      module.entry_points, [&](const spv::EntryPointInfo& entry) { return vtn::is_selected(options, entry); });
  if (matches == 1 || (matches > 1 && options.extent == vtn::Extent::all_entry_points)) return;

  std::string message = matches == 0 ? "no entry point matches" : "several entry points match; use --entry or --stage";
  message += ". The module has:";
  for (const spv::EntryPointInfo& entry : module.entry_points)
    message += concat("\n  --entry ", entry.name, " --stage ", stage_name(entry));
  throw Error(ErrorCode::not_found, message);
}

}  // namespace spinir::tools
