#pragma once

#include "drivers/opencl/compiler/editor.h"

namespace spinir::clc {

/// The shader must be the module's translation, with its names and all its entry points.
Description describe(const spv::Module& module, const Facts& facts, const nir::Shader& shader);

}  // namespace spinir::clc
