#include "backend/ptx/ptx.h"

#include <charconv>

#include "backend/ptx/arithmetic.h"
#include "backend/ptx/emitter.h"
#include "spinir/nir/lower_interface.h"
#include "spinir/nir/lower_memory.h"
#include "spinir/nir/lower_ops.h"
#include "spinir/nir/optimize.h"

namespace spinir::backend::ptx {

using namespace nir;

namespace {

constexpr uint32_t kOldestTarget = 75;
// ptxas unrolls too, but by then an array that a loop indexes is in memory.
constexpr uint32_t kMostUnrolledTurns = 16;
// Without the algebraic rules, which could bring back an op that was expanded.
constexpr Step kTidying = Step::fold | Step::number_values | Step::dead_code;

constexpr SystemValueOptions kComputedValues{
    .global_invocation_id = true, .local_invocation_index = true, .global_linear_id = true, .subgroup_ids = true};
constexpr SubgroupOptions kFromBallotAndShuffle{.subgroup_size = kWarpSize,
                                                .to_scalar = true,
                                                .to_32bit = true,
                                                .vote = true,
                                                .elect = true,
                                                .masks = true,
                                                .ballot_ops = true,
                                                .relative_shuffle = true,
                                                .quad = true,
                                                .reductions = true};

void check_target(uint32_t sm) {
  if (sm < kOldestTarget) refuse("sm_", sm, ": it needs sm_", kOldestTarget, " or later");
}

Launch lower_interface(Shader& shader) {
  lower_system_values(shader, kComputedValues);
  move_tables_to_constant_memory(shader);
  AddressFormats formats = AddressFormats::all(shader, AddressFormat::global64);
  formats[Mode::global] = formats[Mode::constant] = AddressFormat::global64;
  formats.buffer_alignment = kBufferAlignment;
  lower_explicit_io(shader, formats);
  Launch launch = lower_launch(shader);
  lower_system_values(shader, kComputedValues);
  return launch;
}

}  // namespace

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
  const ShaderPtr copy = prepared_copy(shader, options, shader.memory());
  const Step steps = options.optimize ? Step::all : kTidying;
  optimize(*copy, {.steps = steps, .max_unroll_iterations = kMostUnrolledTurns, .scratch = options.scratch});
  check_features(*copy);

  Launch launch = lower_interface(*copy);
  lower_atomics(*copy);
  add_full_warp_reductions(*copy);
  lower_subgroups(*copy, kFromBallotAndShuffle);
  optimize(*copy, {.steps = steps, .scratch = options.scratch});
  if (options.optimize) vectorize_load_store(*copy);
  lower_arithmetic(*copy);
  optimize(*copy, {.steps = kTidying, .scratch = options.scratch});
  return write_module(*copy, std::move(launch), options.sm);
}

}  // namespace spinir::backend::ptx
