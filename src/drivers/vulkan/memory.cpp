#include "drivers/vulkan/memory.h"

#include "pipe/checks.h"

namespace spinir::icd {
namespace {

bool is_host_visible(const Device& device, uint32_t type) {
  const VkPhysicalDeviceMemoryProperties& memory = device.physical.memory;
  require(type < memory.memoryTypeCount, "there is no memory type ", type);
  return (memory.memoryTypes[type].propertyFlags & VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT) != 0;
}

std::shared_ptr<pipe::Buffer> allocate(Device& device, const VkMemoryAllocateInfo& info) {
  const bool is_mapped = is_host_visible(device, info.memoryTypeIndex);
  try {
    return device.pipe.create_buffer(info.allocationSize, is_mapped ? pipe::Placement::host : pipe::Placement::device);
  } catch (const Error& error) {
    throw Failure(VK_ERROR_OUT_OF_DEVICE_MEMORY, error.message);
  }
}

}  // namespace

DeviceMemory::DeviceMemory(Device& device, const VkMemoryAllocateInfo& info)
    : bytes(allocate(device, info)),
      is_mappable(is_host_visible(device, info.memoryTypeIndex)),
      listing(device.addresses, bytes) {}

pipe::BufferRange DeviceMemory::range(uint64_t offset, uint64_t size) const {
  pipe::BufferRange range{bytes, offset, size};
  pipe::check_range(range);
  return range;
}

pipe::BufferRange Buffer::range(uint64_t offset, uint64_t length) const {
  require(memory.buffer != nullptr, "a buffer has no memory bound to it");
  require(offset <= size, "the offset ", offset, " is not within a buffer of ", size, " bytes");
  if (length == VK_WHOLE_SIZE) length = size - offset;
  require(length <= size - offset, length, " bytes at offset ", offset, " are not within a buffer of ", size);
  return {memory.buffer, memory.offset + offset, length};
}

VkMemoryRequirements requirements_for(const Device& device, uint64_t size) {
  return {size, kResourceAlignment, (1U << device.physical.memory.memoryTypeCount) - 1};
}

void write_requirements(const VkMemoryRequirements& plain, VkMemoryRequirements2& requirements) {
  requirements.memoryRequirements = plain;
  if (auto* dedicated = find_output<VkMemoryDedicatedRequirements>(requirements.pNext,
                                                                   VK_STRUCTURE_TYPE_MEMORY_DEDICATED_REQUIREMENTS))
    dedicated->prefersDedicatedAllocation = dedicated->requiresDedicatedAllocation = VK_FALSE;
}

VkResult allocate_memory(Device& device, const VkMemoryAllocateInfo& info, VkDeviceMemory& memory) {
  return create(memory, device, info);
}

VkResult map_memory(Device&, DeviceMemory& memory, VkDeviceSize offset, VkDeviceSize, VkMemoryMapFlags, void** data) {
  if (!memory.is_mappable) throw Failure(VK_ERROR_MEMORY_MAP_FAILED, "the memory is not visible to the host");
  *data = memory.bytes->mapped + offset;
  return VK_SUCCESS;
}

VkResult create_buffer(Device&, const VkBufferCreateInfo& info, VkBuffer& buffer) { return create(buffer, info); }

void get_buffer_memory_requirements(Device& device, Buffer& buffer, VkMemoryRequirements& requirements) {
  requirements = requirements_for(device, buffer.size);
}

void get_buffer_memory_requirements2(Device& device, const VkBufferMemoryRequirementsInfo2& info,
                                     VkMemoryRequirements2& requirements) {
  write_requirements(requirements_for(device, object_of(info.buffer)->size), requirements);
}

void get_device_buffer_memory_requirements(Device& device, const VkDeviceBufferMemoryRequirements& info,
                                           VkMemoryRequirements2& requirements) {
  write_requirements(requirements_for(device, info.pCreateInfo->size), requirements);
}

VkResult bind_buffer_memory(Device&, Buffer& buffer, DeviceMemory& memory, VkDeviceSize offset) {
  buffer.memory = memory.range(offset, buffer.size);
  return VK_SUCCESS;
}

VkResult bind_buffer_memory2(Device& device, std::span<const VkBindBufferMemoryInfo> binds) {
  for (const VkBindBufferMemoryInfo& bind : binds)
    bind_buffer_memory(device, *object_of(bind.buffer), *object_of(bind.memory), bind.memoryOffset);
  return VK_SUCCESS;
}

VkDeviceAddress get_buffer_device_address(Device&, const VkBufferDeviceAddressInfo& info) {
  const pipe::BufferRange range = object_of(info.buffer)->range(0, VK_WHOLE_SIZE);
  return range.buffer->address + range.offset;
}

}  // namespace spinir::icd
