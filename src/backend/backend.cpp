#include "backend/backend.h"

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

void substitute_and_fold(nir::Shader& shader, const Options& options) {
  const bool substituted = !shader.open_constants.empty() &&
                           nir::specialize(shader, {.values = options.overrides, .close_rest = !options.keep_open});
  if (options.optimize) {
    nir::optimize(shader);
  } else if (substituted) {
    nir::optimize(shader, nir::Step::fold | nir::Step::control_flow);
  }
}

}  // namespace

void prepare(nir::Shader& shader, const Options& options) {
  const nir::EntryPoint* entry = chosen_entry_point(shader, options);
  // Beside its only entry point, a shader with one function can have nothing but unused declarations.
  if (entry && (shader.entry_points.size() > 1 || shader.functions.size() > 1 || !shader.open_constants.empty()))
    nir::prune(shader, *entry);
  substitute_and_fold(shader, options);
}

nir::ShaderPtr prepared_copy(const nir::Shader& shader, const Options& options, Memory* memory) {
  nir::ShaderPtr copy = nir::clone(shader, memory);
  prepare(*copy, options);
  return copy;
}

}  // namespace spinir::backend
