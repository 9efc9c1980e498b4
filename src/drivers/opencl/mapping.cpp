// A mapping is the device's own memory where the host can see that. Otherwise it is a copy in the application's memory
// or in the storage's staging area, which is read when it begins and written back when it ends.

#include "drivers/opencl/entry.h"
#include "drivers/opencl/transfers.h"

namespace spinir::opencl {
namespace {

using Mapping = MemoryObject::Mapping;

uint64_t offset_of(const MemoryObject& memory, const Box& box) {
  return memory.image ? memory.image->offset_of(box) : box.origin[0];
}

std::byte* start_of(Queue& queue, MemoryObject& memory, const Replica& replica) {
  if (memory.host) return memory.host;
  if (replica.mapped()) return replica.mapped();
  return queue.context->reporting(CL_MAP_FAILURE, [&] { return memory.storage->staging(queue.device); }) +
         memory.offset;
}

void synchronize(Request& request, MemoryObject& memory, const Replica& replica, const Mapping& mapping, bool upload) {
  const uint64_t offset = offset_of(memory, mapping.box);
  if (replica.mapped() && replica.mapped() + offset == mapping.pointer) return;
  if (const auto& image = memory.image) {
    const Side host = host_rows(mapping.pointer, image->pitches.row, image->pitches.slice);
    const Side device = side_of(*image, replica, mapping.box);
    request.add(copy_texels(upload ? device : host, upload ? host : device, *image, mapping.box));
  } else {
    const pipe::Rows host = host_rows(mapping.pointer);
    const pipe::Rows device = replica.rows(offset);
    request.add(pipe::Copy{upload ? device : host, upload ? host : device, mapping.box.size});
  }
  // The staging area must outlive the copy.
  if (request.work.uses.empty()) request.work.uses.push_back({&memory, upload});
}

void* map(Queue& queue, Request request, MemoryObject& memory, cl_bool blocking, cl_map_flags flags, const Box& box) {
  check_map_flags(flags);
  const Replica& replica = request.reads(memory);
  const bool writes = (flags & (CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION)) != 0;
  memory.check_host_access((flags & CL_MAP_READ) != 0, writes);
  const Mapping mapping{start_of(queue, memory, replica) + offset_of(memory, box), box, writes || flags == 0};
  if (flags != CL_MAP_WRITE_INVALIDATE_REGION) synchronize(request, memory, replica, mapping, false);
  request.enqueue(blocking);
  memory.add_mapping(mapping);
  return mapping.pointer;
}

void* map_buffer(Queue& queue, MemoryObject& buffer, cl_bool blocking, cl_map_flags flags, size_t offset, size_t size,
                 const Sync& sync) {
  buffer.check_buffer();
  buffer.check_range(offset, size);
  check(size != 0);
  return map(queue, {queue, CL_COMMAND_MAP_BUFFER, sync}, buffer, blocking, flags, {{offset, 0, 0}, {size, 1, 1}});
}

void* map_image(Queue& queue, MemoryObject& memory, cl_bool blocking, cl_map_flags flags, const size_t* origin,
                const size_t* region, size_t* row_pitch, size_t* slice_pitch, const Sync& sync) {
  const ImageLayout& image = memory.checked_image();
  const Box box = image.box_of(origin, region);
  check(row_pitch && (slice_pitch || !image.has_slices()));
  *row_pitch = image.pitches.row;
  if (slice_pitch) *slice_pitch = image.has_slices() ? image.pitches.slice : 0;
  return map(queue, {queue, CL_COMMAND_MAP_IMAGE, sync}, memory, blocking, flags, box);
}

void unmap(Queue& queue, MemoryObject& memory, void* pointer, const Sync& sync) {
  Request request(queue, CL_COMMAND_UNMAP_MEM_OBJECT, sync);
  check(memory.context == queue.context, CL_INVALID_CONTEXT);
  const Mapping mapping = memory.take_mapping(pointer);
  if (mapping.writes) synchronize(request, memory, request.writes(memory), mapping, true);
  request.enqueue();
}

}  // namespace

void check_map_flags(cl_map_flags flags) {
  check(flags == CL_MAP_WRITE_INVALIDATE_REGION || (flags & ~cl_map_flags{CL_MAP_READ | CL_MAP_WRITE}) == 0);
}

void serve_mapping(cl_icd_dispatch& table) {
  serve<map_buffer>(table.clEnqueueMapBuffer);
  serve<map_image>(table.clEnqueueMapImage);
  serve<unmap>(table.clEnqueueUnmapMemObject);
}

}  // namespace spinir::opencl
