#pragma once

#include "drivers/vulkan/capabilities.h"
#include "drivers/vulkan/entry_points.h"
#include "pipe/loader.h"

namespace spinir::icd {

constexpr uint32_t kApiVersion = VK_MAKE_API_VERSION(0, 1, 3, VK_HEADER_VERSION);
constexpr uint32_t kQueueCount = 8;
constexpr uint32_t kMaxDescriptors = 1 << 20;  ///< Of any kind, in a set or in a pipeline.
constexpr uint32_t kMaxInlineBlockSize = 4096;
constexpr uint32_t kMaxPushConstantsSize = 256;
/// Of a buffer or an image in its memory.
constexpr uint32_t kResourceAlignment = 256;

struct PhysicalDevice : Object {
  PhysicalDevice(Instance& owner, pipe::DeviceEntry entry, const pipe::ShaderOptions& asked);

  const pipe::DeviceInfo& info() const { return entry_.info; }
  /// The device itself, which logical devices share. It is opened when it is first needed.
  pipe::Device& open();

  Instance& instance;
  const pipe::ShaderOptions checks;
  const Features features;
  const Properties properties;
  const VkPhysicalDeviceMemoryProperties memory;

 private:
  pipe::DeviceEntry entry_;
  std::once_flag opened_;
  std::unique_ptr<pipe::Device> device_;
};

Features features_of(const pipe::DeviceInfo& info);
Properties properties_of(const pipe::DeviceInfo& info);
VkSampleCountFlags sample_counts(const pipe::DeviceInfo& info);

}  // namespace spinir::icd
