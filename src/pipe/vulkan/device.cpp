#include "pipe/vulkan/device.h"

#include <sys/sysmacros.h>

#include <algorithm>

#include "pipe/clock.h"
#include "pipe/stream_queue.h"
#include "pipe/vulkan/formats.h"
#include "pipe/vulkan/kernels.h"
#include "pipe/vulkan/recorder.h"
#include "pipe/vulkan/render_nodes.h"
#include "pipe/vulkan/resources.h"
#include "pipe/vulkan/shader.h"

namespace spinir::pipe::vulkan {
namespace {

DeviceKind kind_of(VkPhysicalDeviceType type) {
  if (type == VK_PHYSICAL_DEVICE_TYPE_CPU) return DeviceKind::cpu;
  return type == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU ? DeviceKind::discrete_gpu : DeviceKind::integrated_gpu;
}

uint64_t memory_size(const VkPhysicalDeviceMemoryProperties& memory) {
  uint64_t size = 0;
  for (const VkMemoryHeap& heap : std::span(memory.memoryHeaps, memory.memoryHeapCount))
    size = std::max(size, (heap.flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT) != 0 ? heap.size : 0);
  return size;
}

DeviceInfo describe(const Adapter& adapter, std::span<const RenderNode> nodes) {
  const VkPhysicalDeviceProperties& properties = adapter.properties.properties;
  const VkPhysicalDeviceLimits& limits = adapter.limits();
  const uint32_t subgroup_size = adapter.properties11.subgroupSize;
  const bool sizes_vary = (adapter.properties13.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT) != 0;
  const auto* atomics = find_in_chain<VkPhysicalDeviceShaderAtomicFloatFeaturesEXT>(
      &adapter.features, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT);
  const auto* matrices = find_in_chain<VkPhysicalDeviceCooperativeMatrixFeaturesKHR>(
      &adapter.features, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR);
  const VkPhysicalDevicePCIBusInfoPropertiesEXT& pci = adapter.pci;
  const std::string_view missing = missing_for_kernels(adapter);
  DeviceInfo info{.driver = "vulkan",
                  .name = properties.deviceName,
                  .kind = kind_of(properties.deviceType),
                  .vendor_id = properties.vendorID,
                  .device_id = properties.deviceID,
                  .pci_address = adapter.has_pci_address
                                     ? pci_address(pci.pciDomain, pci.pciBus, pci.pciDevice, pci.pciFunction)
                                     : "",
                  .memory_size = memory_size(adapter.memory),
                  .max_buffer_size = max_buffer_size(adapter),
                  .max_shared_size = limits.maxComputeSharedMemorySize,
                  .max_invocations = limits.maxComputeWorkGroupInvocations,
                  .max_workgroup_size = std::to_array(limits.maxComputeWorkGroupSize),
                  .max_groups = std::to_array(limits.maxComputeWorkGroupCount),
                  .subgroup_size = subgroup_size,
                  .min_subgroup_size = sizes_vary ? adapter.properties13.minSubgroupSize : subgroup_size,
                  .max_subgroup_size = sizes_vary ? adapter.properties13.maxSubgroupSize : subgroup_size,
                  .max_image_size = std::min(limits.maxImageDimension1D, limits.maxImageDimension2D),
                  .max_image_size_3d = limits.maxImageDimension3D,
                  .max_image_layers = limits.maxImageArrayLayers,
                  .max_buffer_texels = limits.maxTexelBufferElements,
                  .shaders = true,
                  .kernels = missing.empty(),
                  .missing_for_kernels = std::string(missing),
                  .float16 = adapter.features12.shaderFloat16 == VK_TRUE,
                  .float64 = adapter.features.features.shaderFloat64 == VK_TRUE,
                  .flushes_doubles = flushes_doubles(adapter),
                  .int64_atomics = adapter.features12.shaderBufferInt64Atomics == VK_TRUE,
                  .float_atomics = atomics && atomics->shaderBufferFloat32AtomicAdd,
                  .cooperative_matrices = matrices && matrices->cooperativeMatrix};
  const VkPhysicalDeviceDrmPropertiesEXT& drm = adapter.drm;
  match_render_node(info, drm.hasRender ? makedev(drm.renderMajor, drm.renderMinor) : 0, nodes);
  return info;
}

void record(Recorder& recorder, const HostCall& command) {
  recorder.flush();
  command.function();
}

void run(const Context& context, std::span<const Command> commands) {
  Recorder recorder(context);
  try {
    for (const Command& command : commands) std::visit([&](const auto& one) { record(recorder, one); }, command);
  } catch (const Error&) {
    // The commands before the one that failed still count.
    recorder.flush();
    throw;
  }
  recorder.flush();
}

class VulkanDevice final : public Device {
 public:
  VulkanDevice(const std::shared_ptr<const Adapter>& adapter, DeviceInfo info)
      : context_(adapter), info_(std::move(info)) {}

  const DeviceInfo& info() const override { return info_; }
  uint64_t now() const override { return host_time(); }

  bool supports(TexelFormat format, bool storage) const override {
    const VkFormatFeatureFlags needed =
        storage ? VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT : VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT;
    return (properties_of(*context_.adapter, format).optimalTilingFeatures & needed) != 0;
  }

  std::shared_ptr<Buffer> create_buffer(uint64_t size, Placement placement) override {
    return std::make_shared<VulkanBuffer>(context_, size, placement);
  }
  std::shared_ptr<Buffer> wrap_host_memory(std::span<std::byte> /*memory*/) override {
    fail(ErrorCode::unsupported, "the Vulkan device cannot use the caller's memory");
  }
  std::shared_ptr<Image> create_image(const ImageInfo& info) override {
    return std::make_shared<VulkanImage>(context_, info);
  }
  std::shared_ptr<Shader> create_shader(nir::ShaderPtr shader, const ShaderOptions& options) override {
    if (backend::spirv::has_kernels(*shader))
      return create_kernels(*this, std::move(shader), kernel_target(*context_.adapter), options);
    if (backend::spirv::has_opencl_shaders(*shader)) {
      ShaderOptions as_lowered = options;
      as_lowered.optimize = false;
      return create_shader(backend::spirv::lower_opencl_shaders(*shader, kernel_target(*context_.adapter)), as_lowered);
    }
    return std::make_shared<VulkanShader>(context_, std::move(shader), options);
  }
  std::unique_ptr<Queue> create_queue() override {
    return make_blocking_queue([this](std::span<const Command> commands) { run(context_, commands); });
  }

 private:
  Context context_;
  DeviceInfo info_;
};

}  // namespace
}  // namespace spinir::pipe::vulkan

std::vector<spinir::pipe::DeviceEntry> spinir::pipe::probe_vulkan() {
  const std::vector<RenderNode> nodes = list_render_nodes();
  std::vector<DeviceEntry> devices;
  for (const auto& adapter : vulkan::Adapter::list()) {
    const DeviceInfo info = vulkan::describe(*adapter, nodes);
    const auto is_cpu = [](const DeviceEntry& device) { return device.info.kind == DeviceKind::cpu; };
    devices.insert(info.kind == DeviceKind::cpu ? devices.end() : std::ranges::find_if(devices, is_cpu),
                   {info, [adapter, info] { return std::make_unique<vulkan::VulkanDevice>(adapter, info); }});
  }
  return devices;
}
