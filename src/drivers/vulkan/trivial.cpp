// Commands that have nothing to do on this driver, and those of features that it lacks.
#include "drivers/vulkan/entry_points.h"

namespace spinir::icd {

// Each command sees all that those before it wrote, and an image has one layout.
void cmd_pipeline_barrier(CommandBuffer&, VkPipelineStageFlags, VkPipelineStageFlags, VkDependencyFlags,
                          std::span<const VkMemoryBarrier>, std::span<const VkBufferMemoryBarrier>,
                          std::span<const VkImageMemoryBarrier>) {}
void cmd_pipeline_barrier2(CommandBuffer&, const VkDependencyInfo&) {}

// Memory that can be mapped is always mapped, and coherent. None is allocated lazily.
void unmap_memory(Device&, DeviceMemory&) {}
VkResult flush_mapped_memory_ranges(Device&, std::span<const VkMappedMemoryRange>) { return VK_SUCCESS; }
VkResult invalidate_mapped_memory_ranges(Device&, std::span<const VkMappedMemoryRange>) { return VK_SUCCESS; }
void get_device_memory_commitment(Device&, DeviceMemory&, VkDeviceSize& committed) { committed = 0; }
void trim_command_pool(Device&, CommandPool&, VkCommandPoolTrimFlags) {}

// A group has one device.
void cmd_set_device_mask(CommandBuffer&, uint32_t) {}
void get_device_group_peer_memory_features(Device&, uint32_t, uint32_t, uint32_t, VkPeerMemoryFeatureFlags& features) {
  features = 0;
}

// Messages have no use for these annotations.
VkResult set_debug_utils_object_tag_ext(Device&, const VkDebugUtilsObjectTagInfoEXT&) { return VK_SUCCESS; }
void queue_begin_debug_utils_label_ext(Queue&, const VkDebugUtilsLabelEXT&) {}
void queue_end_debug_utils_label_ext(Queue&) {}
void queue_insert_debug_utils_label_ext(Queue&, const VkDebugUtilsLabelEXT&) {}
void cmd_insert_debug_utils_label_ext(CommandBuffer&, const VkDebugUtilsLabelEXT&) {}

// Nothing is sparse.
void get_physical_device_sparse_image_format_properties(PhysicalDevice&, VkFormat, VkImageType, VkSampleCountFlagBits,
                                                        VkImageUsageFlags, VkImageTiling, uint32_t& count,
                                                        VkSparseImageFormatProperties*) {
  count = 0;
}
void get_physical_device_sparse_image_format_properties2(PhysicalDevice&, const VkPhysicalDeviceSparseImageFormatInfo2&,
                                                         uint32_t& count, VkSparseImageFormatProperties2*) {
  count = 0;
}
void get_image_sparse_memory_requirements(Device&, Image&, uint32_t& count, VkSparseImageMemoryRequirements*) {
  count = 0;
}
void get_image_sparse_memory_requirements2(Device&, const VkImageSparseMemoryRequirementsInfo2&, uint32_t& count,
                                           VkSparseImageMemoryRequirements2*) {
  count = 0;
}
void get_device_image_sparse_memory_requirements(Device&, const VkDeviceImageMemoryRequirements&, uint32_t& count,
                                                 VkSparseImageMemoryRequirements2*) {
  count = 0;
}
VkResult queue_bind_sparse(Queue&, std::span<const VkBindSparseInfo>, Fence*) {
  throw Failure(VK_ERROR_FEATURE_NOT_PRESENT, "the device lacks sparseBinding");
}

// No kind of handle can be imported or exported.
void get_physical_device_external_buffer_properties(PhysicalDevice&, const VkPhysicalDeviceExternalBufferInfo& info,
                                                    VkExternalBufferProperties& properties) {
  properties.externalMemoryProperties = {.compatibleHandleTypes = static_cast<VkFlags>(info.handleType)};
}
void get_physical_device_external_fence_properties(PhysicalDevice&, const VkPhysicalDeviceExternalFenceInfo&,
                                                   VkExternalFenceProperties& properties) {
  properties = {properties.sType, properties.pNext};
}
void get_physical_device_external_semaphore_properties(PhysicalDevice&, const VkPhysicalDeviceExternalSemaphoreInfo&,
                                                       VkExternalSemaphoreProperties& properties) {
  properties = {properties.sType, properties.pNext};
}

// Zero says that an address cannot be captured.
uint64_t get_buffer_opaque_capture_address(Device&, const VkBufferDeviceAddressInfo&) { return 0; }
uint64_t get_device_memory_opaque_capture_address(Device&, const VkDeviceMemoryOpaqueCaptureAddressInfo&) { return 0; }

VkResult create_sampler_ycbcr_conversion(Device&, const VkSamplerYcbcrConversionCreateInfo&,
                                         VkSamplerYcbcrConversion&) {
  throw Failure(VK_ERROR_FEATURE_NOT_PRESENT, "the device lacks samplerYcbcrConversion");
}

}  // namespace spinir::icd
