#pragma once

#include <functional>
#include <span>
#include <string>

#include "random/program.h"

namespace spinir::test::random {

/// Even seeds make shaders, and odd ones kernels.
inline Flavour flavour_of(uint64_t seed) { return seed % 2 == 0 ? Flavour::shader : Flavour::kernel; }

/// Calls `test` for the seeds below `count`, or those that SPINIR_SEEDS names as `FIRST` or `FIRST-LAST`. What it
/// throws fails the running test, with the seed. Returns how many it tried.
uint64_t for_each_seed(uint64_t count, const std::function<void(uint64_t seed)>& test);

/// Throws, naming `what`, if `run` throws or gives other results.
void expect_results(const Program& program, const Results& expected, const std::string& what,
                    const std::function<Results()>& run);

/// Throws what spirv-val would print.
void expect_valid(Flavour flavour, std::span<const uint32_t> words);

}  // namespace spinir::test::random
