#pragma once

#include "pipe/cuda/context.h"

namespace spinir::pipe::cuda {

/// The events of one stream, which are used again and again.
class EventPool {
 public:
  EventPool(const Context& context, StreamObject* stream, unsigned flags)
      : context_(context), stream_(stream), flags_(flags) {}

  /// An event that happens when all that the stream has so far is done.
  EventObject* record();
  void release(EventObject* event) { idle_.push_back(event); }

 private:
  const Context& context_;
  StreamObject* stream_;
  unsigned flags_;
  std::vector<Owned<EventObject>> all_;
  std::vector<EventObject*> idle_;
};

/// Tells the times of a stream's events on the host's clock. CUDA gives only the time between two events, so each is
/// reckoned from the one before, and kept between the moments at which the host recorded it and saw it done.
class EventClock {
 public:
  struct Stamp {
    EventObject* event;
    uint64_t time;
  };

  /// The stream is idle.
  EventClock(const Context& context, StreamObject* stream);

  Stamp record();
  /// For each stamp in turn, once its event has happened.
  uint64_t read(const Stamp& stamp);

 private:
  const Api& api_;
  EventPool events_;
  Stamp last_;
};

}  // namespace spinir::pipe::cuda
