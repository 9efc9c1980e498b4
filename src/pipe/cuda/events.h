#pragma once

#include "pipe/cuda/context.h"

namespace spinir::pipe::cuda {

/// How far a stream has come. The GPU counts in the host's memory, which tells sooner than an event or a query does.
class Milestones {
 public:
  Milestones(const Context& context, StreamObject* stream);

  /// More work is about to be added to the stream.
  void extend() { is_at_end_ = false; }
  /// One that is reached when all that the stream has so far is done.
  uint64_t at_end();
  /// Success, not_ready, or the stream's error.
  Result status(uint64_t milestone);

 private:
  const Context& context_;
  StreamObject* stream_;
  std::shared_ptr<Buffer> counter_;
  uint64_t last_ = 0;
  bool is_at_end_ = true;
  Result fault_ = Result::success;
  uint64_t next_query_ = 0;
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
  const Context& context_;
  StreamObject* stream_;
  std::vector<Owned<EventObject>> events_;
  std::vector<EventObject*> idle_;
  Stamp last_;
};

}  // namespace spinir::pipe::cuda
