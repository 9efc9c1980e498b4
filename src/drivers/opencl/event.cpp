#include "drivers/opencl/event.h"

#include <algorithm>

#include "drivers/opencl/entry.h"
#include "drivers/opencl/queue.h"

namespace spinir::opencl {
namespace {

Ref<Event> create_user_event(Context& context) { return Event::create(context); }

void set_user_event_status(Event& event, cl_int status) {
  check(!event.queue, CL_INVALID_EVENT);
  check(status <= CL_COMPLETE);
  check(event.advance(status), CL_INVALID_OPERATION);
}

void wait_for_events(cl_uint count, const cl_event* handles) {
  const std::span<const cl_event> list = required_list(count, handles);
  for (cl_event handle : list) check(Event::from(handle).context == Event::from(list[0]).context, CL_INVALID_CONTEXT);
  // The last is likely to end last, and then the others cost nothing.
  bool succeeded = true;
  for (auto handle = list.rbegin(); handle != list.rend(); ++handle) succeeded &= Event::from(*handle).wait();
  check(succeeded, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
}

void set_event_callback(Event& event, cl_int status, void (*callback)(cl_event, cl_int, void*), void* user_data) {
  check(callback && status >= CL_COMPLETE && status <= CL_SUBMITTED);
  event.when(status, [=, handle = event.handle()](cl_int reached) { callback(handle, reached, user_data); });
}

void get_event_info(Event& event, cl_event_info name, const Query& query) {
  query.answer(name, {{CL_EVENT_COMMAND_EXECUTION_STATUS, event.status()},
                      {CL_EVENT_COMMAND_QUEUE, event.queue.handle()},
                      {CL_EVENT_CONTEXT, event.context.handle()},
                      {CL_EVENT_COMMAND_TYPE, event.type},
                      {CL_EVENT_REFERENCE_COUNT, event.references()}});
}

void get_profiling_info(Event& event, cl_profiling_info name, const Query& query) {
  check(event.times && event.status() == CL_COMPLETE, CL_PROFILING_INFO_NOT_AVAILABLE);
  const Event::Times& times = *event.times;
  // A GPU's clock is tied to the host's only roughly. The duration is what must stay exact.
  const uint64_t start = std::max(times.started, times.submitted);
  const uint64_t end = start + (std::max(times.ended, times.started) - times.started);
  query.answer(name, {{CL_PROFILING_COMMAND_QUEUED, times.queued},
                      {CL_PROFILING_COMMAND_SUBMIT, times.submitted},
                      {CL_PROFILING_COMMAND_START, start},
                      {CL_PROFILING_COMMAND_END, end},
                      {CL_PROFILING_COMMAND_COMPLETE, end}});
}

}  // namespace

Event::Event(Context& owner) : context(&owner), type(CL_COMMAND_USER), status_(CL_SUBMITTED) {}

Event::Event(Queue& owner, cl_command_type command)
    : context(owner.context),
      queue(&owner),
      type(command),
      times(owner.profiles() ? std::make_shared<Times>(Times{.queued = owner.now()}) : nullptr),
      status_(CL_QUEUED) {}

Event::~Event() = default;

bool Event::advance(cl_int status) {
  // A callback, or a thread that sees the new status, may release the event.
  const Ref<Event> self = this;
  std::vector<Callback> due;
  {
    const std::lock_guard lock(mutex_);
    if (is_over()) return false;
    for (Callback& callback : std::exchange(callbacks_, {}))
      (callback.status >= status ? due : callbacks_).push_back(std::move(callback));
    status_ = status;
  }
  if (status <= CL_COMPLETE) ended_.notify_all();
  for (const cl_int stage : {CL_SUBMITTED, CL_RUNNING, CL_COMPLETE}) {
    for (const Callback& callback : due) {
      if (callback.status == stage) callback.run(status);
    }
  }
  return true;
}

void Event::when(cl_int status, std::function<void(cl_int)> callback) {
  Callback entry{status, std::move(callback)};
  std::unique_lock lock(mutex_);
  if (status_ > status) return callbacks_.push_back(std::move(entry));
  lock.unlock();
  entry.run(status_);
}

bool Event::wait() {
  if (queue && !is_over()) queue->hasten(*this);
  std::unique_lock lock(mutex_);
  ended_.wait(lock, [this] { return is_over(); });
  return status_ == CL_COMPLETE;
}

void serve_events(cl_icd_dispatch& table) {
  serve<create_user_event>(table.clCreateUserEvent);
  serve<set_user_event_status>(table.clSetUserEventStatus);
  serve<retain<Event>>(table.clRetainEvent);
  serve<release<Event>>(table.clReleaseEvent);
  serve<wait_for_events>(table.clWaitForEvents);
  serve<set_event_callback>(table.clSetEventCallback);
  serve<get_event_info>(table.clGetEventInfo);
  serve<get_profiling_info>(table.clGetEventProfilingInfo);
}

}  // namespace spinir::opencl
