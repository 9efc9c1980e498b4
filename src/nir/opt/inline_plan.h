#pragma once

#include <cstdint>
#include <span>

#include "nir/opt/passes.h"

namespace spinir::nir::opt {

/// Which functions are inlined. One that is inlined at all is inlined at each of its calls.
class InlinePlan {
 public:
  InlinePlan(const Shader& shader, const OptimizeOptions& options, Arena& scratch);

  bool inlines(const Function& function) const { return nodes_[function.index].is_inlined; }
  /// Whether the function remains in the shader.
  bool keeps(const Function& function) const {
    const Node& node = nodes_[function.index];
    return node.is_root || (node.num_calls != 0 && !node.is_inlined);
  }
  /// The functions that can run, each before those that it calls.
  std::span<Function* const> order() const { return order_; }

 private:
  struct Node {
    uint32_t first_callee;  // In callees_.
    uint32_t num_callees;
    uint32_t num_calls;
    uint32_t unordered_calls;
    uint64_t own_size;
    uint64_t size;  // With what is inlined into it.
    bool is_reached;
    bool is_root;  // Something other than a call needs it.
    bool is_inlined;
  };

  void reach(Function& function);
  void scan(const Function& function);
  void sort();
  bool choose(uint64_t budget, uint64_t optional_budget, bool ignores_hints);
  std::span<Function* const> callees(const Node& node) const {
    return std::span(callees_).subspan(node.first_callee, node.num_callees);
  }

  std::span<Node> nodes_;
  Vector<Function*> callees_;
  Vector<Function*> order_;
};

}  // namespace spinir::nir::opt
