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

inline std::string_view name_of(Status status) {
  return std::array{"crashed", "rejected", "ok"}[static_cast<size_t>(status)];
}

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

/// Holds this process and its children to the processor that it is on. Processors differ in speed, and children that
/// take turns tend to get the same one each time, which would favour one of two contenders.
void keep_to_one_processor();

/// Runs `fill` in a child process and brings back what it leaves in `bytes`. Returns false if the child dies.
bool run_isolated(const std::function<void()>& fill, std::span<std::byte> bytes);

/// Runs `measure` so that a crash or a hang costs one row.
template <class Measure>
auto isolated(const Measure& measure) {
  decltype(measure()) result;
  const bool finished = run_isolated([&] { result = measure(); }, std::as_writable_bytes(std::span(&result, 1)));
  return finished ? result : decltype(result){};
}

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
