#include <bit>

#include "drivers/opencl/entry.h"
#include "drivers/opencl/transfers.h"

namespace spinir::opencl {
namespace {

using Size = std::array<uint64_t, 3>;

/// One side of a rectangular copy.
struct Rectangle {
  Rectangle(const size_t* origin, const Size& size, size_t row_pitch, size_t slice_pitch)
      : row(row_pitch != 0 ? row_pitch : size[0]), slice(slice_pitch != 0 ? slice_pitch : sum(0, row, size[1])) {
    check(origin && row >= size[0] && slice >= sum(0, row, size[1]) && slice % row == 0);
    start = sum(sum(origin[0], origin[1], row), origin[2], slice);
    span = sum(sum(size[0], size[1] - 1, row), size[2] - 1, slice);
  }

  /// `base + count * step`, which must not overflow.
  static uint64_t sum(uint64_t base, uint64_t count, uint64_t step) {
    const __uint128_t total = __uint128_t{count} * step + base;
    check(total <= UINT64_MAX);
    return total;
  }

  pipe::Rows in(Request& request, MemoryObject& buffer, bool writes) const {
    buffer.check_buffer();
    const Replica& replica = request.use(buffer, writes);
    buffer.check_range(start, span);
    return replica.rows(start, row, slice);
  }

  uint64_t row;
  uint64_t slice;
  uint64_t start = 0;
  uint64_t span = 0;
};

Size checked_size(const size_t* region) {
  check(region && region[0] != 0 && region[1] != 0 && region[2] != 0);
  return {region[0], region[1], region[2]};
}

/// Walks the rows of both sides in the order of their addresses.
bool overlap(const pipe::Rows& first, const pipe::Rows& second, const Size& size) {
  const auto start_of = [&](const pipe::Rows& rows, uint64_t index) {
    return rows.offset + index / size[1] * rows.slice_pitch + index % size[1] * rows.row_pitch;
  };
  if (first.buffer != second.buffer) return false;
  const uint64_t count = size[1] * size[2];
  for (uint64_t i = 0, j = 0; i < count && j < count;) {
    const uint64_t a = start_of(first, i);
    const uint64_t b = start_of(second, j);
    if (a < b + size[0] && b < a + size[0]) return true;
    ++(a < b ? i : j);
  }
  return false;
}

pipe::Rows range_in(Request& request, MemoryObject& buffer, bool writes, size_t offset, size_t size) {
  buffer.check_buffer();
  const Replica& replica = request.use(buffer, writes);
  buffer.check_range(offset, size);
  return replica.rows(offset);
}

/// Between a buffer and the host, in the direction that `writes` gives for the buffer.
pipe::Copy host_copy(const MemoryObject& buffer, bool writes, pipe::Rows rows, pipe::Rows host, const Size& size) {
  check(host.host != nullptr);
  buffer.check_host_access(!writes, writes);
  if (writes) return {std::move(rows), std::move(host), size};
  return {std::move(host), std::move(rows), size};
}

template <bool Writes>
void transfer(Queue& queue, MemoryObject& buffer, cl_bool blocking, size_t offset, size_t size, const void* host,
              const Sync& sync) {
  Request request(queue, Writes ? CL_COMMAND_WRITE_BUFFER : CL_COMMAND_READ_BUFFER, sync);
  request.add(
      host_copy(buffer, Writes, range_in(request, buffer, Writes, offset, size), host_rows(host), {size, 1, 1}));
  request.enqueue(blocking);
}

template <bool Writes>
void transfer_rectangle(Queue& queue, MemoryObject& buffer, cl_bool blocking, const size_t* buffer_origin,
                        const size_t* host_origin, const size_t* region, size_t buffer_row, size_t buffer_slice,
                        size_t host_row, size_t host_slice, const void* host, const Sync& sync) {
  Request request(queue, Writes ? CL_COMMAND_WRITE_BUFFER_RECT : CL_COMMAND_READ_BUFFER_RECT, sync);
  const Size size = checked_size(region);
  const pipe::Rows rows = Rectangle(buffer_origin, size, buffer_row, buffer_slice).in(request, buffer, Writes);
  const Rectangle outside(host_origin, size, host_row, host_slice);
  pipe::Rows other = host_rows(host, outside.row, outside.slice);
  other.offset = outside.start;
  request.add(host_copy(buffer, Writes, rows, other, size));
  request.enqueue(blocking);
}

void enqueue_copy(Request& request, pipe::Copy copy) {
  check(!overlap(copy.dest, copy.source, copy.size), CL_MEM_COPY_OVERLAP);
  request.add(std::move(copy));
  request.enqueue();
}

void copy_buffer(Queue& queue, MemoryObject& source, MemoryObject& dest, size_t source_offset, size_t dest_offset,
                 size_t size, const Sync& sync) {
  Request request(queue, CL_COMMAND_COPY_BUFFER, sync);
  const pipe::Rows from = range_in(request, source, false, source_offset, size);
  const pipe::Rows to = range_in(request, dest, true, dest_offset, size);
  check(size != 0);
  enqueue_copy(request, {to, from, {size, 1, 1}});
}

void copy_rectangle(Queue& queue, MemoryObject& source, MemoryObject& dest, const size_t* source_origin,
                    const size_t* dest_origin, const size_t* region, size_t source_row, size_t source_slice,
                    size_t dest_row, size_t dest_slice, const Sync& sync) {
  Request request(queue, CL_COMMAND_COPY_BUFFER_RECT, sync);
  const Size size = checked_size(region);
  const pipe::Rows from = Rectangle(source_origin, size, source_row, source_slice).in(request, source, false);
  const pipe::Rows to = Rectangle(dest_origin, size, dest_row, dest_slice).in(request, dest, true);
  check(&source != &dest || from.row_pitch == to.row_pitch || from.slice_pitch == to.slice_pitch);
  enqueue_copy(request, {to, from, size});
}

void fill_buffer(Queue& queue, MemoryObject& buffer, const void* pattern, size_t pattern_size, size_t offset,
                 size_t size, const Sync& sync) {
  Request request(queue, CL_COMMAND_FILL_BUFFER, sync);
  const pipe::Rows rows = range_in(request, buffer, true, offset, size);
  request.add(pipe::Fill{{rows.buffer, rows.offset, size}, checked_pattern(pattern, pattern_size, offset, size)});
  request.enqueue();
}

void migrate(Queue& queue, cl_uint count, const cl_mem* objects, cl_mem_migration_flags flags, const Sync& sync) {
  Request request(queue, CL_COMMAND_MIGRATE_MEM_OBJECTS, sync);
  for (cl_mem handle : required_list(count, objects)) request.reads(MemoryObject::from(handle));
  check_migration_flags(flags);
  request.enqueue();
}

}  // namespace

pipe::Bytes checked_pattern(const void* pattern, size_t pattern_size, uint64_t start, size_t size) {
  check(pattern && std::has_single_bit(pattern_size) && pattern_size <= sizeof(cl_long16));
  check(start % pattern_size == 0 && size % pattern_size == 0);
  const auto* bytes = static_cast<const std::byte*>(pattern);
  return {bytes, bytes + pattern_size};
}

void check_migration_flags(cl_mem_migration_flags flags) {
  check((flags & ~cl_mem_migration_flags{CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED}) == 0);
}

void serve_buffer_commands(cl_icd_dispatch& table) {
  serve<transfer<false>>(table.clEnqueueReadBuffer);
  serve<transfer<true>>(table.clEnqueueWriteBuffer);
  serve<transfer_rectangle<false>>(table.clEnqueueReadBufferRect);
  serve<transfer_rectangle<true>>(table.clEnqueueWriteBufferRect);
  serve<copy_buffer>(table.clEnqueueCopyBuffer);
  serve<copy_rectangle>(table.clEnqueueCopyBufferRect);
  serve<fill_buffer>(table.clEnqueueFillBuffer);
  serve<migrate>(table.clEnqueueMigrateMemObjects);
}

}  // namespace spinir::opencl
