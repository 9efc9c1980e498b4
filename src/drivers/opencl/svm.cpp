// Coarse-grained shared virtual memory. It is coherent with the host, so a mapping only orders commands.

#include <algorithm>
#include <bit>
#include <cstring>

#include "drivers/opencl/entry.h"
#include "drivers/opencl/transfers.h"

namespace spinir::opencl {
namespace {

void* allocate(Context& context, cl_svm_mem_flags flags, size_t size, cl_uint alignment) {
  check(context.most(&pipe::DeviceInfo::shared_virtual_memory));
  check((flags & ~kKernelAccess) == 0 && std::popcount(flags) <= 1);
  check(size != 0 && size <= context.most(&pipe::DeviceInfo::max_buffer_size));
  check(std::popcount(alignment) <= 1 && alignment <= kBaseAlignment);
  return context.reporting(CL_OUT_OF_RESOURCES, [&] { return context.shared_heap.allocate(context.devices, size); });
}

void free_now(Context& context, void* pointer) { context.shared_heap.free(pointer); }

Request start(Queue& queue, cl_command_type type, const Sync& sync) {
  check(queue.device.info.shared_virtual_memory, CL_INVALID_OPERATION);
  return {queue, type, sync};
}

/// Memory that is not shared is the application's to get right.
void check_bounds(const Queue& queue, const void* pointer, size_t size) {
  const std::span<std::byte> rest = queue.context->shared_heap.rest_of(pointer);
  check(pointer && (rest.empty() || size <= rest.size()));
}

using FreeFunction = void (*)(cl_command_queue, cl_uint, void**, void*);

void enqueue_free(Queue& queue, cl_uint count, void** given, FreeFunction callback, void* user_data, const Sync& sync) {
  Request request = start(queue, CL_COMMAND_SVM_FREE, sync);
  const std::span<void*> list = optional_list(count, given);
  request.add(pipe::HostCall{[=, held = Ref(&queue), pointers = std::vector(list.begin(), list.end())]() mutable {
    if (callback) return callback(held.handle(), count, pointers.data(), user_data);
    for (const void* pointer : pointers) held->context->shared_heap.free(pointer);
  }});
  request.enqueue();
}

void enqueue_copy(Queue& queue, cl_bool blocking, void* dest, const void* source, size_t size, const Sync& sync) {
  Request request = start(queue, CL_COMMAND_SVM_MEMCPY, sync);
  check_bounds(queue, dest, size);
  check_bounds(queue, source, size);
  const auto [low, high] = std::minmax({reinterpret_cast<uintptr_t>(dest), reinterpret_cast<uintptr_t>(source)});
  check(high - low >= size, CL_MEM_COPY_OVERLAP);
  request.add(pipe::HostCall{[=] { std::memcpy(dest, source, size); }});
  request.enqueue(blocking);
}

void enqueue_fill(Queue& queue, void* dest, const void* pattern, size_t pattern_size, size_t size, const Sync& sync) {
  Request request = start(queue, CL_COMMAND_SVM_MEMFILL, sync);
  check_bounds(queue, dest, size);
  const pipe::Bytes bytes = checked_pattern(pattern, pattern_size, reinterpret_cast<uintptr_t>(dest), size);
  request.add(pipe::HostCall{[=] {
    for (size_t at = 0; at < size; at += bytes.size()) std::ranges::copy(bytes, static_cast<std::byte*>(dest) + at);
  }});
  request.enqueue();
}

void enqueue_map(Queue& queue, cl_bool blocking, cl_map_flags flags, void* pointer, size_t size, const Sync& sync) {
  Request request = start(queue, CL_COMMAND_SVM_MAP, sync);
  check_bounds(queue, pointer, size);
  check(size != 0);
  check_map_flags(flags);
  request.enqueue(blocking);
}

void enqueue_unmap(Queue& queue, void* pointer, const Sync& sync) {
  Request request = start(queue, CL_COMMAND_SVM_UNMAP, sync);
  check(pointer != nullptr);
  request.enqueue();
}

void enqueue_migrate(Queue& queue, cl_uint count, const void** pointers, const size_t* sizes,
                     cl_mem_migration_flags flags, const Sync& sync) {
  Request request = start(queue, CL_COMMAND_SVM_MIGRATE_MEM, sync);
  for (size_t i = 0; const void* pointer : required_list(count, pointers)) {
    const size_t rest = queue.context->shared_heap.rest_of(pointer).size();
    check(rest != 0 && (!sizes || sizes[i++] <= rest));
  }
  check_migration_flags(flags);
  request.enqueue();
}

}  // namespace

void* SharedHeap::allocate(std::span<Device* const> devices, size_t size) {
  // The device that is choosiest about memory allocates it, and the others borrow it.
  Device* owner = std::ranges::min(devices, {}, [](const Device* device) {
    return std::tuple(!device->info.shared_virtual_memory, device->info.host_memory,
                      device->type() == CL_DEVICE_TYPE_CPU);
  });
  const std::shared_ptr<pipe::Buffer> buffer = owner->pipe().create_buffer(size, pipe::Placement::shared);
  Allocation allocation{{buffer->mapped, size}, {{owner, buffer}}};
  for (Device* device : devices) {
    if (device == owner || !device->info.shared_virtual_memory || !device->info.host_memory) continue;
    const auto both = std::make_shared<std::array<std::shared_ptr<pipe::Buffer>, 2>>(
        std::array{buffer, device->pipe().wrap_host_memory(allocation.bytes)});
    allocation.buffers[device] = {both, both->back().get()};
  }
  const std::lock_guard lock(mutex_);
  allocations_[buffer->mapped] = std::move(allocation);
  return buffer->mapped;
}

void SharedHeap::free(const void* start) {
  const std::lock_guard lock(mutex_);
  allocations_.erase(start);
}

const SharedHeap::Allocation* SharedHeap::containing(const void* pointer) const {
  const auto after = allocations_.upper_bound(pointer);
  if (after == allocations_.begin()) return nullptr;
  const Allocation& allocation = std::prev(after)->second;
  return std::less<const void*>()(pointer, std::to_address(allocation.bytes.end())) ? &allocation : nullptr;
}

std::span<std::byte> SharedHeap::rest_of(const void* pointer) const {
  const std::lock_guard lock(mutex_);
  const Allocation* allocation = containing(pointer);
  if (!allocation) return {};
  return allocation->bytes.subspan(static_cast<const std::byte*>(pointer) - allocation->bytes.data());
}

pipe::BufferRange SharedHeap::find(const Device& device, std::span<const std::byte> bytes) const {
  const std::lock_guard lock(mutex_);
  const Allocation* allocation = containing(bytes.data());
  if (!allocation || !allocation->buffers.contains(&device)) return {};
  return {allocation->buffers.at(&device), static_cast<uint64_t>(bytes.data() - allocation->bytes.data()),
          bytes.size()};
}

void serve_svm(cl_icd_dispatch& table) {
  serve<allocate>(table.clSVMAlloc);
  serve<free_now>(table.clSVMFree);
  serve<enqueue_free>(table.clEnqueueSVMFree);
  serve<enqueue_copy>(table.clEnqueueSVMMemcpy);
  serve<enqueue_fill>(table.clEnqueueSVMMemFill);
  serve<enqueue_map>(table.clEnqueueSVMMap);
  serve<enqueue_unmap>(table.clEnqueueSVMUnmap);
  serve<enqueue_migrate>(table.clEnqueueSVMMigrateMem);
}

}  // namespace spinir::opencl
