#include "spinir/passes.h"

#include "api/arguments.h"
#include "api/context.h"
#include "api/options.h"
#include "spinir/nir/link.h"
#include "spinir/nir/specialize.h"

using namespace spinir;
using namespace spinir::api;

spinir_result spinir_shader_prune(spinir_context* context, spinir_shader* shader, const char* entry_point,
                                  spinir_stage stage) {
  return guard(context, [&] {
    nir::Shader& target = shader_argument(shader);
    nir::prune(target, entry_point_argument(target, entry_point, stage));
    context->debug.inspect(target, "prune");
  });
}

spinir_result spinir_shader_specialize(spinir_context* context, spinir_shader* shader,
                                       const spinir_specialization* specializations, size_t num_specializations,
                                       bool keep_open) {
  return guard(context, [&] {
    nir::Shader& target = shader_argument(shader);
    const auto values = specialization_argument(specializations, num_specializations, context->memory());
    nir::specialize(target, {.values = values, .close_rest = !keep_open});
    context->debug.inspect(target, "specialize");
  });
}

spinir_result spinir_shader_link(spinir_context* context, spinir_shader* shader, const spinir_shader* other) {
  return guard(context, [&] {
    nir::Shader& target = shader_argument(shader);
    require_argument(shader != other, "a shader cannot be linked with itself");
    nir::link(target, shader_argument(other));
    context->debug.inspect(target, "link");
  });
}

spinir_result spinir_shader_optimize(spinir_context* context, spinir_shader* shader,
                                     const spinir_optimize_options* options) {
  return guard(context, [&] {
    nir::Shader& target = shader_argument(shader);
    const auto given = options_argument(options);
    check_flags(given.flags, SPINIR_OPTIMIZE_INLINE_ALL | SPINIR_OPTIMIZE_NO_LIBCLC);
    nir::OptimizeOptions chosen{.inline_all = (given.flags & SPINIR_OPTIMIZE_INLINE_ALL) != 0,
                                .max_unroll_iterations = given.max_unroll_iterations};
    if (given.inline_budget != 0) chosen.inline_budget = given.inline_budget;
    if (given.max_unroll_size != 0) chosen.max_unroll_size = given.max_unroll_size;
    if ((given.flags & SPINIR_OPTIMIZE_NO_LIBCLC) == 0) context->libclc.link(target);
    context->optimize(target, chosen);
  });
}

spinir_result spinir_shader_run_passes(spinir_context* context, spinir_shader* shader, const char* passes) {
  return guard(context, [&] {
    require_argument(passes, "the list of passes is null");
    nir::PassQueue queue = context->make_queue();
    queue.add_named(passes);
    queue.run(shader_argument(shader));
  });
}
