// The programs are valid, and other implementations agree with ours on what they compute.
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include "backend/spirv/spirv.h"
#include "random/drivers.h"
#include "random/interpret.h"
#include "random/seeds.h"

namespace spinir::test::random {
namespace {

void for_each_program(Flavour flavour, uint64_t seeds, const std::function<void(const Program&)>& test) {
  for_each_seed(seeds, [&](uint64_t seed) {
    if (flavour_of(seed) == flavour) test(generate(flavour, seed));
  });
}

void expect_agreement(Driver& driver, const Program& program, std::span<const uint32_t> words, const char* form) {
  expect_results(program, reference_results(program), concat(form, " on ", driver.name),
                 [&] { return driver.run(program, words); });
}

// The specialisation constants stay open, for whoever runs the module to set.
std::vector<uint32_t> written_back(const Program& program, bool optimize) {
  backend::spirv::Options options;
  options.keep_open = true;
  options.optimize = optimize;
  options.target = backend::spirv::Target::of_module(program.words);
  return backend::spirv::generate(translate(program, {.open_spec_constants = true}), options);
}

TEST(Programs, AreValid) {
  for_each_seed(100, [](uint64_t seed) { expect_valid(flavour_of(seed), generate(flavour_of(seed), seed).words); });
}

// It fails where a compiler's order of evaluation leaks into the programs. After a change to the generator, take the
// new number, and check it with both GCC and Clang.
TEST(Programs, AreTheSameWithEveryCompiler) {
  uint32_t checksum = 0;
  for (uint64_t seed = 0; seed < 200; ++seed) {
    const Program program = generate(flavour_of(seed), seed);
    for (const uint32_t word : program.words) checksum = checksum * 31 + word;
    for (const Bytes& bytes : initial_contents(program)) {
      for (const std::byte byte : bytes) checksum = checksum * 31 + std::to_integer<uint32_t>(byte);
    }
  }
  EXPECT_EQ(checksum, 3725981850U);
}

TEST(BackEnd, WritesValidModulesWithTheSameResults) {
  for_each_program(Flavour::shader, 200, [](const Program& program) {
    const Results expected = reference_results(program);
    for (const bool optimize : {false, true}) {
      expect_results(program, expected, optimize ? "our optimised output" : "our output", [&] {
        Program output = program;
        output.words = written_back(program, optimize);
        expect_valid(Flavour::shader, output.words);
        return interpret(output, *translate(output));
      });
    }
  });
}

TEST(Lavapipe, AgreesOnShaders) {
  const std::unique_ptr<Driver> driver = open_lavapipe();
  if (!driver) GTEST_SKIP() << "lavapipe 26.2 or later is not installed";
  for_each_program(Flavour::shader, 30,
                   [&](const Program& program) { expect_agreement(*driver, program, program.words, "the original"); });
}

TEST(Lavapipe, AgreesOnOurOutput) {
  const std::unique_ptr<Driver> driver = open_lavapipe();
  if (!driver) GTEST_SKIP() << "lavapipe 26.2 or later is not installed";
  for_each_program(Flavour::shader, 20, [&](const Program& program) {
    expect_agreement(*driver, program, written_back(program, false), "our output");
    expect_agreement(*driver, program, written_back(program, true), "our optimised output");
  });
}

// Runs `check` in a child process, and gives its answer, or nothing if it crashes.
std::optional<bool> in_child(const std::function<bool()>& check) {
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    try {
      _exit(check() ? 0 : 1);
    } catch (const std::exception& error) {
      std::fprintf(stderr, "%s\n", error.what());
      _exit(1);
    }
  }
  int status = 0;
  require(child > 0 && waitpid(child, &status, 0) == child, "cannot run a child process");
  return WIFEXITED(status) ? std::optional(WEXITSTATUS(status) == 0) : std::nullopt;
}

// PoCL 7.1 overflows its stack on some irreducible graphs, so each kernel gets a process.
TEST(Pocl, AgreesOnKernels) {
  if (in_child([] { return open_pocl() != nullptr; }) != true) GTEST_SKIP() << "no PoCL that takes SPIR-V is installed";
  unsigned compared = 0;
  unsigned crashed = 0;
  for_each_program(Flavour::kernel, 20, [&](const Program& program) {
    const Results expected = reference_results(program);
    const std::optional<bool> agrees = in_child([&] {
      const std::unique_ptr<Driver> driver = open_pocl();
      expect_results(program, expected, driver->name, [&] { return driver->run(program, program.words); });
      return true;
    });
    ++(agrees ? compared : crashed);
    require(agrees != false, "PoCL disagrees");
  });
  std::printf("%u kernels were compared, and PoCL crashed on %u\n", compared, crashed);
  if (compared == 0) GTEST_SKIP() << "PoCL ran no kernel";
}

}  // namespace
}  // namespace spinir::test::random
