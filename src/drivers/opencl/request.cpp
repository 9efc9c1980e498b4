#include "drivers/opencl/request.h"

namespace spinir::opencl {

Request::Request(Queue& queue, cl_command_type type, const Sync& sync)
    : queue_(queue), type_(type), event_(sync.event) {
  for (cl_event handle : optional_list(sync.count, sync.waits, CL_INVALID_EVENT_WAIT_LIST)) {
    Event& event = Event::from(handle, CL_INVALID_EVENT_WAIT_LIST);
    check(event.context == queue.context, CL_INVALID_CONTEXT);
    if (event.status() != CL_COMPLETE) work.waits.emplace_back(&event);
  }
}

const Replica& Request::use(MemoryObject& memory, bool is_written) {
  check(memory.context == queue_.context, CL_INVALID_CONTEXT);
  if (memory.needs_tracking()) work.uses.push_back({&memory, is_written});
  return memory.on(queue_.device);
}

void Request::enqueue(cl_bool blocking) {
  const bool blocks = blocking != CL_FALSE;
  check(!blocks || !queue_.is_calling_back(), CL_INVALID_OPERATION);
  // Waiting for the whole queue is the cheaper way, where it means the same.
  const bool needs_event = event_ || (blocks && !(work.waits.empty() && queue_.is_in_order()));
  const Ref<Event> event = work.event = needs_event ? Event::create(queue_, type_) : nullptr;
  const std::vector<Ref<Event>> waits = blocks ? work.waits : std::vector<Ref<Event>>();
  const uint64_t count = queue_.enqueue(std::move(work));
  if (blocks) {
    if (!event)
      queue_.finish(count);
    else if (!event->wait())
      refuse(event->status());
    for (const Ref<Event>& wait : waits) check(wait->status() >= 0, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    queue_.check_failures();
  }
  if (event_) *event_ = event->retain();
}

}  // namespace spinir::opencl
