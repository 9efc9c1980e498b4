// Times each feature through each interface. A column has the medians for one module, in microseconds.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>

#include "interfaces.h"
#include "spinir/util/error.h"

namespace spinir::benchmark {
namespace {

using Clock = std::chrono::steady_clock;

double median_microseconds(const Action& action) {
  action();
  std::vector<Clock::duration> times;
  for (const auto until = Clock::now() + std::chrono::milliseconds(100); times.size() < 5 || Clock::now() < until;) {
    const auto start = Clock::now();
    action();
    times.push_back(Clock::now() - start);
  }
  std::ranges::sort(times);
  return std::chrono::duration<double, std::micro>(times[times.size() / 2]).count();
}

void print_table(const std::vector<Input>& inputs) {
  std::printf("%-32s", "Bytes");
  for (const Input& input : inputs) std::printf("%12zu", input.words.size() * sizeof(uint32_t));
  for (const auto& features : {c_api_features(), tool_features(), driver_features()}) {
    for (const Feature& feature : features) {
      std::printf("\n%-32s", feature.name.c_str());
      for (const Input& input : inputs) {
        const Action action = feature.prepare(input);
        action ? std::printf("%12.1f", median_microseconds(action)) : std::printf("%12s", "");
      }
    }
  }
  std::puts("");
}

}  // namespace
}  // namespace spinir::benchmark

int main(int argc, char** argv) {
  try {
    spinir::require(argc > 1, "usage: interface-bench MODULE...");
    std::vector<spinir::benchmark::Input> inputs(argc - 1);
    std::transform(argv + 1, argv + argc, inputs.begin(), spinir::benchmark::read_input);
    spinir::benchmark::print_table(inputs);
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "interface-bench: error: %s\n", error.what());
    return EXIT_FAILURE;
  }
}
