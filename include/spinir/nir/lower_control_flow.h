#pragma once

#include "spinir/nir/shader.h"

namespace spinir::nir {

/// What lower_control_flow() removes. Whatever is chosen, a break then leaves only the innermost loop or a switch with
/// no loop or switch in between, a continue belongs to the innermost loop, and no scope remains.
struct ControlFlowOptions {
  /// What SPIR-V can express. A continue arm is then left only by a break in its final if, beside an empty arm.
  static constexpr ControlFlowOptions spirv() { return {.switches = false}; }

  bool switches = true;        ///< Switches become ifs.
  bool returns = false;        ///< A function returns from its last block alone.
  bool continue_arms = false;  ///< Every continue arm becomes one empty block.
};

/// Lowers scopes and multi-level jumps, and what the options name, to plain ifs and loops.
bool lower_control_flow(Shader& shader, const ControlFlowOptions& options = {});

/// Replaces each phi with a register: a store_reg at the end of each predecessor, and a load_reg in its place.
bool convert_from_ssa(Shader& shader);

}  // namespace spinir::nir
