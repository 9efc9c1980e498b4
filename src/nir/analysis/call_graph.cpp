#include "nir/analysis/call_graph.h"

#include <algorithm>

#include "nir/node_map.h"

namespace spinir::nir {

CallGraph::CallGraph(const Shader& shader, Arena& scratch)
    : shader_(shader),
      callees_(scratch.array<std::span<Function*>>(shader.num_functions)),
      unsorted_calls_(scratch.array<uint32_t>(shader.num_functions)),
      order_(&scratch) {
  Vector<Function*> found(&scratch);
  for (const Function* function : shader.functions) {
    found.clear();
    for (const Block& block : function->blocks()) {
      for (const Instr& instr : block.instrs()) {
        if (Function* callee = callee_of(instr)) found.push_back(callee);
      }
    }
    for (const Function* callee : found) ++unsorted_calls_[callee->index];
    callees_[function->index] = scratch.copy(std::span(found));
  }
  sort(scratch);
}

void CallGraph::sort(Arena& scratch) {
  Vector<Function*> ready(&scratch);
  for (Function* function : shader_.functions) {
    if (unsorted_calls_[function->index] == 0) ready.push_back(function);
  }
  while (!ready.empty()) {
    const Function& function = *order_.emplace_back(ready.back());
    ready.pop_back();
    for (Function* callee : callees(function)) {
      if (--unsorted_calls_[callee->index] == 0) ready.push_back(callee);
    }
  }
}

const Function* CallGraph::find_recursion() const {
  const auto is_unsorted = [&](const Function* function) { return unsorted_calls_[function->index] != 0; };
  const auto found = std::ranges::find_if(shader_.functions, is_unsorted);
  return found == shader_.functions.end() ? nullptr : *found;
}

}  // namespace spinir::nir
