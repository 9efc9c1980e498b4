#pragma once

#include <condition_variable>

#include "drivers/opencl/context.h"

namespace spinir::opencl {

class Queue;

/// A status only falls: CL_QUEUED, CL_SUBMITTED, and then CL_COMPLETE or an error. Thread-safe.
class Event : public Object<Event, cl_event, CL_INVALID_EVENT> {
 public:
  /// In the device's nanoseconds.
  struct Times {
    uint64_t queued = 0;
    uint64_t submitted = 0;
    uint64_t started = 0;
    uint64_t ended = 0;
  };

  /// A user event.
  explicit Event(Context& owner);
  Event(Queue& owner, cl_command_type command);
  ~Event();

  cl_int status() const { return status_; }
  bool is_over() const { return status_ <= CL_COMPLETE; }
  /// Runs the callbacks that are due. Returns false, and does nothing, if the event is over already.
  bool advance(cl_int status);
  /// Has `callback` run once the status is `status` or lower, perhaps at once. It gets that status, or the error.
  void when(cl_int status, std::function<void(cl_int)> callback);
  /// Returns whether the command succeeded.
  bool wait();

  const Ref<Context> context;
  const Ref<Queue> queue;  ///< Null for a user event.
  const cl_command_type type;
  const std::shared_ptr<Times> times;  ///< Null without profiling.
  std::atomic<uint64_t> point = 0;     ///< On the queue's timeline, once the work is submitted.

 private:
  struct Callback {
    void run(cl_int reached) const { function(reached < 0 ? reached : status); }

    cl_int status;
    std::function<void(cl_int)> function;
  };

  std::mutex mutex_;
  std::condition_variable ended_;
  std::atomic<cl_int> status_;
  std::vector<Callback> callbacks_;
};

}  // namespace spinir::opencl
