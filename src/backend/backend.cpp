#include "backend/backend.h"

#include <algorithm>

#include "spinir/nir/clone.h"
#include "spinir/nir/optimize.h"
#include "spinir/nir/specialize.h"

namespace spinir::backend {
namespace {

// Null if the options name none.
const nir::EntryPoint* chosen_entry_point(const nir::Shader& shader, const Options& options) {
  if (options.entry_point.empty() && !options.stage)
    return shader.entry_points.size() == 1 ? shader.entry_points[0] : nullptr;
  const auto name = options.entry_point.empty() ? std::nullopt : std::optional(options.entry_point);
  return &nir::find_entry_point(shader, name, options.stage);
}

bool is_invariant(const nir::Variable* variable) {
  const auto says_so = [](const nir::Decorations* of) { return has(of->qualifiers, nir::Qualifier::invariant); };
  return says_so(&variable->decorations) ||
         std::ranges::any_of(variable->type->without_arrays()->members, says_so, &nir::Member::decorations);
}

void substitute_and_fold(nir::Shader& shader, const Options& options) {
  const bool substituted = !shader.open_constants.empty() &&
                           nir::specialize(shader, {.values = options.overrides, .close_rest = !options.keep_open});
  // With no step at all, the optimiser still takes the freedoms from what an invariant output depends on.
  const nir::Step steps = options.optimize ? nir::Step::all
                          : substituted    ? nir::Step::fold | nir::Step::control_flow
                                           : nir::Step::none;
  if (steps != nir::Step::none || std::ranges::any_of(shader.variables, is_invariant))
    nir::optimize(shader, {.steps = steps, .scratch = options.scratch});
}

}  // namespace

void drop_exports(nir::Shader& shader) {
  for (nir::Function* function : shader.functions) {
    if (function->has_body()) function->linkage = nir::Linkage::internal;
  }
}

void prepare(nir::Shader& shader, const Options& options) {
  const nir::EntryPoint* entry = chosen_entry_point(shader, options);
  // Beside its only entry point, a shader with one function can have nothing but unused declarations.
  if (entry && (shader.entry_points.size() > 1 || shader.functions.size() > 1 || !shader.open_constants.empty()))
    nir::prune(shader, *entry);
  if (entry) drop_exports(shader);
  substitute_and_fold(shader, options);
}

nir::ShaderPtr prepared_copy(const nir::Shader& shader, const Options& options, Memory* memory) {
  nir::ShaderPtr copy = nir::clone(shader, memory);
  prepare(*copy, options);
  return copy;
}

}  // namespace spinir::backend
