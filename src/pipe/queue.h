#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <span>

#include "pipe/commands.h"
#include "spinir/util/error.h"

namespace spinir::pipe {

/// A counter that only grows. It lives on the host, so it orders the queues of any devices. Thread-safe.
class Timeline {
 public:
  explicit Timeline(uint64_t initial = 0) : value_(initial) {}

  uint64_t value() const;
  void signal(uint64_t value);
  /// Returns whether the counter reached `value` in time.
  bool wait(uint64_t value, std::optional<std::chrono::nanoseconds> timeout = std::nullopt) const;

 private:
  mutable std::mutex mutex_;
  mutable std::condition_variable changed_;
  uint64_t value_;
};

struct TimePoint {
  std::shared_ptr<Timeline> timeline;
  uint64_t value = 0;
};

/// Each command sees all that those before it wrote. The first that fails ends the batch, which still signals.
struct Batch {
  std::vector<TimePoint> waits{};
  std::vector<Command> commands{};
  /// Called on any thread ahead of the signals, with null on success. Without it, Queue::finish() gets the error.
  std::function<void(const Error*)> done{};
  std::vector<TimePoint> signals{};
};

/// Runs batches in order. Thread-safe. Destroying one waits for its batches.
class Queue {
 public:
  virtual ~Queue() = default;

  /// Does not block, even if what the batch waits for has not been submitted yet.
  virtual void submit(Batch batch) = 0;
  /// Waits for all that was submitted, and throws the first error that no `done` took.
  virtual void finish() = 0;
};

/// A queue with a thread of its own. A device supplies `run`, which returns when the commands are done, or throws.
std::unique_ptr<Queue> make_threaded_queue(std::function<void(std::span<const Command>)> run);

}  // namespace spinir::pipe
