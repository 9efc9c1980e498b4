#include "pipe/queue.h"

#include <algorithm>

namespace spinir::pipe {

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

}  // namespace spinir::pipe
