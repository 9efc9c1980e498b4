#pragma once

#include <string>

#include "tools/spinir-bench/measure.h"

namespace spinir::bench {

/// Loads Mesa 26.2.3's libvulkan_lvp.so, which must have its symbol table, as conda-forge's mesa-lavapipe does.
/// libclc is translated here, so that no row pays for it.
void load_mesa(const std::string& path);

/// Kernels are translated only: optimising them needs libclc linked in, which lavapipe cannot do.
Result measure_mesa(const Job& job);

}  // namespace spinir::bench
