#pragma once

#include "drivers/opencl/compiler/editor.h"

namespace spinir::clc {

/// translate() for a module from clspv, whose kernels are compute shaders already.
Translation translate_clspv(const spv::Module& module, spv::clspv::Reflection reflection, bool source_lines);

}  // namespace spinir::clc
