#pragma once

#include <span>

#include "nir/node_map.h"

namespace spinir::nir {

/// What an entry point reaches: through calls, derefs, initializers, types, its modes and its interface.
class Reach {
 public:
  Reach(const Shader& shader, const EntryPoint& entry, Arena& scratch);

  bool has(const Function* function) const { return functions_[function->index]; }
  bool has(const Variable* variable) const { return variables_[variable->index] != Use::none; }
  bool has(const Constant* constant) const { return nodes_[constant]; }
  /// Whether it is reached other than through the interface.
  bool uses(const Variable* variable) const { return variables_[variable->index] == Use::used; }

 private:
  enum class Use : uint8_t { none, declared, used };

  void add(const Function* function);
  void add(const Variable* variable, Use use = Use::used);
  void add(Node root);
  void walk(const Function& function);

  std::span<bool> functions_;
  std::span<Use> variables_;
  NodeMap<bool> nodes_;
  Vector<const Function*> new_functions_;
  Vector<const Variable*> new_variables_;
  bool names_bindings_ = false;  // Whether lowered code reaches buffers without a deref.
};

}  // namespace spinir::nir
