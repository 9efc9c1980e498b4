#include "pipe/cuda/events.h"

#include <algorithm>
#include <cmath>

#include "pipe/clock.h"

namespace spinir::pipe::cuda {

EventObject* EventPool::record() {
  if (idle_.empty()) idle_.push_back(all_.emplace_back(context_.create_event(flags_)).get());
  EventObject* event = idle_.back();
  context_.api.check(context_.api.cuEventRecord(event, stream_), "record an event");
  idle_.pop_back();
  return event;
}

EventClock::EventClock(const Context& context, StreamObject* stream) : api_(context.api), events_(context, stream, 0) {
  // The first event of a stream is late, and the closer these two moments, the truer the clock.
  const Context::Scope scope(context);
  for (int round = 0; round < 2; ++round) {
    last_ = record();
    api_.check(api_.cuEventSynchronize(last_.event), "start its clock");
  }
}

EventClock::Stamp EventClock::record() {
  const uint64_t before = host_time();
  return {events_.record(), before};
}

uint64_t EventClock::read(const Stamp& stamp) {
  float milliseconds = 0;
  api_.check(api_.cuEventElapsedTime(&milliseconds, last_.event, stamp.event), "time its commands");
  const uint64_t reckoned = last_.time + std::llround(std::max(milliseconds, 0.0F) * 1e6);
  events_.release(last_.event);
  last_ = {stamp.event, std::clamp(reckoned, stamp.time, host_time())};
  return last_.time;
}

}  // namespace spinir::pipe::cuda
