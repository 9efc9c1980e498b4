#pragma once

#include <span>
#include <string>

#include "tools/spinir-bench/measure.h"

namespace spinir::bench {

/// The figures of one module, taken from words to optimised words.
struct Recompilation {
  enum Figure : uint8_t { kOurNs, kTheirNs, kSpecializeNs, kOurWords, kTheirWords, kNumFigures };

  Status status = Status::crashed;
  std::array<uint64_t, kNumFigures> figures{};
};

struct RecompiledFile {
  std::string file;
  Recompilation result;
};

/// Times us and `spirv-opt -O` on all the entry points of a module. It is rejected if either refuses it.
Recompilation measure_recompilation(const Job& job);

/// As tab-separated values.
std::string format_recompilations(std::span<const RecompiledFile> files);

/// For each set and for all: geometric means of the times, and how the sizes compare.
std::string format_spirv_opt_ratios(std::span<const RecompiledFile> files);

}  // namespace spinir::bench
