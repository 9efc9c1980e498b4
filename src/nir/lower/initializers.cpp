#include <algorithm>

#include "nir/lower/derefs.h"
#include "nir/lower/entry_wrappers.h"
#include "nir/lower/io_layout.h"

namespace spinir::nir {
namespace {

bool has_workgroups(Stage stage) {
  return stage == Stage::compute || stage == Stage::kernel || stage == Stage::task || stage == Stage::mesh;
}

// Whether the invocations of a workgroup or patch share the variable.
bool is_common(const Variable& variable, Stage stage) {
  return variable.mode == Mode::shared ||
         (variable.mode == Mode::shader_out && (stage == Stage::tess_ctrl || stage == Stage::mesh));
}

void initialize(Builder& b, Variable* variable) {
  require_expandable(*variable, b.shader().memory());
  b.store_constant(b.deref_var(variable), *variable->initializer);
}

// A tessellation control shader may only write the outputs of its own vertex.
void initialize_own_vertex(Builder& b, Variable* variable) {
  require_expandable(*variable, b.shader().memory());
  const Constant& value = *variable->initializer;
  Def* id = b.load_invocation_id();
  Def* vertex = b.deref_array(b.deref_var(variable), id);
  if (value.kind == ConstantKind::zero) return b.store_constant(vertex, {.type = vertex->type(), .kind = value.kind});
  if (value.kind == ConstantKind::splat) return b.store_constant(vertex, *value.elements[0]);
  for (uint32_t i = 0; i < value.elements.size(); ++i) {
    b.push_if(b.ieq(id, b.imm32(i)));
    b.store_constant(vertex, *value.elements[i]);
    b.pop();
  }
}

void initialize_common(Builder& b, std::span<Variable* const> variables, Stage stage) {
  const bool is_patch = stage == Stage::tess_ctrl;
  const auto is_per_vertex = [&](const Variable* variable) { return is_patch && is_arrayed_io(*variable, stage); };
  Semantics semantics = Semantics::acquire | Semantics::release;
  for (Variable* variable : variables) {
    semantics |= variable->mode == Mode::shared ? Semantics::shared : Semantics::output;
    if (is_per_vertex(variable)) initialize_own_vertex(b, variable);
  }
  Def* index = is_patch ? b.load_invocation_id() : b.load_local_invocation_index();
  b.push_if(b.ieq(index, b.imm32(0)));
  for (Variable* variable : variables) {
    if (!is_per_vertex(variable)) initialize(b, variable);
  }
  b.pop();
  if (b.shader().vulkan_memory_model) semantics |= Semantics::make_available | Semantics::make_visible;
  b.barrier({Scope::workgroup, Scope::workgroup, semantics});
}

void initialize_globals(const EntryPoint& entry, std::span<Variable* const> variables, Arena& scratch) {
  Function& function = *entry.function;
  const std::span<bool> declared = scratch.array<bool>(function.shader.num_variables);
  for (const Variable* variable : entry.interface) declared[variable->index] = true;
  const bool is_alone = function.shader.entry_points.size() == 1;

  Builder b(function, Cursor::after_phis(*function.first_block));
  Vector<Variable*> common(&scratch);
  for (Variable* variable : variables) {
    if (variable->mode == Mode::shader_out && !is_alone && !declared[variable->index]) continue;
    if (variable->mode == Mode::shared && !has_workgroups(entry.stage)) continue;
    if (is_common(*variable, entry.stage)) {
      common.push_back(variable);
    } else {
      initialize(b, variable);
    }
  }
  if (!common.empty()) initialize_common(b, common, entry.stage);
}

bool initialize_locals(Function& function) {
  if (!function.has_body()) return false;
  bool progress = false;
  Builder b(function, Cursor::after_phis(*function.first_block));
  for (Variable* local : function.locals) {
    if (!local->initializer) continue;
    initialize(b, local);
    local->initializer = nullptr;
    progress = true;
  }
  return progress;
}

}  // namespace

bool lower_variable_initializers(Shader& shader, Modes modes) {
  bool progress = false;
  if (modes.contains(Mode::function_temp)) {
    for (Function* function : shader.functions) progress |= initialize_locals(*function);
  }
  if (shader.entry_points.empty()) return progress;

  constexpr Modes kPerLaunch = {Mode::shader_temp, Mode::shader_out, Mode::shared};
  Arena scratch(shader.memory());
  Vector<Variable*> variables(&scratch);
  for (Variable* variable : shader.variables) {
    if (variable->initializer && modes.contains(variable->mode) && kPerLaunch.contains(variable->mode))
      variables.push_back(variable);
  }
  if (variables.empty()) return progress;
  wrap_called_entry_points(shader);
  for (const EntryPoint* entry : shader.entry_points) initialize_globals(*entry, variables, scratch);
  for (Variable* variable : variables) variable->initializer = nullptr;
  return true;
}

}  // namespace spinir::nir
