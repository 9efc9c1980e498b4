// Making buffers, and the calls that all memory objects share.

#include <algorithm>

#include "drivers/opencl/entry.h"
#include "drivers/opencl/memory.h"

namespace spinir::opencl {
namespace {

Ref<MemoryObject> create_buffer_with_properties(Context& context, const cl_mem_properties* properties,
                                                cl_mem_flags flags, size_t size, void* host) {
  MemoryDescription description{.flags = flags, .size = size, .properties = memory_properties(properties)};
  check_flags(flags);
  check(size != 0 && size <= context.most(&pipe::DeviceInfo::max_buffer_size), CL_INVALID_BUFFER_SIZE);
  check_host_pointer(flags, host);
  if ((flags & CL_MEM_USE_HOST_PTR) != 0) {
    description.host = static_cast<std::byte*>(host);
    const size_t shared = context.shared_heap.rest_of(host).size();
    check(shared == 0 || size <= shared, CL_INVALID_BUFFER_SIZE);
  }
  if (flags == 0) description.flags = CL_MEM_READ_WRITE;
  Ref<MemoryObject> buffer = MemoryObject::create(context, std::move(description));
  Device& home =
      **std::ranges::find_if(context.devices, [&](Device* one) { return size <= one->info.max_buffer_size; });
  if (host || context.devices.size() == 1) buffer->on(home);
  if (host) context.reporting(CL_OUT_OF_RESOURCES, [&] { buffer->storage->initialize(home, host_rows(host)); });
  return buffer;
}

Ref<MemoryObject> create_buffer(Context& context, cl_mem_flags flags, size_t size, void* host) {
  return create_buffer_with_properties(context, nullptr, flags, size, host);
}

Ref<MemoryObject> create_sub_buffer(MemoryObject& buffer, cl_mem_flags flags, cl_buffer_create_type type,
                                    const void* info) {
  check(!buffer.image && !buffer.parent, CL_INVALID_MEM_OBJECT);
  MemoryDescription description{.flags = inherit_flags(flags, buffer.flags)};
  check(type == CL_BUFFER_CREATE_TYPE_REGION && info);
  const auto& region = *static_cast<const cl_buffer_region*>(info);
  buffer.check_range(region.origin, region.size);
  check(region.size != 0, CL_INVALID_BUFFER_SIZE);
  check(region.origin % kBaseAlignment == 0, CL_MISALIGNED_SUB_BUFFER_OFFSET);
  description.size = region.size;
  description.offset = region.origin;
  description.host = buffer.host ? buffer.host + region.origin : nullptr;
  return MemoryObject::create(*buffer.context, std::move(description), &buffer);
}

void get_memory_info(MemoryObject& memory, cl_mem_info name, const Query& query) {
  query.answer(name,
               {{CL_MEM_TYPE, memory.image ? memory.image->type : cl_mem_object_type{CL_MEM_OBJECT_BUFFER}},
                {CL_MEM_FLAGS, memory.flags},
                {CL_MEM_SIZE, memory.size},
                {CL_MEM_HOST_PTR, memory.host},
                {CL_MEM_MAP_COUNT, memory.num_mappings()},
                {CL_MEM_REFERENCE_COUNT, memory.references()},
                {CL_MEM_CONTEXT, memory.context.handle()},
                {CL_MEM_ASSOCIATED_MEMOBJECT, memory.parent.handle()},
                {CL_MEM_OFFSET, memory.image ? size_t{0} : memory.offset},
                {CL_MEM_USES_SVM_POINTER, !memory.image && !memory.context->shared_heap.rest_of(memory.host).empty()},
                {CL_MEM_PROPERTIES, memory.properties}});
}

void set_destructor_callback(MemoryObject& memory, void (*callback)(cl_mem, void*), void* user_data) {
  memory.destructor_callbacks.add(callback, memory.handle(), user_data);
}

}  // namespace

void serve_buffers(cl_icd_dispatch& table) {
  serve<create_buffer>(table.clCreateBuffer);
  serve<create_buffer_with_properties>(table.clCreateBufferWithProperties);
  serve<create_sub_buffer>(table.clCreateSubBuffer);
  serve<retain<MemoryObject>>(table.clRetainMemObject);
  serve<release<MemoryObject>>(table.clReleaseMemObject);
  serve<get_memory_info>(table.clGetMemObjectInfo);
  serve<set_destructor_callback>(table.clSetMemObjectDestructorCallback);
}

}  // namespace spinir::opencl
