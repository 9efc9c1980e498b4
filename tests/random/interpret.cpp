#include "random/interpret.h"

#include "backend/interp/interp.h"
#include "spinir/nir/validate.h"

namespace spinir::test::random {
namespace {

Results run(const Program& program, const nir::Shader& shader, bool checks) {
  Results results = initial_contents(program);
  interp::Launch launch{.grid = program.grid()};
  const auto parameter = std::as_bytes(std::span(&program.parameter, 1));
  const uint32_t count = program.slots.size();
  for (uint32_t slot = 0; slot < count; ++slot) {
    const interp::Resource buffer = {.memory = results[program.slots[slot]]};
    if (program.flavour == Flavour::kernel)
      launch.arguments.push_back(buffer);
    else
      launch.bindings.insert(launch.bindings.end(), {{0, slot, 0, buffer}, {1, count - 1 - slot, 0, buffer}});
  }
  if (program.flavour == Flavour::kernel)
    launch.arguments.push_back({.value = parameter});
  else
    launch.push_constants = parameter;
  const interp::Options options = {
      .subgroup_size = 8, .check_races = checks, .check_uninit = checks, .step_limit = 10'000'000, .threads = 1};
  interp::Program(shader, options).run(shader.entry_point(), launch);
  return results;
}

}  // namespace

nir::ShaderPtr translate(const Program& program, vtn::Options options) {
  static vtn::Context context;
  if (!options.open_spec_constants) options.specialization = program.spec_values;
  nir::ShaderPtr shader = vtn::translate(context, program.words, options);
  nir::validate(*shader);
  return shader;
}

Results interpret(const Program& program, const nir::Shader& shader) { return run(program, shader, false); }

Results reference_results(const Program& program) { return run(program, *translate(program), true); }

}  // namespace spinir::test::random
