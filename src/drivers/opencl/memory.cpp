#include "drivers/opencl/memory.h"

#include <algorithm>
#include <bit>

namespace spinir::opencl {

void check_flags(cl_mem_flags flags) {
  check((flags & ~(kKernelAccess | kHostAccess | kHostPointer)) == 0);
  check(std::popcount(flags & kKernelAccess) <= 1 && std::popcount(flags & kHostAccess) <= 1);
  check((flags & CL_MEM_USE_HOST_PTR) == 0 || (flags & kHostPointer) == CL_MEM_USE_HOST_PTR);
}

void check_host_pointer(cl_mem_flags flags, const void* pointer) {
  check(((flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)) != 0) == (pointer != nullptr), CL_INVALID_HOST_PTR);
}

cl_mem_flags inherit_flags(cl_mem_flags flags, cl_mem_flags of_buffer) {
  check_flags(flags);
  check((flags & kHostPointer) == 0);
  const auto narrow = [&](cl_mem_flags group, cl_mem_flags widest, cl_mem_flags narrowest) {
    const cl_mem_flags own = flags & group;
    const cl_mem_flags outer = of_buffer & group;
    check(own == 0 || outer == 0 || own == outer || outer == widest || own == narrowest);
    return own != 0 ? own : outer;
  };
  return narrow(kKernelAccess, CL_MEM_READ_WRITE, 0) | narrow(kHostAccess, 0, CL_MEM_HOST_NO_ACCESS) |
         (of_buffer & kHostPointer);
}

std::vector<cl_mem_properties> memory_properties(const cl_mem_properties* list) {
  check(!list || *list == 0, CL_INVALID_PROPERTY);
  return copy_properties(list, CL_INVALID_PROPERTY);
}

Ref<MemoryObject> MemoryObject::Link::lock() {
  const std::lock_guard lock(mutex_);
  return target_ ? target_->share_if_alive() : nullptr;
}

void MemoryObject::Link::cut() {
  const std::lock_guard lock(mutex_);
  target_ = nullptr;
}

MemoryObject::MemoryObject(Context& owner, MemoryDescription description, MemoryObject* container)
    : MemoryDescription(std::move(description)),
      context(&owner),
      parent(container),
      storage(container ? container->storage
                        : std::make_shared<Storage>(owner, image ? image->packed_size() : size, host,
                                                    image ? std::optional(image->info) : std::nullopt)) {}

const ImageLayout& MemoryObject::checked_image() const {
  if (!image) refuse(CL_INVALID_MEM_OBJECT);
  return *image;
}

void MemoryObject::check_host_access(bool reads, bool writes) const {
  check(!reads || !has(CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS), CL_INVALID_OPERATION);
  check(!writes || !has(CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS), CL_INVALID_OPERATION);
}

Replica MemoryObject::make_replica(Device& device) const {
  Replica replica = storage->on(device);
  if (!parent) return replica;
  replica.range.offset += offset;
  replica.range.size = size;
  if (image) {
    pipe::ImageInfo info = image->info;
    info.memory = replica.range;
    replica.image = device.pipe().create_image(info);
  }
  return replica;
}

const Replica& MemoryObject::on(Device& device) {
  return replicas_[context->index_of(device)].get([&] {
    const cl_int error = image ? device_error(*image, flags, device) : CL_SUCCESS;
    check(error == CL_SUCCESS, error);
    return context->reporting(CL_MEM_OBJECT_ALLOCATION_FAILURE, [&] { return make_replica(device); });
  });
}

bool MemoryObject::needs_tracking() const {
  return host || context->devices.size() > 1 || !destructor_callbacks.empty() || (parent && parent->needs_tracking());
}

void MemoryObject::acquire(Device& device, bool writes) {
  storage->acquire(device, offset, image ? image->packed_size() : size, writes);
}

void MemoryObject::add_mapping(const Mapping& mapping) {
  const std::lock_guard lock(mutex_);
  mappings_.push_back(mapping);
}

MemoryObject::Mapping MemoryObject::take_mapping(const void* pointer) {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find(mappings_, pointer, &Mapping::pointer);
  check(found != mappings_.end());
  const Mapping mapping = *found;
  mappings_.erase(found);
  return mapping;
}

cl_uint MemoryObject::num_mappings() const {
  const std::lock_guard lock(mutex_);
  return mappings_.size();
}

}  // namespace spinir::opencl
