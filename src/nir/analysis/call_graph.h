#pragma once

#include <span>

#include "spinir/nir/shader.h"

namespace spinir::nir {

/// Which functions of a shader call which.
class CallGraph {
 public:
  CallGraph(const Shader& shader, Arena& scratch);

  /// One for each call.
  std::span<Function* const> callees(const Function& function) const { return callees_[function.index]; }
  /// Each function after all that call it. Those that recursion reaches are missing.
  std::span<Function* const> callers_first() const { return order_; }
  /// A function that recursion reaches, or null.
  const Function* find_recursion() const;

 private:
  void sort(Arena& scratch);

  const Shader& shader_;
  std::span<std::span<Function*>> callees_;
  std::span<uint32_t> unsorted_calls_;  // By callee.
  Vector<Function*> order_;
};

}  // namespace spinir::nir
