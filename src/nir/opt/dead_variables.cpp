#include <algorithm>
#include <unordered_set>

#include "nir/opt/alias.h"
#include "nir/opt/passes.h"

namespace spinir::nir::opt {
namespace {

bool has_qualifier(const Variable& variable, Qualifier qualifier) {
  const auto qualifies = [&](const Member& member) { return has(member.decorations->qualifiers, qualifier); };
  return has(variable.decorations.qualifiers, qualifier) ||
         std::ranges::any_of(variable.type->without_arrays()->members, qualifies);
}

bool matters_unused(const Variable& variable) {
  constexpr Modes kRemovable =
      kPrivateModes | kConstantModes | modes_of(Mode::system, Mode::ssbo, Mode::shared, Mode::global);
  if ((modes_of(variable.mode) & kRemovable) == 0) return true;
  if (variable.linkage == Linkage::export_ || variable.linkage == Linkage::link_once) return true;
  if (variable.decorations.get(Field::driver_location)) return true;
  // The blocks in shared memory overlap, so one may initialize another.
  if (variable.mode == Mode::shared) return variable.initializer && has(variable.type->flags, TypeFlags::block);
  return switches_on_sample_shading(variable);
}

}  // namespace

bool is_invariant_output(const Variable& variable) {
  return variable.mode == Mode::shader_out && has_qualifier(variable, Qualifier::invariant);
}

void note_addresses(Optimizer& optimizer) {
  Arena& scratch = optimizer.fresh_scratch();
  Vector<const Constant*> pending(&scratch);
  std::pmr::unordered_set<const Constant*> seen(&scratch);
  const auto visit = [&](const Constant* constant) {
    if (!constant) return;
    if (constant->variable) optimizer.facts(*constant->variable).addressed = true;
    const bool is_flat = constant->type->is_leaf() && std::ranges::all_of(constant->elements, [](const Constant* part) {
                           return part->kind <= ConstantKind::zero;
                         });
    if (!is_flat && !constant->elements.empty() && seen.insert(constant).second) pending.push_back(constant);
  };
  for (const Variable* variable : optimizer.shader.variables) visit(variable->initializer);
  for (const Function* function : optimizer.shader.functions) {
    for (const Variable* local : function->locals) visit(local->initializer);
  }
  while (!pending.empty()) {
    const Constant& constant = *pending.back();
    pending.pop_back();
    std::ranges::for_each(constant.elements, visit);
  }
}

void remove_dead_variables(Optimizer& optimizer) {
  for (const Variable* variable : optimizer.used_variables) optimizer.facts(*variable).used = true;
  const auto is_dead = [&](const Variable* variable) {
    const VariableFacts facts = optimizer.facts(*variable);
    return !facts.used && !facts.addressed && !matters_unused(*variable);
  };
  for (Function* function : optimizer.shader.functions)
    optimizer.changed |= std::erase_if(function->locals, is_dead) != 0;
  if (std::ranges::any_of(optimizer.shader.variables, is_dead))
    optimizer.changed |= optimizer.shader.remove_variables(is_dead);
}

}  // namespace spinir::nir::opt
