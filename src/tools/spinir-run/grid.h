#pragma once

#include "pipe/clspv/grid_rules.h"
#include "tools/spinir-run/arguments.h"

namespace spinir::run {

/// The launch that the options and the entry point describe together.
Grid choose_grid(const Arguments& arguments, const nir::EntryPoint& entry,
                 const std::optional<pipe::clspv::GridRules>& clspv);

}  // namespace spinir::run
