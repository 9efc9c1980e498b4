#pragma once

#include "tools/spinir-bench/measure.h"

namespace spinir::bench {

/// The times to strip one module of its non-semantic instructions.
struct Stripping {
  Status status = Status::crashed;
  uint64_t our_ns = 0;
  uint64_t their_ns = 0;
};

struct StrippedFile {
  std::string file;
  Stripping result;
};

/// Times us and `spirv-opt --strip-nonsemantic`. It is rejected if either refuses the module.
Stripping measure_stripping(const Job& job);

/// As tab-separated values.
std::string format_strippings(std::span<const StrippedFile> files);

/// The geometric means of the times, their ratio, and the lowest ratio of any file.
std::string format_stripping_ratios(std::span<const StrippedFile> files);

}  // namespace spinir::bench
