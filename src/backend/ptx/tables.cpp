#include <algorithm>

#include "backend/ptx/lowering.h"
#include "nir/lower/derefs.h"

namespace spinir::backend::ptx {

using namespace nir;

namespace {

bool steps_inside(const Instr& instr) { return instr.op == Op::deref_array || instr.op == Op::deref_struct; }

/// The variable that a pointer is into, by steps that keep its type.
const Variable* root_of(const Def* def) {
  while (steps_inside(*def)) def = def->src(0);
  return def->op == Op::deref_var ? def->as<DerefVar>().variable() : nullptr;
}

std::span<bool> find_only_read(const Shader& shader, Arena& scratch) {
  const std::span<bool> only_read = scratch.array<bool>(shader.num_variables);
  std::ranges::fill(only_read, true);
  const auto escape = [&](const Def* def) {
    if (const Variable* variable = def ? root_of(def) : nullptr) only_read[variable->index] = false;
  };
  for_each_instr(shader, [&](const Instr& instr) {
    if (steps_inside(instr) || instr.op == Op::load_deref) return;
    std::ranges::for_each(instr.op == Op::copy_deref ? instr.srcs().first(1) : instr.srcs(), escape);
  });
  for (const Function* function : shader.functions) {
    for (const Block& block : function->blocks()) escape(block.exit == Exit::return_ ? block.operand : nullptr);
  }
  return only_read;
}

}  // namespace

void move_tables_to_constant_memory(Shader& shader) {
  Arena scratch(shader.memory());
  const std::span<bool> only_read = find_only_read(shader, scratch);
  TypeSearch is_more_than_numbers(scratch,
                                  [](const Type& type) { return type.is(TypeKind::pointer) || is_opaque(type); });
  const auto move = [&](Variable* variable) {
    if (!variable->initializer || !only_read[variable->index] || is_more_than_numbers(variable->type)) return false;
    variable->mode = Mode::constant;
    return true;
  };
  for (Variable* variable : shader.variables) {
    if (variable->mode == Mode::shader_temp) move(variable);
  }
  for (Function* function : shader.functions) {
    for (Variable* local : function->locals) {
      if (move(local)) shader.variables.push_back(local);
    }
    std::erase_if(function->locals, [](const Variable* local) { return local->mode == Mode::constant; });
  }
  for_each_instr(shader, [](Instr& instr) {
    const Variable* variable = root_of(&instr);
    if (variable && variable->mode == Mode::constant) instr.shape = Shape::pointer(Mode::constant);
  });
}

}  // namespace spinir::backend::ptx
