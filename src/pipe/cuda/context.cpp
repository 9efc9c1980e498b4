#include "pipe/cuda/context.h"

#include <algorithm>

#include "pipe/checks.h"

namespace spinir::pipe::cuda {

uint32_t capability_of(const Api& api, Ordinal device) {
  return 10 * api.attribute(device, DeviceAttribute::compute_capability_major) +
         api.attribute(device, DeviceAttribute::compute_capability_minor);
}

// Destructors use it, so it cannot throw. Where it fails, the next call reports that.
Context::Scope::Scope(const Context& context)
    : api_(context.api), is_pushed_(api_.cuCtxPushCurrent_v2(context.handle_) == Result::success) {}

Context::Scope::~Scope() {
  ContextObject* popped = nullptr;
  if (is_pushed_) api_.cuCtxPopCurrent_v2(&popped);
}

Context::Context(const Api& functions, Ordinal device, DeviceInfo description)
    : api(functions),
      info(std::move(description)),
      capability(capability_of(api, device)),
      max_pitch(api.attribute(device, DeviceAttribute::max_pitch)),
      max_groups(api.extent(device, DeviceAttribute::max_grid_dim_x)),
      device_(device) {
  api.check(api.cuDevicePrimaryCtxRetain(&handle_, device), "be opened");
}

Context::~Context() { api.cuDevicePrimaryCtxRelease_v2(device_); }

CudaBuffer::CudaBuffer(const Context& context, uint64_t bytes, Placement placement) : context_(context) {
  if (bytes > context.info.max_buffer_size)
    fail(ErrorCode::limit, "a buffer of ", bytes, " bytes is past the device's ", context.info.max_buffer_size);
  const Api& api = context.api;
  const Context::Scope scope(context);
  const std::string action = concat("allocate ", bytes, " bytes");
  size = bytes;
  if (placement == Placement::device) {
    api.check(api.cuMemAlloc_v2(&address, std::max<uint64_t>(bytes, 1)), action);
    return;
  }
  void* memory = nullptr;
  api.check(api.cuMemHostAlloc(&memory, std::max<uint64_t>(bytes, 1), kHostAllocDeviceMap), action);
  mapped = static_cast<std::byte*>(memory);
  address = reinterpret_cast<uintptr_t>(memory);
}

CudaBuffer::~CudaBuffer() {
  const Context::Scope scope(context_);
  if (mapped)
    context_.api.cuMemFreeHost(mapped);
  else
    context_.api.cuMemFree_v2(address);
}

Address address_of(const BufferRange& range) {
  if (!range.buffer) return 0;
  check_range(range);
  return range.buffer->address + range.offset;
}

void refuse_images() { fail(ErrorCode::unsupported, "the CUDA device has no images or samplers"); }

}  // namespace spinir::pipe::cuda
