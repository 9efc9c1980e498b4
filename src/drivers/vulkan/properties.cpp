#include <cstring>

#include "api/config.h"
#include "drivers/vulkan/physical_device.h"
#include "nir/graph/graph.h"
#include "pipe/disk_cache.h"
#include "pipe/graph/graph.h"

namespace spinir::icd {
namespace {

using P = Properties;
using L = VkPhysicalDeviceLimits;

constexpr uint32_t kVersion[] = {SPINIR_VERSION_NUMBERS};
/// That of the widest load that a back end makes of a buffer, and of the widest texel.
constexpr uint32_t kOffsetAlignment = 16;
/// Quad operations need four invocations.
constexpr uint32_t kLeastSubgroupSize = 4;

template <class Struct>
void set(Struct& object, uint32_t value, std::initializer_list<uint32_t Struct::*> members) {
  for (const auto member : members) object.*member = value;
}

void set_uuid(uint8_t (&uuid)[VK_UUID_SIZE], const pipe::CacheKey& key) {
  std::memcpy(uuid, key.digest().data(), VK_UUID_SIZE);
}

VkPhysicalDeviceType type_of(pipe::DeviceKind kind) {
  if (kind == pipe::DeviceKind::cpu) return VK_PHYSICAL_DEVICE_TYPE_CPU;
  return kind == pipe::DeviceKind::discrete_gpu ? VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU
                                                : VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU;
}

// Khronos has given the driver no id, and its conformance version stays zero.
void set_identity(Properties& p, const pipe::DeviceInfo& info) {
  p.apiVersion = kApiVersion;
  p.driverVersion = VK_MAKE_API_VERSION(0, kVersion[0], kVersion[1], kVersion[2]);
  p.vendorID = info.vendor_id;
  p.deviceID = info.device_id;
  p.deviceType = type_of(info.kind);
  copy_text(p.deviceName, info.name.starts_with("spinir") ? info.name : concat(info.name, " (spinir)"));
  copy_text(p.driverName, "spinir");
  copy_text(p.driverInfo, concat("spinir " SPINIR_VERSION " on ", info.driver));
  set_uuid(p.pipelineCacheUUID, pipe::CacheKey("pipeline cache").add_build());
  set_uuid(p.driverUUID, pipe::CacheKey("driver").add_build());
  set_uuid(p.deviceUUID, pipe::CacheKey("device").add(info.name).add(info.pci_address));
}

void set_memory(Properties& p, const pipe::DeviceInfo& info) {
  L& limits = p.limits;
  p.maxMemoryAllocationSize = p.maxBufferSize = info.max_buffer_size;
  set(limits, std::min<uint64_t>(info.max_buffer_size, UINT32_MAX),
      {&L::maxUniformBufferRange, &L::maxStorageBufferRange});
  set(limits, UINT32_MAX, {&L::maxMemoryAllocationCount, &L::maxSamplerAllocationCount});
  limits.maxPushConstantsSize = kMaxPushConstantsSize;
  limits.minMemoryMapAlignment = kResourceAlignment;
  limits.minUniformBufferOffsetAlignment = limits.minStorageBufferOffsetAlignment = kOffsetAlignment;
  limits.minTexelBufferOffsetAlignment = kOffsetAlignment;
  p.storageTexelBufferOffsetAlignmentBytes = p.uniformTexelBufferOffsetAlignmentBytes = kOffsetAlignment;
  limits.bufferImageGranularity = limits.nonCoherentAtomSize = 1;
  limits.optimalBufferCopyOffsetAlignment = limits.optimalBufferCopyRowPitchAlignment = 1;
}

void set_descriptors(Properties& p) {
  set(p.limits, kMaxDescriptors,
      {&L::maxPerStageDescriptorSamplers, &L::maxPerStageDescriptorUniformBuffers,
       &L::maxPerStageDescriptorStorageBuffers, &L::maxPerStageDescriptorSampledImages,
       &L::maxPerStageDescriptorStorageImages, &L::maxPerStageResources, &L::maxDescriptorSetSamplers,
       &L::maxDescriptorSetUniformBuffers, &L::maxDescriptorSetUniformBuffersDynamic,
       &L::maxDescriptorSetStorageBuffers, &L::maxDescriptorSetStorageBuffersDynamic, &L::maxDescriptorSetSampledImages,
       &L::maxDescriptorSetStorageImages});
  set(p, kMaxDescriptors,
      {&P::maxPerSetDescriptors, &P::maxPerStageDescriptorUpdateAfterBindSamplers,
       &P::maxPerStageDescriptorUpdateAfterBindUniformBuffers, &P::maxPerStageDescriptorUpdateAfterBindStorageBuffers,
       &P::maxPerStageDescriptorUpdateAfterBindSampledImages, &P::maxPerStageDescriptorUpdateAfterBindStorageImages,
       &P::maxPerStageUpdateAfterBindResources, &P::maxDescriptorSetUpdateAfterBindSamplers,
       &P::maxDescriptorSetUpdateAfterBindUniformBuffers, &P::maxDescriptorSetUpdateAfterBindUniformBuffersDynamic,
       &P::maxDescriptorSetUpdateAfterBindStorageBuffers, &P::maxDescriptorSetUpdateAfterBindStorageBuffersDynamic,
       &P::maxDescriptorSetUpdateAfterBindSampledImages, &P::maxDescriptorSetUpdateAfterBindStorageImages});
  set(p, 32,
      {&P::maxPushDescriptors, &P::maxPerStageDescriptorInlineUniformBlocks, &P::maxDescriptorSetInlineUniformBlocks,
       &P::maxPerStageDescriptorUpdateAfterBindInlineUniformBlocks,
       &P::maxDescriptorSetUpdateAfterBindInlineUniformBlocks});
  set(p, kMaxInlineBlockSize, {&P::maxInlineUniformBlockSize, &P::maxInlineUniformTotalSize});
  p.limits.maxBoundDescriptorSets = 32;
  p.maxUpdateAfterBindDescriptorsInAllPools = UINT32_MAX;
  p.robustBufferAccessUpdateAfterBind = VK_TRUE;
  p.defaultRobustnessStorageBuffers = p.defaultRobustnessUniformBuffers = p.defaultRobustnessVertexInputs =
      VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DISABLED;
  p.defaultRobustnessImages = VK_PIPELINE_ROBUSTNESS_IMAGE_BEHAVIOR_DISABLED;
}

// The limits of framebuffers also apply to making an image that could be an attachment.
void set_images(Properties& p, const pipe::DeviceInfo& info) {
  L& limits = p.limits;
  set(limits, info.max_image_size,
      {&L::maxImageDimension1D, &L::maxImageDimension2D, &L::maxImageDimensionCube, &L::maxFramebufferWidth,
       &L::maxFramebufferHeight});
  limits.maxImageDimension3D = info.max_image_size_3d;
  limits.maxImageArrayLayers = limits.maxFramebufferLayers = info.max_image_layers;
  limits.maxTexelBufferElements = info.max_buffer_texels;
  set(limits, sample_counts(info),
      {&L::sampledImageColorSampleCounts, &L::sampledImageIntegerSampleCounts, &L::sampledImageDepthSampleCounts,
       &L::storageImageSampleCounts, &L::framebufferColorSampleCounts});
  set(limits, 8, {&L::subTexelPrecisionBits, &L::mipmapPrecisionBits});
  limits.minTexelOffset = limits.minTexelGatherOffset = -32;
  limits.maxTexelOffset = limits.maxTexelGatherOffset = 31;
  limits.maxSamplerLodBias = 16;
  limits.maxSamplerAnisotropy = 1;
  p.filterMinmaxSingleComponentFormats = p.filterMinmaxImageComponentMapping = info.max_image_size != 0;
}

void set_workgroups(Properties& p, const pipe::DeviceInfo& info) {
  L& limits = p.limits;
  limits.maxComputeSharedMemorySize = info.max_shared_size;
  limits.maxComputeWorkGroupInvocations = info.max_invocations;
  std::ranges::copy(info.max_workgroup_size, limits.maxComputeWorkGroupSize);
  std::ranges::copy(info.max_groups, limits.maxComputeWorkGroupCount);
  p.subgroupSize = info.subgroup_size;
  p.minSubgroupSize = std::max(info.min_subgroup_size, kLeastSubgroupSize);
  p.maxSubgroupSize = info.max_subgroup_size;
  p.maxComputeWorkgroupSubgroups = info.max_invocations / p.minSubgroupSize;
  p.subgroupSupportedStages = p.requiredSubgroupSizeStages = p.cooperativeMatrixSupportedStages =
      VK_SHADER_STAGE_COMPUTE_BIT;
  p.subgroupSupportedOperations = VK_SUBGROUP_FEATURE_BASIC_BIT | VK_SUBGROUP_FEATURE_VOTE_BIT |
                                  VK_SUBGROUP_FEATURE_ARITHMETIC_BIT | VK_SUBGROUP_FEATURE_BALLOT_BIT |
                                  VK_SUBGROUP_FEATURE_SHUFFLE_BIT | VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT |
                                  VK_SUBGROUP_FEATURE_CLUSTERED_BIT | VK_SUBGROUP_FEATURE_QUAD_BIT |
                                  VK_SUBGROUP_FEATURE_ROTATE_BIT | VK_SUBGROUP_FEATURE_ROTATE_CLUSTERED_BIT;
}

void set_float_controls(Properties& p, const pipe::DeviceInfo& info) {
  p.denormBehaviorIndependence = p.roundingModeIndependence = VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL;
  set(p, info.float16,
      {&P::shaderSignedZeroInfNanPreserveFloat16, &P::shaderDenormPreserveFloat16, &P::shaderRoundingModeRTEFloat16,
       &P::shaderRoundingModeRTZFloat16});
  set(p, VK_TRUE,
      {&P::shaderSignedZeroInfNanPreserveFloat32, &P::shaderDenormPreserveFloat32, &P::shaderDenormFlushToZeroFloat32,
       &P::shaderRoundingModeRTEFloat32, &P::shaderRoundingModeRTZFloat32});
  set(p, info.float64,
      {&P::shaderSignedZeroInfNanPreserveFloat64, &P::shaderDenormPreserveFloat64, &P::shaderRoundingModeRTEFloat64,
       &P::shaderRoundingModeRTZFloat64});
}

void set_graphs(Properties& p) {
  p.maxExecutionGraphDepth = nir::graph::kMaxDepth;
  p.maxExecutionGraphShaderOutputNodes = nir::graph::kMaxOutputs;
  p.maxExecutionGraphShaderPayloadSize = pipe::graph::kMaxPayloadSize;
  p.maxExecutionGraphShaderPayloadCount = pipe::graph::kMaxPayloadCount;
  p.executionGraphDispatchAddressAlignment = sizeof(uint32_t);
  std::ranges::copy(pipe::graph::kMaxGrid, p.maxExecutionGraphWorkgroupCount);
  p.maxExecutionGraphWorkgroups = pipe::graph::kMaxGridGroups;
}

void set_queues(Properties& p) {
  p.limits.discreteQueuePriorities = 2;
  p.limits.timestampComputeAndGraphics = VK_TRUE;
  p.limits.timestampPeriod = 1;
  p.maxTimelineSemaphoreValueDifference = UINT64_MAX;
}

}  // namespace

VkSampleCountFlags sample_counts(const pipe::DeviceInfo& info) { return 2 * info.max_samples - 1; }

Properties properties_of(const pipe::DeviceInfo& info) {
  Properties properties{};
  set_identity(properties, info);
  set_memory(properties, info);
  set_descriptors(properties);
  set_images(properties, info);
  set_workgroups(properties, info);
  set_float_controls(properties, info);
  set_graphs(properties);
  set_queues(properties);
  return properties;
}

}  // namespace spinir::icd
