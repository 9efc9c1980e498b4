// The passes that `--passes` and file tests can name. A row has the name, the keys of the options, one line of
// documentation, and the call.

#include "nir/lower/named_passes.h"
#include "spinir/nir/lower_control_flow.h"
#include "spinir/nir/lower_interface.h"
#include "spinir/nir/lower_mediump.h"
#include "spinir/nir/lower_ops.h"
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
    {"lower_variable_initializers", "modes", "Turns initializers into stores.",
     [](Shader& shader, Options o) { return lower_variable_initializers(shader, named::modes_in(o)); }},
    {"lower_var_copies", "modes", "Turns copies into loads and stores.",
     [](Shader& shader, Options o) { return lower_var_copies(shader, named::modes_in(o)); }},
    {"lower_vars_to_explicit_types", "modes rule", "Lays out types as std140, std430, scalar or opencl.",
     named::lower_vars_to_explicit_types},
    {"assign_variable_offsets", "modes", "Places variables in their memory.",
     [](Shader& shader, Options o) { return assign_variable_offsets(shader, named::modes_in(o)); }},
    {"lower_explicit_io", "modes buffers formats buffer_alignment",
     "Turns pointers into numbers, as in ``buffers=FORMAT formats=MODE:FORMAT|MODE:FORMAT``.", named::lower_explicit_io},
    {"lower_robust_access", "", "Guards lowered accesses to buffers.", plain<lower_robust_access>},
    {"vectorize_load_store", "max_bytes max_components natural_alignment robust_buffers",
     "Merges lowered accesses to neighbouring bytes.", named::vectorize_load_store},
    {"remap_bindings", "moves", "Moves resources, given as ``moves=SET:BINDING:SET:BINDING|...``.", named::remap_bindings},
    {"lower_descriptors", "layout", "Turns descriptors into indices, by ``layout=SET:BINDING:COUNT:INDEX|...`` or in order.",
     named::lower_descriptors},
    {"lower_io", "", "Turns inputs and outputs into slots.", plain<lower_io>},
    {"lower_system_values", "all global_invocation_id local_invocation_index global_linear_id global_size subgroup_ids",
     "Turns built-in variables into intrinsics, and computes those that are named.", named::lower_system_values},
    {"lower_tex", "all projector rect fetch_offset sample_offset gather_offsets implicit_lod",
     "Removes the features of texturing that are named.", named::lower_tex},
    {"lower_subgroups", "all size to_scalar to_32bit vote elect masks ballot_ops relative_shuffle quad reductions",
     "Rebuilds subgroup operations from ballot and shuffle.", named::lower_subgroups},
    {"lower_alu_to_scalar", "", "Splits ALU ops into components.", plain<lower_alu_to_scalar>},
    {"lower_phis_to_scalar", "", "Splits phis into components.", plain<lower_phis_to_scalar>},
    {"lower_bit_size", "int8 int16 float16", "Does narrow arithmetic in 32 bits.",
     [](Shader& shader, Options o) {
       return lower_bit_size(shader, {o.flag("int8", true), o.flag("int16", true), o.flag("float16")});
     }},
    {"lower_mediump", "alu derivatives", "Does float arithmetic of relaxed precision in 16 bits.",
     [](Shader& shader, Options o) { return lower_mediump(shader, {o.flag("alu", true), o.flag("derivatives")}); }},
    {"lower_int64", "", "Does 64-bit integer arithmetic in 32 bits.", plain<lower_int64>},
    {"convert_from_ssa", "", "Replaces phis with registers.", plain<convert_from_ssa>},
};
// clang-format on

}  // namespace

std::span<const NamedPass> named_passes() { return kPasses; }

}  // namespace spinir::nir
