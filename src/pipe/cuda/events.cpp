#include "pipe/cuda/events.h"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "pipe/clock.h"
#include "pipe/cuda/memory.h"

namespace spinir::pipe::cuda {

Milestones::Milestones(const Context& context, StreamObject* stream)
    : context_(context), stream_(stream), counter_(allocate(context, sizeof last_, Placement::host)) {
  new (counter_->mapped) uint64_t(0);
}

uint64_t Milestones::at_end() {
  if (std::exchange(is_at_end_, true)) return last_;
  const Context::Scope scope(context_);
  const Result result = context_.api.cuStreamWriteValue64_v2(stream_, counter_->address, ++last_, 0);
  if (result != Result::success) fault_ = result;
  return last_;
}

Result Milestones::status(uint64_t milestone) {
  // A stream that has faulted stops counting, and only a query tells that from a long kernel.
  constexpr uint64_t kQueryInterval = 1'000'000;
  const std::atomic_ref count(*reinterpret_cast<uint64_t*>(counter_->mapped));
  if (count.load(std::memory_order_acquire) >= milestone) return Result::success;
  if (const uint64_t now = host_time(); now >= next_query_) {
    next_query_ = now + kQueryInterval;
    const Result result = context_.api.cuStreamQuery(stream_);
    if (result != Result::success && result != Result::not_ready) fault_ = result;
  }
  return fault_ != Result::success ? fault_ : Result::not_ready;
}

EventClock::EventClock(const Context& context, StreamObject* stream) : context_(context), stream_(stream) {
  // The first event of a stream is late, and the closer these two moments, the truer the clock.
  const Context::Scope scope(context);
  for (int round = 0; round < 2; ++round) {
    last_ = record();
    context.api.check(context.api.cuEventSynchronize(last_.event), "start its clock");
  }
}

EventClock::Stamp EventClock::record() {
  if (idle_.empty()) idle_.push_back(events_.emplace_back(context_.create_event(0)).get());
  const Stamp stamp{idle_.back(), host_time()};
  context_.api.check(context_.api.cuEventRecord(stamp.event, stream_), "record an event");
  idle_.pop_back();
  return stamp;
}

uint64_t EventClock::read(const Stamp& stamp) {
  float milliseconds = 0;
  context_.api.check(context_.api.cuEventElapsedTime(&milliseconds, last_.event, stamp.event), "time its commands");
  const uint64_t reckoned = last_.time + std::llround(std::max(milliseconds, 0.0F) * 1e6);
  idle_.push_back(last_.event);
  last_ = {stamp.event, std::clamp(reckoned, stamp.time, host_time())};
  return last_.time;
}

}  // namespace spinir::pipe::cuda
