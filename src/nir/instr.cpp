#include "spinir/nir/instr.h"

#include <algorithm>
#include <utility>

#include "spinir/nir/views.h"

namespace spinir::nir {

uint32_t* Instr::find(Index wanted) const {
  const auto names = std::span(info().indices).first(info().num_indices);
  const auto found = std::ranges::find(names, wanted);
  return found == names.end() ? nullptr : &indices()[found - names.begin()];
}

Def* resolve_alias(Def* alias) {
  Def* def = alias;
  while (def->op == Op::alias) def = def->prev;
  while (alias != def) alias = std::exchange(alias->prev, def);
  return def;
}

Variable* deref_variable(const Def* deref) {
  while (deref->op >= Op::deref_array && deref->op <= Op::deref_ptr_as_array) deref = deref->src(0);
  return deref->op == Op::deref_var ? deref->as<DerefVar>().variable() : nullptr;
}

}  // namespace spinir::nir
