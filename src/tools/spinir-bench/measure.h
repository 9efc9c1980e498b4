#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "spinir/nir/enums.h"

namespace spinir::bench {

enum class Status : uint8_t { crashed, rejected, ok };

/// The figures of one entry point, in the order of a table's columns.
enum Column : uint8_t { kTranslateNs, kOptimizeNs, kPeakBytes, kOperations, kNumColumns };

struct Result {
  Status status = Status::crashed;
  std::array<std::optional<uint64_t>, kNumColumns> figures{};
};

/// What a compiler is given.
struct Job {
  std::span<const uint32_t> words{};
  nir::Stage stage{};
  const char* entry = nullptr;
  const char* label = nullptr;  ///< Starts each message.
};

/// Runs `measure` in a child process, so that a crash or a hang costs one row.
Result isolated(const std::function<Result()>& measure);

/// The time of the fastest of at least three runs, repeated for about 4 ms.
template <class Run>
uint64_t fastest_ns(Run run) {
  using Clock = std::chrono::steady_clock;
  auto best = Clock::duration::max();
  const auto until = Clock::now() + std::chrono::milliseconds(4);
  for (int runs = 0; runs < 3 || Clock::now() < until; ++runs) {
    const auto start = Clock::now();
    run();
    best = std::min(best, Clock::now() - start);
  }
  return std::chrono::nanoseconds(best).count();
}

/// The high-water mark of the heap during `run`, above where it started. Empty if a sanitizer owns the heap.
std::optional<uint64_t> peak_bytes(const std::function<void()>& run);

/// The scalar operations in printed NIR: an `if` counts once and an instruction once for each component of its result,
/// except those that only name, move or address a value.
uint64_t count_operations(std::string_view text);

}  // namespace spinir::bench
