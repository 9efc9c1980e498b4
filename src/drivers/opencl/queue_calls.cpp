// Making command queues, waiting for them, and the commands that only order others.

#include "drivers/opencl/entry.h"
#include "drivers/opencl/request.h"

namespace spinir::opencl {
namespace {

constexpr cl_command_queue_properties kHostFlags = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

Ref<Queue> open_queue(Context& context, Device& device, cl_command_queue_properties flags,
                      std::vector<cl_queue_properties> properties) {
  context.index_of(device);
  check((flags & ~(kHostFlags | CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT)) == 0);
  check((flags & ~kHostFlags) == 0, CL_INVALID_QUEUE_PROPERTIES);
  return context.reporting(CL_OUT_OF_RESOURCES,
                           [&] { return Queue::create(context, device, flags, std::move(properties)); });
}

Ref<Queue> create_queue(Context& context, Device& device, cl_command_queue_properties flags) {
  return open_queue(context, device, flags, {});
}

Ref<Queue> create_queue_with_properties(Context& context, Device& device, const cl_queue_properties* list) {
  std::vector<cl_queue_properties> properties = copy_properties(list, CL_INVALID_VALUE);
  cl_command_queue_properties flags = 0;
  bool has_size = false;
  for (size_t i = 0; i + 1 < properties.size(); i += 2) {
    check(properties[i] == CL_QUEUE_PROPERTIES || properties[i] == CL_QUEUE_SIZE);
    if (properties[i] == CL_QUEUE_PROPERTIES) flags = properties[i + 1];
    has_size |= properties[i] == CL_QUEUE_SIZE;
  }
  check(!has_size || (flags & CL_QUEUE_ON_DEVICE) != 0);
  return open_queue(context, device, flags, std::move(properties));
}

// The next command queue gets the same pipe::Queue, and should find it empty.
void release_queue(Queue& queue) {
  if (queue.references() == 1 && !queue.is_calling_back()) queue.settle();
  queue.release();
}

void get_queue_info(Queue& queue, cl_command_queue_info name, const Query& query) {
  check(name != CL_QUEUE_SIZE, CL_INVALID_COMMAND_QUEUE);
  query.answer(name, {{CL_QUEUE_CONTEXT, queue.context.handle()},
                      {CL_QUEUE_DEVICE, queue.device.handle()},
                      {CL_QUEUE_REFERENCE_COUNT, queue.references()},
                      {CL_QUEUE_PROPERTIES, queue.flags},
                      {CL_QUEUE_PROPERTIES_ARRAY, queue.properties},
                      {CL_QUEUE_DEVICE_DEFAULT, cl_command_queue{}}});
}

/// Work goes to the device as soon as it can.
void flush(Queue& /*queue*/) {}

void finish(Queue& queue) {
  queue.finish();
  queue.check_failures();
}

template <cl_command_type Type>
void enqueue_point(Queue& queue, const Sync& sync) {
  Request request(queue, Type, sync);
  request.work.follows_all = sync.count == 0;
  request.work.precedes_all = Type == CL_COMMAND_BARRIER;
  request.enqueue();
}

void enqueue_marker(Queue& queue, cl_event* event) {
  check(event != nullptr);
  enqueue_point<CL_COMMAND_MARKER>(queue, {0, nullptr, event});
}

void enqueue_barrier(Queue& queue) { enqueue_point<CL_COMMAND_BARRIER>(queue, {}); }

void enqueue_wait(Queue& queue, cl_uint count, const cl_event* events) {
  for (cl_event event : required_list(count, events)) Event::from(event);
  enqueue_point<CL_COMMAND_BARRIER>(queue, {count, events, nullptr});
}

}  // namespace

void serve_queues(cl_icd_dispatch& table) {
  serve<create_queue>(table.clCreateCommandQueue);
  serve<create_queue_with_properties>(table.clCreateCommandQueueWithProperties);
  serve<retain<Queue>>(table.clRetainCommandQueue);
  serve<release_queue>(table.clReleaseCommandQueue);
  serve<get_queue_info>(table.clGetCommandQueueInfo);
  serve<flush>(table.clFlush);
  serve<finish>(table.clFinish);
  serve<enqueue_point<CL_COMMAND_MARKER>>(table.clEnqueueMarkerWithWaitList);
  serve<enqueue_point<CL_COMMAND_BARRIER>>(table.clEnqueueBarrierWithWaitList);
  serve<enqueue_marker>(table.clEnqueueMarker);
  serve<enqueue_barrier>(table.clEnqueueBarrier);
  serve<enqueue_wait>(table.clEnqueueWaitForEvents);
}

}  // namespace spinir::opencl
