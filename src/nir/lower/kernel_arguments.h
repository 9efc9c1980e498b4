#pragma once

#include "spinir/nir/lower_memory.h"

namespace spinir::nir {

/// Readies kernels for the lowering of their pointers into `modes`. Afterwards no kernel is called, and the `by_value`
/// arguments are only read, through plain chains of derefs. Says whether a kernel needed a wrapper.
bool prepare_kernel_arguments(Shader& shader, Modes modes);

}  // namespace spinir::nir
