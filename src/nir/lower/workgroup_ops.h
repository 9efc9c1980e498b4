#pragma once

#include "spinir/nir/shader.h"

namespace spinir::nir {

/// The value that a reduction starts from.
uint64_t identity_of(Op reduction, unsigned bits);

/// Builds votes, broadcasts, reductions and scans of workgroup scope from those of subgroups, barriers and variables in
/// Mode::shared. A workgroup has at most `max_subgroups`, which are filled in the order of local_invocation_index.
bool lower_workgroup_ops(Shader& shader, uint32_t max_subgroups);

}  // namespace spinir::nir
