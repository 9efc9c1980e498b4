#pragma once

#include "drivers/vulkan/device.h"

namespace spinir::icd {

struct DeviceMemory : Object {
  DeviceMemory(Device& device, const VkMemoryAllocateInfo& info);

  /// Throws unless the range is within the memory.
  pipe::BufferRange range(uint64_t offset, uint64_t size) const;

  const std::shared_ptr<pipe::Buffer> bytes;
  const bool is_mappable;
  const AddressBook::Entry listing;
};

struct Buffer : Object {
  explicit Buffer(const VkBufferCreateInfo& info) : size(info.size) {}

  /// `length` may be VK_WHOLE_SIZE. Throws unless the buffer is bound and the range is within it.
  pipe::BufferRange range(uint64_t offset, uint64_t length) const;

  const uint64_t size;
  pipe::BufferRange memory;
};

/// Any type of memory suits any resource.
VkMemoryRequirements requirements_for(const Device& device, uint64_t size);
void write_requirements(const VkMemoryRequirements& plain, VkMemoryRequirements2& requirements);

}  // namespace spinir::icd
