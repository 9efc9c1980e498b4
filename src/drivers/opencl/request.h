#pragma once

#include "drivers/opencl/queue.h"

namespace spinir::opencl {

/// The parameters that end every enqueue.
struct Sync {
  cl_uint count;
  const cl_event* waits;
  cl_event* event;
};

/// Gathers the work of one enqueue.
class Request {
 public:
  /// Checks the wait list.
  Request(Queue& queue, cl_command_type type, const Sync& sync);

  /// The object's bytes or texels on the queue's device, which will be up to date when the work runs.
  const Replica& reads(MemoryObject& memory) { return use(memory, false); }
  const Replica& writes(MemoryObject& memory) { return use(memory, true); }
  const Replica& use(MemoryObject& memory, bool is_written);

  template <class Command>
  void add(Command&& command) {
    work.commands.emplace_back(std::forward<Command>(command));
  }
  void enqueue(cl_bool blocking = CL_FALSE);

  Work work;

 private:
  Queue& queue_;
  cl_command_type type_;
  cl_event* event_;
};

}  // namespace spinir::opencl
