#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <span>

#include "pipe/commands.h"
#include "spinir/util/error.h"

namespace spinir::pipe {

class Timeline;

/// Batches in flight, which a thread that waits for them can complete sooner than another could wake it.
class Progress {
 public:
  using Deadline = std::optional<std::chrono::steady_clock::time_point>;

  virtual ~Progress() = default;
  /// Returns once the timeline has the value, or the deadline has passed, or the rest is left to another thread.
  virtual void drive(const Timeline& timeline, uint64_t value, Deadline deadline) = 0;
};

/// A counter that only grows. It lives on the host, so it orders the queues of any devices. Thread-safe.
class Timeline {
 public:
  explicit Timeline(uint64_t initial = 0) : value_(initial) {}

  uint64_t value() const;
  void signal(uint64_t value);
  /// Returns whether the counter reached `value` in time. Like Queue::finish(), it may call a batch's `done`.
  bool wait(uint64_t value, std::optional<std::chrono::nanoseconds> timeout = std::nullopt) const;

  /// For queues: says who has been given a batch that signals `value`, and asks who that was. Null if none is known.
  void promise(uint64_t value, std::weak_ptr<Progress> maker);
  std::shared_ptr<Progress> maker_of(uint64_t value) const;

 private:
  mutable std::mutex mutex_;
  mutable std::condition_variable changed_;
  uint64_t value_;
  uint64_t promised_ = 0;
  std::weak_ptr<Progress> maker_;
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
  /// The next batch may be running by then.
  std::function<void(const Error*)> done{};
  std::vector<TimePoint> signals{};
};

/// Runs batches in order. Thread-safe. Destroying one waits for its batches.
class Queue {
 public:
  virtual ~Queue() = default;

  /// Does not call `done`, and does not wait for the batch's `waits`, which need not have been submitted yet.
  virtual void submit(Batch batch) = 0;
  /// Waits for all that was submitted, and throws the first error that no `done` took.
  virtual void finish() = 0;
};

}  // namespace spinir::pipe
