#include "nir/analysis/recursion.h"

#include <algorithm>

#include "nir/node_map.h"

namespace spinir::nir {

// Removes functions that nothing calls until none is left.
const Function* find_recursion(const Shader& shader, Arena& scratch) {
  const std::span<uint32_t> callers = scratch.array<uint32_t>(shader.num_functions);
  const auto callees = scratch.array<std::span<const Function*>>(shader.num_functions);
  Vector<const Function*> found(&scratch);
  for (const Function* function : shader.functions) {
    found.clear();
    for (const Block& block : function->blocks()) {
      for (const Instr& instr : block.instrs()) {
        if (const Function* callee = callee_of(instr)) ++callers[found.emplace_back(callee)->index];
      }
    }
    callees[function->index] = scratch.copy(std::span(found));
  }
  Vector<const Function*> uncalled(&scratch);
  for (const Function* function : shader.functions) {
    if (callers[function->index] == 0) uncalled.push_back(function);
  }
  for (size_t i = 0; i < uncalled.size(); ++i) {
    for (const Function* callee : callees[uncalled[i]->index]) {
      if (--callers[callee->index] == 0) uncalled.push_back(callee);
    }
  }
  const auto left = std::ranges::find_if(shader.functions, [&](const Function* f) { return callers[f->index] != 0; });
  return left == shader.functions.end() ? nullptr : *left;
}

}  // namespace spinir::nir
