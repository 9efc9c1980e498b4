#pragma once

#include "spirv/clspv.h"
#include "tools/spinir-run/arguments.h"

namespace spinir::run {

/// The launch that the options and the entry point describe together.
Grid choose_grid(const Arguments& arguments, const nir::EntryPoint& entry, const spv::clspv::Kernel* kernel = nullptr);

}  // namespace spinir::run
