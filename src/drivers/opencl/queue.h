#pragma once

#include <deque>

#include "drivers/opencl/event.h"
#include "drivers/opencl/memory.h"

namespace spinir::opencl {

/// One command of the API.
struct Work {
  struct Use {
    Ref<MemoryObject> memory;
    bool writes;
  };

  std::vector<pipe::Command> commands;
  std::vector<Use> uses;  ///< Only those that MemoryObject::needs_tracking().
  std::vector<Ref<Event>> waits;
  Ref<Event> event;  ///< Null unless somebody needs it.
  // These two matter in an out-of-order queue.
  bool follows_all = false;
  bool precedes_all = false;
};

/// Holds work back until the events that it waits for allow it to run, and then gives it to one in-order pipe::Queue.
/// So what the device has can always finish, and work that is ready overtakes only in an out-of-order queue.
/// It has no thread: whoever enqueues work, or ends an event, submits what became ready. Thread-safe.
class Queue : public Object<Queue, cl_command_queue, CL_INVALID_COMMAND_QUEUE> {
 public:
  Queue(Context& owner, Device& target, cl_command_queue_properties mode, std::vector<cl_queue_properties> given);
  ~Queue();

  bool profiles() const { return (flags & CL_QUEUE_PROFILING_ENABLE) != 0; }
  bool is_in_order() const { return (flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0; }
  uint64_t now() const { return pipe_device_.now(); }

  /// Returns how much work has been enqueued, with this.
  uint64_t enqueue(Work work);
  /// Waits for the first `count` pieces of work, or for all that there are.
  void finish(uint64_t count = UINT64_MAX);
  /// Waits for what the device has already.
  void settle();
  /// Whether this thread is in a callback that the queue's work has caused. Waiting there would never end.
  bool is_calling_back() const;
  /// Waits for an event on the device itself, which is quickest, if the device has its work already.
  void hasten(const Event& event);
  /// Throws, once, if work has failed that had no event to say so.
  void check_failures();

  const Ref<Context> context;
  Device& device;
  const cl_command_queue_properties flags;
  const std::vector<cl_queue_properties> properties;

 private:
  struct Held {
    uint64_t serial;
    Work work;
  };
  static constexpr uint64_t kNone = UINT64_MAX;

  bool allows(const Event& event) const;
  std::deque<Held>::iterator find_ready();
  void submit_ready(std::unique_lock<std::mutex>& lock);
  void submit_unlocked(std::unique_lock<std::mutex>& lock, uint64_t serial, Work& work);
  void submit(Work& work);
  cl_int prepare(Work& work);
  void conclude(Work& work, cl_int status, const Error* error);

  pipe::Device& pipe_device_;
  std::unique_ptr<pipe::Queue> pipe_;
  const std::shared_ptr<pipe::Timeline> timeline_ = std::make_shared<pipe::Timeline>();
  uint64_t last_point_ = 0;  ///< For the thread that is submitting.
  std::atomic<bool> has_failed_ = false;

  std::mutex mutex_;
  std::condition_variable submitted_;
  std::deque<Held> held_;
  uint64_t next_serial_ = 0;
  uint64_t submitting_ = kNone;  ///< The work that one thread is submitting, without the lock.
};

}  // namespace spinir::opencl
