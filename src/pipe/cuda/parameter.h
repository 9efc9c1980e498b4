#pragma once

#include "backend/ptx/ptx.h"
#include "pipe/commands.h"
#include "pipe/cuda/api.h"

namespace spinir::pipe::cuda {

/// Zero for a null range. Throws unless the range is within its buffer.
Address address_of(const BufferRange& range);

/// The one parameter of a kernel, and what it points to besides the launch's own resources.
class Parameter {
 public:
  /// `attached` is made for the address `attached_at`, a multiple of 16.
  Parameter(const backend::ptx::Launch& interface, const Launch& command, const Grid& grid, Address attached_at);

  template <class Value>
  void put(backend::ptx::Slot slot, const Value& value) {
    put_bytes(slot, std::as_bytes(std::span(&value, 1)));
  }

  Bytes bytes;
  Bytes attached;            ///< The table of descriptors, inline uniform blocks, and the levels of images.
  uint64_t shared_size = 0;  ///< Of the dynamic shared memory.

 private:
  /// What the slot has no room for is not read, and what `value` leaves of it stays zero.
  void put_bytes(backend::ptx::Slot slot, std::span<const std::byte> value);
  void put_argument(const backend::ptx::Argument& argument, size_t number, const Resource& resource);
  void put_binding(const backend::ptx::Descriptor& descriptor, const std::vector<Binding>& bindings, bool in_table);
  /// Says whether the resource fits the kind.
  bool put_descriptor(Bytes& dest, size_t offset, backend::ptx::DescriptorKind kind, const Resource& resource);
  backend::ptx::ImageDescriptor describe(const ImageView& view);
  /// Returns the offset of the new bytes in `attached`.
  uint64_t reserve(uint64_t size);
  Address attach(std::span<const std::byte> data);

  Address attached_at_;
};

}  // namespace spinir::pipe::cuda
