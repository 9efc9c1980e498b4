#pragma once

#include <set>

#include "drivers/opencl/context.h"

namespace spinir::opencl {

/// A memory object on one device. An image that lies in a buffer has both.
struct Replica {
  /// Null if the host cannot see the bytes.
  std::byte* mapped() const {
    return range.buffer && range.buffer->mapped ? range.buffer->mapped + range.offset : nullptr;
  }
  pipe::Rows rows(uint64_t offset, uint64_t row_pitch = 0, uint64_t slice_pitch = 0) const {
    return {range.buffer, nullptr, range.offset + offset, row_pitch, slice_pitch};
  }

  pipe::BufferRange range{};
  std::shared_ptr<pipe::Image> image{};
  bool is_shared = false;  ///< Whether it lies in shared virtual memory.
};

/// Rows in the application's memory.
inline pipe::Rows host_rows(const void* start, uint64_t row_pitch = 0, uint64_t slice_pitch = 0) {
  // pipe writes to a destination alone, and that is never const.
  return {nullptr, static_cast<std::byte*>(const_cast<void*>(start)), 0, row_pitch, slice_pitch};
}

/// The contents of a buffer or an image: a replica for each device that uses it, and which of them are up to date.
/// That is known for ranges of bytes, since devices may write to different sub-buffers at once. Thread-safe.
class Storage {
 public:
  /// `host` is memory of the application's, which devices work in if they can.
  Storage(Context& context, uint64_t size, std::byte* host, std::optional<pipe::ImageInfo> image);

  /// Allocates on first use.
  Replica on(Device& device);
  /// Sets the first contents.
  void initialize(Device& device, const pipe::Rows& source);
  /// Brings a range of the device's replica up to date, through the host and at once. An image moves whole.
  void acquire(Device& device, uint64_t offset, uint64_t size, bool writes);
  /// The host's memory for mappings of what the host cannot see, with the layout of the storage.
  std::byte* staging(Device& device);

 private:
  /// Indices into Context::devices.
  using Holders = std::set<size_t>;

  Replica& replica(size_t index);
  Replica allocate(Device& device) const;
  void transfer(size_t index, const pipe::Rows& host, uint64_t offset, uint64_t size, bool upload);
  std::map<uint64_t, Holders>::iterator split(uint64_t offset);

  Context& context_;
  const uint64_t size_;
  std::byte* const host_;
  const std::optional<pipe::ImageInfo> image_;

  std::mutex mutex_;
  std::vector<Replica> replicas_;
  std::map<uint64_t, Holders> ranges_;  ///< By their starts. The last only marks the end.
  std::shared_ptr<pipe::Buffer> staging_;
};

}  // namespace spinir::opencl
