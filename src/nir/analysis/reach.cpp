#include "nir/analysis/reach.h"

#include <algorithm>

namespace spinir::nir {

Reach::Reach(const Shader& shader, const EntryPoint& entry, Arena& scratch)
    : functions_(scratch.array<bool>(shader.num_functions)),
      variables_(scratch.array<Use>(shader.num_variables)),
      nodes_(scratch),
      new_functions_(&scratch),
      new_variables_(&scratch) {
  for (const Variable* variable : entry.interface) add(variable, Use::declared);
  for (const Variable* variable : shader.variables) {
    // Lowered code may reach it by this number alone.
    if (variable->decorations.get(Field::driver_location)) add(variable);
  }
  for (const ModeSetting& setting : entry.modes) {
    for (const Constant* operand : setting.operands) add(operand);
  }
  add(entry.function);
  while (!new_functions_.empty()) {
    const Function* function = new_functions_.back();
    new_functions_.pop_back();
    walk(*function);
  }
  for (const Variable* variable : shader.variables) {
    if (names_bindings_ && (variable->mode == Mode::ubo || variable->mode == Mode::ssbo)) add(variable);
  }
  while (!new_variables_.empty()) {
    const Variable* variable = new_variables_.back();
    new_variables_.pop_back();
    add(variable->type);
    add(variable->initializer);
  }
}

void Reach::add(const Function* function) {
  if (!std::exchange(functions_[function->index], true)) new_functions_.push_back(function);
}

void Reach::add(const Variable* variable, Use use) {
  Use& known = variables_[variable->index];
  if (known == Use::none) new_variables_.push_back(variable);
  known = std::max(known, use);
}

void Reach::add(Node root) {
  nodes_.get(root, [&](Node node) {
    if (node.constant && node.constant->kind == ConstantKind::address) add(node.constant->variable);
    return true;
  });
}

void Reach::walk(const Function& function) {
  add(function.return_type);
  for (const Param& param : function.params) add(param.type);
  for (const Variable* local : function.locals) add(local);
  for (const Block& block : function.blocks()) {
    for (const Instr& instr : block.instrs()) {
      for_each_ref(instr, [&](auto* ref) { add(ref); });
      names_bindings_ |= instr.op == Op::vulkan_resource_index;
    }
  }
}

}  // namespace spinir::nir
