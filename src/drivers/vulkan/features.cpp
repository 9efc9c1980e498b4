#include "drivers/vulkan/physical_device.h"

namespace spinir::icd {
namespace {

using F = Features;
using List = std::initializer_list<VkBool32 Features::*>;

void set(Features& features, bool works, List members) {
  for (const auto member : members) features.*member = works;
}

void set_api(Features& f, const pipe::DeviceInfo& info) {
  set(f, true,
      {&F::bufferDeviceAddress, &F::hostQueryReset, &F::maintenance4, &F::maintenance5,
       &F::pipelineCreationCacheControl, &F::pipelineStatisticsQuery, &F::privateData, &F::synchronization2,
       &F::texelBufferAlignment, &F::timelineSemaphore});
  set(f, info.int64_atomics, {&F::shaderEnqueue});
  set(f, info.robust_access, {&F::robustBufferAccess, &F::robustImageAccess, &F::pipelineRobustness});
}

void set_descriptors(Features& f, const pipe::DeviceInfo& info) {
  set(f, true,
      {&F::inlineUniformBlock, &F::descriptorBindingInlineUniformBlockUpdateAfterBind,
       &F::shaderUniformBufferArrayDynamicIndexing, &F::shaderStorageBufferArrayDynamicIndexing});
  set(f, info.descriptor_indexing,
      {&F::descriptorIndexing, &F::runtimeDescriptorArray, &F::descriptorBindingPartiallyBound,
       &F::descriptorBindingVariableDescriptorCount, &F::descriptorBindingUpdateUnusedWhilePending,
       &F::descriptorBindingUniformBufferUpdateAfterBind, &F::descriptorBindingStorageBufferUpdateAfterBind,
       &F::descriptorBindingSampledImageUpdateAfterBind, &F::descriptorBindingStorageImageUpdateAfterBind,
       &F::descriptorBindingUniformTexelBufferUpdateAfterBind, &F::descriptorBindingStorageTexelBufferUpdateAfterBind,
       &F::shaderUniformBufferArrayNonUniformIndexing, &F::shaderStorageBufferArrayNonUniformIndexing,
       &F::shaderSampledImageArrayNonUniformIndexing, &F::shaderStorageImageArrayNonUniformIndexing,
       &F::shaderUniformTexelBufferArrayNonUniformIndexing, &F::shaderStorageTexelBufferArrayNonUniformIndexing});
}

void set_images(Features& f, const pipe::DeviceInfo& info) {
  const bool images = info.max_image_size != 0;
  set(f, images,
      {&F::imageCubeArray, &F::samplerFilterMinmax, &F::samplerMirrorClampToEdge, &F::shaderImageGatherExtended,
       &F::shaderStorageImageExtendedFormats, &F::shaderStorageImageReadWithoutFormat,
       &F::shaderStorageImageWriteWithoutFormat, &F::shaderSampledImageArrayDynamicIndexing,
       &F::shaderStorageImageArrayDynamicIndexing, &F::shaderUniformTexelBufferArrayDynamicIndexing,
       &F::shaderStorageTexelBufferArrayDynamicIndexing});
  set(f, images && info.max_samples > 1, {&F::shaderStorageImageMultisample});
  set(f, images && info.int64_atomics, {&F::shaderImageInt64Atomics});
  set(f, images && info.float_atomics, {&F::shaderImageFloat32Atomics, &F::shaderImageFloat32AtomicAdd});
}

void set_memory(Features& f) {
  set(f, true,
      {&F::storageBuffer8BitAccess, &F::uniformAndStorageBuffer8BitAccess, &F::storagePushConstant8,
       &F::storageBuffer16BitAccess, &F::uniformAndStorageBuffer16BitAccess, &F::storagePushConstant16,
       &F::scalarBlockLayout, &F::uniformBufferStandardLayout, &F::variablePointers, &F::variablePointersStorageBuffer,
       &F::vulkanMemoryModel, &F::vulkanMemoryModelDeviceScope, &F::shaderZeroInitializeWorkgroupMemory,
       &F::workgroupMemoryExplicitLayout, &F::workgroupMemoryExplicitLayoutScalarBlockLayout,
       &F::workgroupMemoryExplicitLayout8BitAccess, &F::workgroupMemoryExplicitLayout16BitAccess});
}

void set_arithmetic(Features& f, const pipe::DeviceInfo& info) {
  set(f, true, {&F::shaderInt8, &F::shaderInt16, &F::shaderInt64, &F::shaderIntegerDotProduct, &F::shaderExpectAssume});
  set(f, info.float16, {&F::shaderFloat16});
  set(f, info.float64, {&F::shaderFloat64});
  set(f, info.int64_atomics, {&F::shaderBufferInt64Atomics, &F::shaderSharedInt64Atomics});
  set(f, info.float_atomics,
      {&F::shaderBufferFloat32Atomics, &F::shaderBufferFloat32AtomicAdd, &F::shaderSharedFloat32Atomics,
       &F::shaderSharedFloat32AtomicAdd});
  set(f, info.float_atomics && info.float64,
      {&F::shaderBufferFloat64Atomics, &F::shaderBufferFloat64AtomicAdd, &F::shaderSharedFloat64Atomics,
       &F::shaderSharedFloat64AtomicAdd});
}

void set_subgroups(Features& f, const pipe::DeviceInfo& info) {
  set(f, !info.matrix_shapes.empty(), {&F::cooperativeMatrix});
  set(f, true,
      {&F::subgroupSizeControl, &F::computeFullSubgroups, &F::subgroupBroadcastDynamicId,
       &F::shaderSubgroupExtendedTypes, &F::shaderSubgroupUniformControlFlow, &F::shaderSubgroupRotate,
       &F::shaderSubgroupRotateClustered});
}

}  // namespace

Features features_of(const pipe::DeviceInfo& info) {
  Features features{};
  set_api(features, info);
  set_descriptors(features, info);
  set_images(features, info);
  set_memory(features);
  set_arithmetic(features, info);
  set_subgroups(features, info);
  return features;
}

}  // namespace spinir::icd
