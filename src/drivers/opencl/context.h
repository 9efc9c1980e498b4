#pragma once

#include <map>
#include <optional>

#include "drivers/opencl/device.h"

namespace spinir::opencl {

/// The allocations of clSVMAlloc. They are the host's memory as well as the devices'. Thread-safe.
class SharedHeap {
 public:
  /// One of the devices must have shared virtual memory.
  void* allocate(std::span<Device* const> devices, size_t size);
  void free(const void* start);
  /// The allocation's bytes from `pointer` to its end, or nothing.
  std::span<std::byte> rest_of(const void* pointer) const;
  /// The bytes as a device sees them. The buffer is null unless they start in an allocation that it shares.
  pipe::BufferRange find(const Device& device, std::span<const std::byte> bytes) const;

 private:
  struct Allocation {
    std::span<std::byte> bytes;
    std::map<const Device*, std::shared_ptr<pipe::Buffer>> buffers;
  };

  const Allocation* containing(const void* pointer) const;

  mutable std::mutex mutex_;
  std::map<const void*, Allocation> allocations_;
};

class Context : public Object<Context, cl_context, CL_INVALID_CONTEXT> {
 public:
  using Notify = void (*)(const char* message, const void* details, size_t details_size, void* user_data);

  Context(std::vector<Device*> members, std::vector<cl_context_properties> given, Notify notify, void* user_data)
      : devices(std::move(members)), properties(std::move(given)), notify_(notify), user_data_(user_data) {}

  /// The place of a device in `devices`. Throws CL_INVALID_DEVICE for another.
  size_t index_of(const Device& device) const;
  /// The greatest value that a field has on any device.
  template <class Value>
  Value most(Value pipe::DeviceInfo::* field) const {
    Value value{};
    for (const Device* device : devices) value = std::max(value, device->info.*field);
    return value;
  }

  /// Tells the application's callback, or else standard error.
  void report(const Error& error) const;
  /// Runs what asks a device for something. Its Error is reported, and becomes `code`.
  template <class Body>
  decltype(auto) reporting(cl_int code, const Body& body) const {
    try {
      return body();
    } catch (const Error& error) {
      report(error);
      refuse(code);
    }
  }

  DestructorCallbacks destructor_callbacks;
  const std::vector<Device*> devices;
  const std::vector<cl_context_properties> properties;
  SharedHeap shared_heap;

 private:
  Notify notify_;
  void* user_data_;
};

}  // namespace spinir::opencl
