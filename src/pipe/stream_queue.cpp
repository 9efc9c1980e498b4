#include "pipe/stream_queue.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <thread>

#include "nir/eval/lanes.h"
#include "pipe/attempt.h"

namespace spinir::pipe {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Lock = std::unique_lock<std::mutex>;

/// Waking a thread costs as much as a launch, so while the queue is in use its own thread looks in at this interval.
constexpr auto kTick = 200us;
constexpr unsigned kTicksBeforeSleep = 250;
/// Bounds the batches that pile up behind a device that never falls idle.
constexpr uint64_t kMostUnmarked = 64;

/// Calls `done` and signals. Returns the error, unless the batch took it.
std::optional<Error> conclude(const Batch& batch, const std::optional<Error>& error) {
  if (batch.done) batch.done(error ? &*error : nullptr);
  for (const TimePoint& point : batch.signals) point.timeline->signal(point.value);
  return batch.done ? std::nullopt : error;
}

/// One thread at a time is the driver. Only it completes batches, which keeps them in order with no lock held.
class Scheduler final : public Progress, public std::enable_shared_from_this<Scheduler> {
 public:
  explicit Scheduler(std::unique_ptr<Stream> stream) : stream_(std::move(stream)) {}

  void submit(Batch batch) {
    Lock lock = lock_ahead_of_driver();
    // What an earlier batch of this queue signals is met by their order.
    std::erase_if(batch.waits, [&](const TimePoint& at) { return at.timeline->maker_of(at.value).get() == this; });
    for (const TimePoint& point : batch.signals) point.timeline->promise(point.value, weak_from_this());
    pending_.push_back(std::move(batch));
    ++submitted_;
    start_quick_batches();
    if (std::exchange(is_asleep_, false)) wake_.notify_one();
  }

  std::optional<Error> finish() {
    Lock lock = lock_ahead_of_driver();
    wait_until(lock, [this, goal = submitted_] { return completed_ >= goal; });
    return std::exchange(error_, std::nullopt);
  }

  void drive(const Timeline& timeline, uint64_t value, Deadline deadline) override {
    Lock lock = lock_ahead_of_driver();
    const auto is_over = [&] { return timeline.value() >= value; };
    if (!deadline && drive_until(lock, is_over, true)) return;
    // A slow batch could take this thread past its deadline. Even a wait without time has a look.
    bool has_looked = false;
    const auto is_late = [&] { return is_over() || (std::exchange(has_looked, true) && Clock::now() >= *deadline); };
    if (deadline && drive_until(lock, is_late, false)) return;
    is_summoned_ = true;
    is_asleep_ = false;
    wake_.notify_one();
  }

  /// The life of the queue's own thread.
  void serve() {
    Lock lock(mutex_);
    for (uint64_t seen = 0, quiet = 0; !is_closing_; seen = submitted_) {
      wake_.wait_for(lock, kTick, [this] { return is_closing_ || (is_summoned_ && !has_driver_); });
      quiet = seen == completed_ ? quiet + 1 : 0;
      is_asleep_ = quiet > kTicksBeforeSleep && completed_ == submitted_;
      wake_.wait(lock, [this] { return is_closing_ || !is_asleep_; });
      if (!has_driver_) look_in(lock);
    }
  }

  /// Completes all batches. A timeline may keep the scheduler for a moment longer, but not the stream.
  void close() {
    Lock lock = lock_ahead_of_driver();
    wait_until(lock, [this] { return completed_ == submitted_; });
    is_closing_ = true;
    stream_.reset();
    wake_.notify_one();
  }

 private:
  struct Flight {
    Batch batch;
    std::optional<Error> error;
    bool is_marked = false;
  };

  /// A mutex is not fair, so a driver that spins would keep it.
  Lock lock_ahead_of_driver() {
    ++arrivals_;
    Lock lock(mutex_, std::defer_lock);
    for (unsigned tries = 0; !lock.try_lock(); ++tries) {
      if (tries < 1000) continue;
      lock.lock();
      break;
    }
    --arrivals_;
    return lock;
  }

  /// The first wait of the next batch that is not met.
  const TimePoint* blocker() const {
    if (pending_.empty()) return nullptr;
    const auto& waits = pending_.front().waits;
    const auto found = std::ranges::find_if(waits, [](const TimePoint& at) { return at.timeline->value() < at.value; });
    return found != waits.end() ? &*found : nullptr;
  }

  void wait_for_blocker(Lock& lock) const {
    const TimePoint* found = flights_.empty() && !is_running_ ? blocker() : nullptr;
    if (!found) return;
    const TimePoint point = *found;
    lock.unlock();
    point.timeline->wait(point.value);
    lock.lock();
  }

  bool is_quick(const Batch& batch) const {
    return std::ranges::all_of(batch.commands, [&](const Command& command) { return stream_->is_quick(command); });
  }

  // A mark costs time, so a batch gets one only when another follows, and someone may want to know between the two.
  void mark_last_flight() {
    if (flights_.empty()) return;
    Flight& last = flights_.back();
    if (!last.batch.done && last.batch.signals.empty() && ++unmarked_ < kMostUnmarked) return;
    stream_->mark();
    last.is_marked = true;
    unmarked_ = 0;
  }

  void start_quick_batches() {
    while (!is_running_ && !pending_.empty() && !blocker() && is_quick(pending_.front())) {
      mark_last_flight();
      Flight& flight = flights_.emplace_back(Flight{std::move(pending_.front()), std::nullopt});
      pending_.pop_front();
      flight.error = attempt([&] { stream_->start(flight.batch.commands); });
    }
  }

  /// The flights of `landed_` release their resources with no lock held, too.
  void conclude_landed(Lock& lock) {
    const size_t count = landed_.size();
    std::optional<Error> first;
    lock.unlock();
    for (const Flight& flight : landed_) {
      std::optional<Error> error = conclude(flight.batch, flight.error);
      if (!first) first = std::move(error);
    }
    landed_.clear();
    lock.lock();
    if (!error_) error_ = std::move(first);
    completed_ += count;
    changed_.notify_all();
  }

  bool land_flights(Lock& lock) {
    bool is_done = true;
    const std::optional<Error> fault = attempt([&] { is_done = stream_->poll(); });
    if (!is_done) return false;
    while (!flights_.empty() && (landed_.empty() || !landed_.back().is_marked)) {
      Flight& flight = landed_.emplace_back(std::move(flights_.front()));
      flights_.pop_front();
      if (fault) flight.error = fault;
    }
    conclude_landed(lock);
    return true;
  }

  void run_slow_batch(Lock& lock) {
    Flight& flight = landed_.emplace_back(Flight{std::move(pending_.front()), std::nullopt});
    pending_.pop_front();
    is_running_ = true;
    lock.unlock();
    flight.error = attempt([&] {
      const nir::DefaultFloatEnvironment environment;  // The thread may be the application's.
      run_expanded(flight.batch.commands, [&](auto parts) { stream_->run(parts); });
    });
    lock.lock();
    is_running_ = false;
    conclude_landed(lock);
  }

  /// Says whether a batch was completed.
  bool step(Lock& lock, bool may_be_slow) {
    start_quick_batches();
    if (!flights_.empty()) return land_flights(lock);
    if (pending_.empty() || !may_be_slow || blocker()) return false;
    run_slow_batch(lock);
    return true;
  }

  void pause(Lock& lock, Clock::duration waited) const {
    lock.unlock();
    if (waited > 100ms) std::this_thread::sleep_for(kTick);
    if (waited > 1ms) std::this_thread::yield();
    while (arrivals_ != 0) std::this_thread::yield();
    lock.lock();
  }

  /// Returns false if it can do no more, since the next batch is slow or has to wait.
  template <class Over>
  bool drive_until(Lock& lock, const Over& is_over, bool may_be_slow) {
    while (!is_over()) {
      if (has_driver_) {
        changed_.wait_for(lock, kTick);
        continue;
      }
      has_driver_ = true;
      const bool has_helped = spin(lock, is_over, may_be_slow);
      has_driver_ = false;
      changed_.notify_all();
      return has_helped;
    }
    return true;
  }

  template <class Over>
  bool spin(Lock& lock, const Over& is_over, bool may_be_slow) {
    const Clock::time_point start = Clock::now();
    do {
      if (step(lock, may_be_slow)) continue;
      if (flights_.empty()) return is_over();
      pause(lock, Clock::now() - start);
    } while (!is_over());
    return true;
  }

  template <class Over>
  void wait_until(Lock& lock, const Over& is_over) {
    while (!drive_until(lock, is_over, true)) wait_for_blocker(lock);
  }

  /// Does what needs no waiting, or all that is submitted if a thread that waits has given up.
  void look_in(Lock& lock) {
    const uint64_t goal = std::exchange(is_summoned_, false) ? submitted_ : 0;
    drive_until(lock, [&] { return completed_ >= goal; }, true);
    has_driver_ = true;
    while (step(lock, true)) {
    }
    has_driver_ = false;
    changed_.notify_all();
    const bool is_blocked = flights_.empty() && blocker();
    wait_for_blocker(lock);
    is_summoned_ |= is_blocked;
  }

  std::unique_ptr<Stream> stream_;
  std::mutex mutex_;
  std::atomic<unsigned> arrivals_ = 0;
  std::condition_variable changed_;
  std::condition_variable wake_;
  std::deque<Batch> pending_;
  std::deque<Flight> flights_;
  std::vector<Flight> landed_;  // The driver's alone.
  uint64_t submitted_ = 0;
  uint64_t completed_ = 0;
  uint64_t unmarked_ = 0;
  std::optional<Error> error_;
  bool has_driver_ = false;
  bool is_running_ = false;  // The driver has the stream for a slow batch.
  bool is_summoned_ = false;
  bool is_asleep_ = false;
  bool is_closing_ = false;
};

class StreamQueue final : public Queue {
 public:
  explicit StreamQueue(std::unique_ptr<Stream> stream) : scheduler_(std::make_shared<Scheduler>(std::move(stream))) {}

  ~StreamQueue() override {
    scheduler_->close();
    thread_.join();
  }

  void submit(Batch batch) override { scheduler_->submit(std::move(batch)); }
  void finish() override {
    if (std::optional<Error> error = scheduler_->finish()) throw std::move(*error);
  }

 private:
  std::shared_ptr<Scheduler> scheduler_;
  std::thread thread_{[this] { scheduler_->serve(); }};
};

/// Nothing is ever in flight but a batch without commands.
class BlockingStream final : public Stream {
 public:
  explicit BlockingStream(Runner run) : run_(std::move(run)) {}

  bool is_quick(const Command& /*command*/) const override { return false; }
  void start(std::span<const Command> /*none*/) override {}
  void mark() override {}
  bool poll() override { return true; }
  void run(std::span<const Command> commands) override { run_(commands); }

 private:
  Runner run_;
};

}  // namespace

std::unique_ptr<Queue> make_stream_queue(std::unique_ptr<Stream> stream) {
  return std::make_unique<StreamQueue>(std::move(stream));
}

std::unique_ptr<Queue> make_blocking_queue(Runner run) {
  return make_stream_queue(std::make_unique<BlockingStream>(std::move(run)));
}

}  // namespace spinir::pipe
