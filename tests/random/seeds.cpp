#include "random/seeds.h"

#include <gtest/gtest.h>

#include <csignal>
#include <cstdlib>
#include <spirv-tools/libspirv.hpp>
#include <stdexcept>

namespace spinir::test::random {
namespace {

constexpr int kMaxFailures = 10;

std::array<char, 256> advice;

// A crash, in a pass or in a driver, names its seed too.
void advise_and_die(int signal) {
  std::ignore = write(STDERR_FILENO, advice.data(), strlen(advice.data()));
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

uint64_t for_each_seed(uint64_t count, const std::function<void(uint64_t)>& test) {
  uint64_t first = 0;
  uint64_t last = count - 1;
  if (const char* range = std::getenv("SPINIR_SEEDS")) {
    const char* dash = strchr(range, '-');
    first = std::stoull(range);
    last = dash ? std::stoull(dash + 1) : first;
  }
  for (const int signal : {SIGSEGV, SIGABRT, SIGFPE, SIGILL}) std::signal(signal, advise_and_die);
  int failures = 0;
  unsigned long long seed = first;
  for (; seed <= last && failures < kMaxFailures; ++seed) {
    snprintf(advice.data(), advice.size(),
             "Seed %llu: repeat it with SPINIR_SEEDS=%llu; `random-dump %llu FILE` saves it.\n", seed, seed, seed);
    try {
      test(seed);
    } catch (const std::exception& error) {
      ADD_FAILURE() << advice.data() << error.what();
      ++failures;
    }
  }
  advice[0] = '\0';
  EXPECT_GT(seed, first) << "SPINIR_SEEDS names no seed";
  return seed - first;
}

void expect_results(const Program& program, const Results& expected, const std::string& what,
                    const std::function<Results()>& run) {
  std::string fault;
  try {
    fault = difference(program, expected, run());
  } catch (const std::exception& error) {
    fault = error.what();
  }
  if (!fault.empty()) throw std::runtime_error(what + ": " + fault);
}

void expect_valid(Flavour flavour, std::span<const uint32_t> words) {
  std::string messages;
  spvtools::SpirvTools tools(flavour == Flavour::shader ? SPV_ENV_VULKAN_1_2 : SPV_ENV_OPENCL_2_2);
  tools.SetMessageConsumer(
      [&](spv_message_level_t, const char*, const spv_position_t&, const char* text) { messages += text; });
  spvtools::ValidatorOptions options;
  options.SetUniformBufferStandardLayout(true);
  if (!tools.Validate(words.data(), words.size(), options)) throw std::runtime_error("spirv-val: " + messages);
}

}  // namespace spinir::test::random
