// random-run DEVICE: reads seeds, and answers each with a line that says whether the device agrees with the
// interpreter. The device `nvidia` is NVIDIA's Vulkan driver, which then gets the program through none of spinir's
// code.
#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "pipe/loader.h"
#include "random/drivers.h"
#include "random/interpret.h"
#include "random/seeds.h"

namespace spinir::test::random {
namespace {

void pass_inputs(pipe::Launch& launch, const Program& program, std::span<const std::shared_ptr<pipe::Buffer>> buffers) {
  const bool is_kernel = program.flavour == Flavour::kernel;
  for (uint32_t slot = 0; slot < program.slots.size(); ++slot) {
    const auto range = pipe::BufferRange::whole(buffers[program.slots[slot]]);
    if (is_kernel)
      launch.arguments.emplace_back(range);
    else
      launch.bindings.push_back({0, slot, 0, range});
  }
  const auto parameter = std::as_bytes(std::span(&program.parameter, 1));
  if (is_kernel)
    launch.arguments.emplace_back(Bytes(parameter.begin(), parameter.end()));
  else
    launch.push_constants.assign(parameter.begin(), parameter.end());
}

Results run_on(pipe::Device& device, const Program& program, bool optimize) {
  Results results = initial_contents(program);
  std::vector<std::shared_ptr<pipe::Buffer>> buffers;
  std::vector<pipe::Command> commands;
  for (Bytes& bytes : results) {
    buffers.push_back(device.create_buffer(bytes.size(), pipe::Placement::device));
    commands.emplace_back(pipe::Copy{{buffers.back()}, {nullptr, bytes.data()}, {bytes.size(), 1, 1}});
  }
  pipe::Launch launch{
      .shader = device.create_shader(translate(program), {.optimize = optimize, .precision = Precision::strict}),
      .grid = program.grid()};
  pass_inputs(launch, program, buffers);
  commands.emplace_back(std::move(launch));
  for (size_t i = 0; i < results.size(); ++i)
    commands.emplace_back(pipe::Copy{{nullptr, results[i].data()}, {buffers[i]}, {results[i].size(), 1, 1}});
  const std::unique_ptr<pipe::Queue> queue = device.create_queue();
  queue->submit({.commands = std::move(commands)});
  queue->finish();
  return results;
}

template <class Run>
std::string fault_of(const Program& program, std::string_view form, const Run& run) {
  const Results expected = reference_results(program);
  std::string fault;
  try {
    fault = difference(program, expected, run());
  } catch (const std::exception& error) {
    fault = error.what();
  }
  std::ranges::replace(fault, '\n', ' ');
  return fault.empty() ? "" : concat(form, ": ", fault, "; ");
}

template <class Judge>
void answer_seeds(const Judge& judge) {
  std::array<char, 32> line{};
  while (std::fgets(line.data(), line.size(), stdin)) {
    const uint64_t seed = std::stoull(line.data());
    const std::string faults = judge(generate(flavour_of(seed), seed));
    std::puts(faults.empty() ? "agrees" : faults.c_str());
    std::fflush(stdout);
  }
}

void serve(std::string_view selector) {
  if (selector == "nvidia") {
    const std::unique_ptr<Driver> driver = open_nvidia();
    require(driver != nullptr, "NVIDIA's Vulkan driver is not installed");
    return answer_seeds([&](const Program& program) {
      return fault_of(program, "the original", [&] { return driver->run(program, program.words); });
    });
  }
  const std::unique_ptr<pipe::Device> device = pipe::open_device(selector);
  answer_seeds([&](const Program& program) {
    const std::string first = fault_of(program, "optimised", [&] { return run_on(*device, program, true); });
    return first + fault_of(program, "not optimised", [&] { return run_on(*device, program, false); });
  });
}

}  // namespace
}  // namespace spinir::test::random

int main(int argc, char** argv) {
  try {
    spinir::require(argc == 2, "usage: echo SEED | random-run DEVICE");
    spinir::test::random::serve(argv[1]);
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return EXIT_FAILURE;
  }
}
