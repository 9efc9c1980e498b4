// The passes that `--passes` and file tests can name. A row has the name, the keys of the options, one line of
// documentation, and the call.

#include "spinir/nir/lower_control_flow.h"
#include "spinir/nir/optimize.h"
#include "spinir/nir/pass_queue.h"
#include "spinir/nir/specialize.h"
#include "spinir/nir/validate.h"
#include "spinir/util/error.h"

namespace spinir::nir {
namespace {

using Options = const PassOptions&;

/// The call for a pass that has no options.
template <bool (*kPass)(Shader&)>
bool plain(Shader& shader, Options) {
  return kPass(shader);
}

template <Step kStep>
bool step(Shader& shader, Options) {
  return optimize(shader, kStep);
}

Step steps_in(Options options, std::string_view key) {
  Step steps = Step::none;
  for (const std::string_view name : options.list(key))
    steps |= static_cast<Step>(1U << PassOptions::index_in(names_of(steps), name));
  return steps;
}

bool optimize_with(Shader& shader, Options o) {
  const OptimizeOptions defaults;
  return optimize(shader, {.steps = (o.text("only") ? steps_in(o, "only") : Step::all) & ~steps_in(o, "without"),
                           .inline_budget = o.number("inline_budget", defaults.inline_budget),
                           .inline_all = o.flag("inline_all"),
                           .max_unroll_iterations = o.number("unroll"),
                           .max_unroll_size = o.number("unroll_size", defaults.max_unroll_size)});
}

bool run_specialize(Shader& shader, Options o) {
  Vector<SpecValue> values(shader.memory());
  for (const std::string_view pair : o.list("values")) {
    const size_t colon = pair.find(':');
    const uint64_t id = PassOptions::to_number(pair.substr(0, colon));
    require(colon != std::string_view::npos && id <= UINT32_MAX, "a value looks like ID:BITS, not ", pair);
    values.push_back({static_cast<uint32_t>(id), PassOptions::to_number(pair.substr(colon + 1))});
  }
  const DescriptorSizes sizes = {o.number("sampler_size"), o.number("image_size"), o.number("buffer_size")};
  return specialize(shader, {.values = values, .close_rest = o.flag("close_rest"), .descriptor_sizes = sizes});
}

// clang-format off
constexpr NamedPass kPasses[] = {
    {"validate", "", "Checks the shader, and changes nothing.",
     [](Shader& shader, Options) {
       validate(shader);
       return false;
     }},
    {"optimize", "only without inline_budget inline_all unroll unroll_size", "Runs the optimiser.", optimize_with},
    {"opt_inline_calls", "", "Inlines calls, within the default budget.", step<Step::inline_calls>},
    {"opt_variables", "", "Splits local and private variables, and turns them into SSA.", step<Step::variables>},
    {"opt_fold", "", "Evaluates ops on constants.", step<Step::fold>},
    {"opt_algebraic", "", "Applies the algebraic rules.", step<Step::algebraic>},
    {"opt_number_values", "", "Shares equal instructions.", step<Step::number_values>},
    {"opt_forward", "", "Replaces loads by values that are known.", step<Step::forward>},
    {"opt_control_flow", "", "Removes constant branches and idle constructs.", step<Step::control_flow>},
    {"opt_select", "", "Turns small ifs into bcsel.", step<Step::select>},
    {"opt_hoist", "", "Moves invariant instructions out of loops.", step<Step::hoist>},
    {"opt_dead_stores", "", "Removes stores that nothing can read.", step<Step::dead_stores>},
    {"opt_dead_code", "", "Removes unused instructions.", step<Step::dead_code>},
    {"opt_shrink_vectors", "", "Removes unused components.", step<Step::shrink_vectors>},
    {"opt_dead_variables", "", "Removes unused variables.", step<Step::dead_variables>},
    {"prune", "entry stage", "Keeps one entry point, and what it reaches.",
     [](Shader& shader, Options o) {
       const std::optional stage = o.text("stage") ? std::optional(o.choice("stage", Stage{})) : std::nullopt;
       return prune(shader, find_entry_point(shader, o.text("entry"), stage));
     }},
    {"specialize", "values close_rest sampler_size image_size buffer_size",
     "Substitutes specialisation constants, given as ``values=ID:BITS|ID:BITS``.", run_specialize},
    {"lower_control_flow", "switches returns continue_arms", "Lowers scopes, switches and far jumps to ifs and loops.",
     [](Shader& shader, Options o) {
       return lower_control_flow(shader, {.switches = o.flag("switches", true),
                                          .returns = o.flag("returns"),
                                          .continue_arms = o.flag("continue_arms")});
     }},
    {"convert_from_ssa", "", "Replaces phis with registers.", plain<convert_from_ssa>},
};
// clang-format on

}  // namespace

std::span<const NamedPass> named_passes() { return kPasses; }

}  // namespace spinir::nir
