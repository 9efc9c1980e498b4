#pragma once

#include <string_view>

#include "spinir/nir/pass_queue.h"
#include "spinir/util/error.h"

namespace spinir::test {

/// Runs named passes, with the validator after each.
inline bool run_passes(nir::Shader& shader, std::string_view specs) {
  nir::PassQueue queue;
  queue.validates = true;
  queue.add_named(specs);
  return queue.run(shader);
}

/// How many instructions of a shader `test` holds for.
template <class Test>
size_t count_instrs(const nir::Shader& shader, Test test) {
  size_t count = 0;
  for (const nir::Function* function : shader.functions) {
    for (const nir::Block& block : function->blocks()) {
      for (const nir::Instr& instr : block.instrs()) count += test(instr) ? 1 : 0;
    }
  }
  return count;
}

/// All that follows explicit I/O for a scalar machine with few features.
constexpr std::string_view kAfterExplicitIo =
    "lower_descriptors,lower_robust_access,optimize,vectorize_load_store,lower_system_values(all),lower_tex(all),"
    "lower_subgroups(all),lower_control_flow(returns continue_arms),lower_alu_to_scalar,lower_phis_to_scalar,"
    "lower_bit_size(float16),lower_int64,convert_from_ssa";

}  // namespace spinir::test
