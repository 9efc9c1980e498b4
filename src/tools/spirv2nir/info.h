#pragma once

#include <string>

#include "spirv/module.h"
#include "vtn/vtn.h"

namespace spinir::spirv2nir {

/// The JSON of --info.
std::string describe_module(const spv::Module& module, const vtn::Options& options);

}  // namespace spinir::spirv2nir
