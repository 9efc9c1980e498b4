#include "drivers/opencl/queue.h"

#include <algorithm>

namespace spinir::opencl {
namespace {

/// The calls from pipe's queues that this thread is in, from the innermost.
struct Callback {
  explicit Callback(const pipe::Queue& queue) : from(&queue), outer(std::exchange(innermost, this)) {}
  Callback(const Callback&) = delete;
  ~Callback() { innermost = outer; }

  static inline thread_local const Callback* innermost = nullptr;
  const pipe::Queue* from;
  const Callback* outer;
};

void add_timestamps(std::vector<pipe::Command>& commands, const std::shared_ptr<Event::Times>& times) {
  commands.insert(commands.begin(), pipe::Timestamp{{times, &times->started}});
  commands.emplace_back(pipe::Timestamp{{times, &times->ended}});
}

}  // namespace

Queue::Queue(Context& owner, Device& target, cl_command_queue_properties mode, std::vector<cl_queue_properties> given)
    : context(&owner),
      device(target),
      flags(mode),
      properties(std::move(given)),
      pipe_device_(target.pipe()),
      pipe_(target.take_queue()) {}

Queue::~Queue() { device.return_queue(std::move(pipe_)); }

// The device keeps its own order. One that checks waits for the outcome, so that a fault stops what depends on it.
bool Queue::allows(const Event& event) const {
  return event.is_over() || (event.queue.get() == this && event.status() == CL_SUBMITTED && !device.info.checks);
}

uint64_t Queue::enqueue(Work work) {
  for (const Ref<Event>& event : work.waits) {
    if (allows(*event)) continue;
    event->when(CL_COMPLETE, [self = Ref(this)](cl_int /*status*/) {
      std::unique_lock lock(self->mutex_);
      self->submit_ready(lock);
    });
  }
  std::unique_lock lock(mutex_);
  const uint64_t serial = next_serial_++;
  if (held_.empty() && work.waits.empty() && submitting_ == kNone)
    submit_unlocked(lock, serial, work);
  else
    held_.push_back({serial, std::move(work)});
  submit_ready(lock);
  return serial + 1;
}

std::deque<Queue::Held>::iterator Queue::find_ready() {
  for (auto held = held_.begin(); held != held_.end(); ++held) {
    const Work& work = held->work;
    if ((held == held_.begin() || !work.follows_all) &&
        std::ranges::all_of(work.waits, [this](const Ref<Event>& event) { return allows(*event); }))
      return held;
    if (is_in_order() || work.precedes_all) break;
  }
  return held_.end();
}

// Submitting can run callbacks, which may enqueue, so it happens without the lock. One thread does it at a time, and
// takes over whatever others make ready meanwhile.
void Queue::submit_unlocked(std::unique_lock<std::mutex>& lock, uint64_t serial, Work& work) {
  submitting_ = serial;
  lock.unlock();
  submit(work);
  lock.lock();
  submitting_ = kNone;
  submitted_.notify_all();
}

void Queue::submit_ready(std::unique_lock<std::mutex>& lock) {
  if (submitting_ != kNone) return;
  for (auto ready = find_ready(); ready != held_.end(); ready = find_ready()) {
    Held held = std::move(*ready);
    held_.erase(ready);
    submit_unlocked(lock, held.serial, held.work);
  }
}

/// Returns the status that the work ends with, unless the device finds fault.
cl_int Queue::prepare(Work& work) {
  const std::vector<Ref<Event>> waits = std::exchange(work.waits, {});
  if (std::ranges::any_of(waits, [](const Ref<Event>& event) { return event->status() < 0; }))
    return CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
  try {
    for (const Work::Use& use : work.uses) use.memory->acquire(device, use.writes);
  } catch (const Error& error) {
    context->report(error);
    return CL_MEM_OBJECT_ALLOCATION_FAILURE;
  } catch (const std::bad_alloc&) {
    return CL_OUT_OF_HOST_MEMORY;
  }
  if (work.event && work.event->times) {
    work.event->times->submitted = now();
    add_timestamps(work.commands, work.event->times);
  }
  return CL_COMPLETE;
}

void Queue::submit(Work& work) {
  const cl_int status = prepare(work);
  pipe::Batch batch;
  if (status == CL_COMPLETE) batch.commands = std::move(work.commands);
  if (work.event) {
    batch.signals.push_back({timeline_, work.event->point = ++last_point_});
    // Work that will not run must not look as if it were on its way to those who wait for it.
    if (status == CL_COMPLETE) work.event->advance(CL_SUBMITTED);
  }
  // Without a call to make, a GPU need not watch for the end of the batch.
  if (work.event || !work.uses.empty() || status != CL_COMPLETE || device.info.checks) {
    batch.done = [self = Ref(this), work = std::move(work), status](const Error* error) mutable {
      const Callback callback(*self->pipe_);
      std::exchange(self, {})->conclude(work, status, error);
    };
  }
  pipe_->submit(std::move(batch));
}

void Queue::conclude(Work& work, cl_int status, const Error* error) {
  if (error) context->report(*error);
  work.uses.clear();
  if (work.event)
    std::exchange(work.event, {})->advance(error ? CL_OUT_OF_RESOURCES : status);
  else if (error || (status != CL_COMPLETE && status != CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST))
    has_failed_ = true;
}

bool Queue::is_calling_back() const {
  const Callback* callback = Callback::innermost;
  while (callback && callback->from != pipe_.get()) callback = callback->outer;
  return callback != nullptr;
}

void Queue::settle() {
  try {
    pipe_->finish();
  } catch (const Error& error) {
    context->report(error);
    has_failed_ = true;
  }
}

void Queue::finish(uint64_t count) {
  check(!is_calling_back(), CL_INVALID_OPERATION);
  {
    std::unique_lock lock(mutex_);
    submitted_.wait(lock, [this, end = std::min(count, next_serial_)] {
      return submitting_ >= end && (held_.empty() || held_.front().serial >= end);
    });
  }
  settle();
}

void Queue::hasten(const Event& event) {
  check(!is_calling_back(), CL_INVALID_OPERATION);
  timeline_->wait(event.point);
}

void Queue::check_failures() { check(!has_failed_ || !has_failed_.exchange(false), CL_OUT_OF_RESOURCES); }

}  // namespace spinir::opencl
