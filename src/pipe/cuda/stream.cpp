#include "pipe/cuda/stream.h"

#include <algorithm>

#include "pipe/checks.h"
#include "pipe/clock.h"
#include "pipe/cuda/launch.h"

namespace spinir::pipe::cuda {
namespace {

/// Addressing is unified, so the driver tells the host's memory from the GPU's by the address.
Address host_address(const void* memory) { return reinterpret_cast<uintptr_t>(memory); }

Copy2d::Side slice_of(const Rows& rows, uint64_t z) {
  const Address start = rows.buffer ? rows.buffer->address : host_address(rows.host);
  return {.address = start + rows.offset + z * rows.slice_pitch, .pitch = rows.row_pitch};
}

}  // namespace

Stream::Stream(const Context& context) : context_(context), api_(context.api) {
  const Context::Scope scope(context);
  StreamObject* created = nullptr;
  api_.check(api_.cuStreamCreate(&created, kStreamNonBlocking), "create a stream");
  handle_ = context.own(created, api_.cuStreamDestroy_v2);
}

void Stream::run(std::span<const Command> commands) {
  const Context::Scope scope(context_);
  try {
    for (const Command& command : commands) std::visit([&](const auto& one) { this->enqueue(one); }, command);
  } catch (...) {
    // The commands before the one that failed still count, and still use their memory.
    flush();
    throw;
  }
  flush();
}

void Stream::enqueue(const Launch& command) {
  Grid grid = command.grid;
  if (command.indirect.buffer) {
    Extent groups{};
    copy(host_address(&groups), address_of({command.indirect.buffer, command.indirect.offset, sizeof groups}),
         sizeof groups);
    flush();
    grid.size = Grid::of_groups(groups, grid.local).size;
  }
  launch(context_, handle_.get(), command, grid);
}

void Stream::enqueue(const Copy& command) {
  if (std::ranges::min(command.size) == 0) return;
  const Rows dest = checked_rows(command.dest, command.size);
  const Rows source = checked_rows(command.source, command.size);
  for (uint64_t z = 0; z < command.size[2]; ++z)
    copy_rows({slice_of(source, z), slice_of(dest, z), command.size[0], command.size[1]});
}

void Stream::enqueue(const Fill& command) {
  const Address dest = address_of(command.dest);
  const uint64_t size = command.dest.size;
  require(!command.pattern.empty() && size % command.pattern.size() == 0, "a fill is no whole number of patterns");
  if (size == 0) return;
  copy(dest, host_address(command.pattern.data()), command.pattern.size());
  for (uint64_t done = command.pattern.size(); done < size; done *= 2)
    copy(dest + done, dest, std::min(done, size - done));
}

void Stream::enqueue(const Timestamp& command) { stamps_.push_back({record_event(), command.dest}); }

void Stream::enqueue(const HostCall& command) {
  flush();
  command.function();
}

void Stream::copy(Address dest, Address source, uint64_t size) {
  api_.check(api_.cuMemcpyAsync(dest, source, size, handle_.get()), "copy");
}

void Stream::copy_rows(const Copy2d& rows) {
  const auto [least, most] = std::minmax(rows.source.pitch, rows.dest.pitch);
  if (rows.height > 1 && least >= rows.width && most <= context_.max_pitch)
    return api_.check(api_.cuMemcpy2DAsync_v2(&rows, handle_.get()), "copy rows");
  for (uint64_t y = 0; y < rows.height; ++y)
    copy(rows.dest.address + y * rows.dest.pitch, rows.source.address + y * rows.source.pitch, rows.width);
}

Owned<EventObject> Stream::record_event() {
  EventObject* created = nullptr;
  api_.check(api_.cuEventCreate(&created, 0), "create an event");
  Owned<EventObject> event = context_.own(created, api_.cuEventDestroy_v2);
  api_.check(api_.cuEventRecord(created, handle_.get()), "record an event");
  return event;
}

// CUDA gives only the time between two events. The end of the work ties those to the host's clock.
void Stream::flush() {
  const std::vector<Stamp> stamps = std::exchange(stamps_, {});
  const Owned<EventObject> end = stamps.empty() ? nullptr : record_event();
  api_.check(api_.cuStreamSynchronize(handle_.get()), "finish its commands");
  const uint64_t now = host_time();
  for (const Stamp& stamp : stamps) {
    float milliseconds = 0;
    api_.check(api_.cuEventElapsedTime(&milliseconds, stamp.event.get(), end.get()), "time its commands");
    *stamp.dest = now - static_cast<uint64_t>(milliseconds * 1e6);
  }
}

}  // namespace spinir::pipe::cuda
