#pragma once

#include <optional>
#include <string_view>

#include "spirv/module.h"
#include "vtn/vtn.h"

namespace spinir::tools {

/// An entry point's stage as --stage spells it, or its execution model if NIR has no such stage.
std::string_view stage_name(const spv::EntryPointInfo& entry);

/// Throws an Error that lists the module's entry points, unless the options pick as many as their extent needs.
void check_entry_point_choice(const spv::Module& module, const vtn::Options& options);

}  // namespace spinir::tools
