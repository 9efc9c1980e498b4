#include "pipe/queue.h"

#include <algorithm>
#include <deque>
#include <thread>

#include "pipe/batches.h"
#include "pipe/compound.h"

namespace spinir::pipe {
namespace {

class ThreadedQueue final : public Queue {
 public:
  explicit ThreadedQueue(std::function<void(std::span<const Command>)> run) : run_(std::move(run)) {}

  ~ThreadedQueue() override {
    {
      const std::lock_guard lock(mutex_);
      closing_ = true;
    }
    changed_.notify_all();
    thread_.join();
  }

  void submit(Batch batch) override {
    {
      const std::lock_guard lock(mutex_);
      pending_.push_back(std::move(batch));
      ++submitted_;
    }
    changed_.notify_all();
  }

  void finish() override {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this, goal = submitted_] { return completed_ >= goal; });
    if (std::optional<Error> error = std::exchange(error_, std::nullopt)) throw std::move(*error);
  }

 private:
  /// Returns the error, unless the batch took it.
  std::optional<Error> complete(Batch batch) const {
    for (const TimePoint& point : batch.waits) point.timeline->wait(point.value);
    return conclude(batch, attempt([&] { run_expanded(batch.commands, run_); }));
  }

  void serve() {
    std::unique_lock lock(mutex_);
    while (true) {
      changed_.wait(lock, [this] { return closing_ || !pending_.empty(); });
      if (pending_.empty()) return;
      Batch batch = std::move(pending_.front());
      pending_.pop_front();
      lock.unlock();
      std::optional<Error> error = complete(std::move(batch));
      lock.lock();
      if (!error_) error_ = std::move(error);
      ++completed_;
      changed_.notify_all();
    }
  }

  std::function<void(std::span<const Command>)> run_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Batch> pending_;
  uint64_t submitted_ = 0;
  uint64_t completed_ = 0;
  std::optional<Error> error_;
  bool closing_ = false;
  std::thread thread_{[this] { serve(); }};
};

}  // namespace

uint64_t Timeline::value() const {
  const std::lock_guard lock(mutex_);
  return value_;
}

void Timeline::signal(uint64_t value) {
  const std::lock_guard lock(mutex_);
  value_ = std::max(value_, value);
  changed_.notify_all();
}

bool Timeline::wait(uint64_t value, std::optional<std::chrono::nanoseconds> timeout) const {
  // A longer wait could overflow the clock, and nobody can tell it from an endless one.
  constexpr std::chrono::hours kCentury(24 * 365 * 100);
  Progress::Deadline deadline;
  if (timeout && *timeout < kCentury) deadline = std::chrono::steady_clock::now() + *timeout;
  if (const std::shared_ptr<Progress> maker = maker_of(value)) maker->drive(*this, value, deadline);

  std::unique_lock lock(mutex_);
  const auto reached = [&] { return value_ >= value; };
  if (deadline) return changed_.wait_until(lock, *deadline, reached);
  changed_.wait(lock, reached);
  return true;
}

void Timeline::promise(uint64_t value, std::weak_ptr<Progress> maker) {
  const std::lock_guard lock(mutex_);
  if (value <= promised_) return;
  promised_ = value;
  maker_ = std::move(maker);
}

std::shared_ptr<Progress> Timeline::maker_of(uint64_t value) const {
  const std::lock_guard lock(mutex_);
  return value_ < value && value <= promised_ ? maker_.lock() : nullptr;
}

std::unique_ptr<Queue> make_threaded_queue(std::function<void(std::span<const Command>)> run) {
  return std::make_unique<ThreadedQueue>(std::move(run));
}

}  // namespace spinir::pipe
