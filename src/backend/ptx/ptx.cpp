#include "backend/ptx/ptx.h"

#include <charconv>

#include "backend/ptx/arithmetic.h"
#include "backend/ptx/emitter.h"
#include "backend/ptx/native.h"
#include "backend/ptx/parameters.h"
#include "nir/lower/workgroup_ops.h"
#include "spinir/nir/clone.h"
#include "spinir/nir/lower_interface.h"
#include "spinir/nir/lower_memory.h"
#include "spinir/nir/optimize.h"
#include "spinir/nir/rewrite.h"

namespace spinir::backend::ptx {

using namespace nir;

namespace {

constexpr uint32_t kOldestTarget = 75;
constexpr uint32_t kMostUnrolledTurns = 64;
constexpr uint32_t kLargestUnrolledLoop = 1536;
// Without the algebraic rules, which could bring back an op that was expanded. No constant branch may stay: among
// those, ptxas 13.0 can lose the result of a function.
constexpr Step kTidying = Step::fold | Step::number_values | Step::control_flow | Step::dead_code;

constexpr SystemValueOptions kComputedValues{
    .global_invocation_id = true, .local_invocation_index = true, .global_linear_id = true, .subgroup_ids = true};

void check_target(uint32_t sm) {
  if (sm < kOldestTarget) refuse("sm_", sm, ": it needs sm_", kOldestTarget, " or later");
}

Step steps_of(const Options& options) { return options.optimize ? Step::all : kTidying; }

ShaderPtr specialised_copy(const Shader& shader, const Options& options) {
  ShaderPtr copy = clone(shader);
  if (copy->environment == Environment::opencl) use_opencl_bounds(*copy, options.precision);
  prepare(*copy, options);
  return copy;
}

// CUDA has no way to give the host the message.
void lower_aborts(Shader& shader) {
  Natives natives(shader);
  rewrite(shader, [&](Builder& b, Abort&) -> Def* { return natives.emit(b, "trap", {}, {}); });
}

/// All that is done while pointers are derefs.
void restructure(Shader& shader, const Options& options) {
  const auto unroll = [&] {
    optimize(shader, {.steps = steps_of(options),
                      .max_unroll_iterations = options.optimize ? kMostUnrolledTurns : 0,
                      .max_unroll_size = kLargestUnrolledLoop,
                      .scratch = options.scratch});
  };
  unroll();
  check_features(shader);
  lower_aborts(shader);
  if (lower_matrices(shader, options.sm)) unroll();
  if (options.optimize && unroll_partly(shader)) unroll();
  lower_workgroup_ops(shader, kMostThreads / kWarpSize);
  infer_address_spaces(shader);
  if (options.optimize) mark_unchanging_loads(shader);
}

bool has_whole_warps(const Launch& launch) {
  const auto& size = launch.workgroup_size;
  return size && (*size)[0] * (*size)[1] * (*size)[2] % kWarpSize == 0;
}

}  // namespace

Launch lower_interface(Shader& shader, const Options& options) {
  Parameters parameters(shader);
  lower_printf(shader, parameters);
  lower_images(shader, parameters);
  lower_handles(shader, parameters);
  lower_system_values(shader, kComputedValues);
  move_tables_to_constant_memory(shader);
  split_indices(shader);
  AddressFormats formats = AddressFormats::all(shader, buffer_format(shader, options));
  formats[Mode::global] = formats[Mode::constant] = AddressFormat::global64;
  formats.buffer_alignment = kBufferAlignment;
  lower_explicit_io(shader, formats);
  lower_launch(shader, parameters);
  lower_system_values(shader, kComputedValues);
  return std::move(parameters.launch);
}

uint32_t parse_target(std::string_view name) {
  constexpr std::string_view kPrefix = "sm_";
  const char* end = name.data() + name.size();
  uint32_t sm = 0;
  require(name.starts_with(kPrefix) && std::from_chars(name.data() + kPrefix.size(), end, sm).ptr == end && sm != 0,
          "'", name, "' is not the name of a GPU, such as sm_90");
  check_target(sm);
  return sm;
}

Refusal can_generate(const Shader& shader, const Options& options) {
  return refusal_of([&] { generate(shader, options); });
}

Output generate(const Shader& shader, const Options& options) {
  check_target(options.sm);
  if (options.keep_open) refuse("open specialisation constants");
  const ShaderPtr copy = specialised_copy(shader, options);
  const uint32_t bound = options.short_groups ? drop_workgroup_size(*copy) : 0;
  restructure(*copy, options);
  Launch launch = lower_interface(*copy, options);
  launch.max_invocations = bound;
  lower_atomics(*copy);
  lower_warp_ops(*copy, options.sm, has_whole_warps(launch));
  optimize(*copy, {.steps = steps_of(options), .scratch = options.scratch});
  if (options.optimize) vectorize_load_store(*copy);
  select_instructions(*copy, options.sm);
  lower_arithmetic(*copy);
  optimize(*copy, {.steps = kTidying, .scratch = options.scratch});
  if (options.optimize) reorder_sums(*copy);
  return write_module(*copy, std::move(launch), options);
}

}  // namespace spinir::backend::ptx
