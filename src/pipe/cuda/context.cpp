#include "pipe/cuda/context.h"

namespace spinir::pipe::cuda {

uint32_t capability_of(const Api& api, Ordinal device) {
  return 10 * api.attribute(device, DeviceAttribute::compute_capability_major) +
         api.attribute(device, DeviceAttribute::compute_capability_minor);
}

std::shared_ptr<void> LockedMemory::add(Owned<void> start, uint64_t size) {
  const auto release = [this, unlock = start.get_deleter()](void* memory) {
    std::unique_lock lock(mutex_);
    ranges_.erase(address_of(memory));
    lock.unlock();
    unlock(memory);
  };
  std::shared_ptr<void> owner(start.release(), release);
  const std::lock_guard lock(mutex_);
  ranges_[address_of(owner.get())] = {size, owner};
  return owner;
}

const LockedMemory::Range* LockedMemory::around(Address start, uint64_t size) const {
  const auto after = ranges_.upper_bound(start);
  if (after == ranges_.begin()) return nullptr;
  const auto& [first, range] = *std::prev(after);
  return size <= range.size && start - first <= range.size - size ? &range : nullptr;
}

std::shared_ptr<void> LockedMemory::find(Address start, uint64_t size) {
  const std::lock_guard lock(mutex_);
  const Range* range = around(start, size);
  return range ? range->owner.lock() : nullptr;
}

bool LockedMemory::holds(Address start, uint64_t size) {
  const std::lock_guard lock(mutex_);
  return around(start, size) != nullptr;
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
      device_(device) {
  api.check(api.cuDevicePrimaryCtxRetain(&handle_, device), "be opened");
}

Context::~Context() { api.cuDevicePrimaryCtxRelease_v2(device_); }

Owned<StreamObject> Context::create_stream() const {
  const Scope scope(*this);
  StreamObject* created = nullptr;
  api.check(api.cuStreamCreate(&created, kStreamNonBlocking), "create a stream");
  return own(created, api.cuStreamDestroy_v2);
}

Owned<EventObject> Context::create_event(unsigned flags) const {
  const Scope scope(*this);
  EventObject* created = nullptr;
  api.check(api.cuEventCreate(&created, flags), "create an event");
  return own(created, api.cuEventDestroy_v2);
}

}  // namespace spinir::pipe::cuda
