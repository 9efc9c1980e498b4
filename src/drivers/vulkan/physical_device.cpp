#include "drivers/vulkan/physical_device.h"

#include <unistd.h>

namespace spinir::icd {
namespace {

constexpr VkQueueFamilyProperties kQueueFamily{.queueFlags = VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT,
                                               .queueCount = kQueueCount,
                                               .timestampValidBits = 64,
                                               .minImageTransferGranularity = {1, 1, 1}};

VkPhysicalDeviceMemoryProperties memory_of(const pipe::DeviceInfo& info) {
  constexpr VkMemoryPropertyFlags kLocal = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
  constexpr VkMemoryPropertyFlags kMapped =
      VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT | VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
  const VkMemoryHeap own{info.memory_size, VK_MEMORY_HEAP_DEVICE_LOCAL_BIT};
  if (info.kind == pipe::DeviceKind::cpu) return {1, {{kLocal | kMapped, 0}}, 1, {own}};
  // A GPU locks the pages that it maps, so the system must keep some.
  const VkMemoryHeap host{static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE) / 4 * 3};
  return {2, {{kLocal, 0}, {kMapped, 1}}, 2, {own, host}};
}

VkComponentTypeKHR component_of(nir::BaseType type) {
  using enum nir::BaseType;
  // In the order of Vulkan's values.
  constexpr std::array kTypes = {float16, float32, float64, int8, int16, int32, int64, uint8, uint16, uint32, uint64};
  return static_cast<VkComponentTypeKHR>(std::ranges::find(kTypes, type) - kTypes.begin());
}

}  // namespace

PhysicalDevice::PhysicalDevice(Instance& owner, pipe::DeviceEntry entry, const pipe::ShaderOptions& asked)
    : instance(owner),
      checks(asked),
      features(features_of(entry.info)),
      properties(properties_of(entry.info)),
      memory(memory_of(entry.info)),
      entry_(std::move(entry)) {}

pipe::Device& PhysicalDevice::open() {
  std::call_once(opened_, [this] {
    try {
      device_ = entry_.open();
    } catch (const Error& error) {
      throw Failure(VK_ERROR_INITIALIZATION_FAILED, error.message);
    }
  });
  return *device_;
}

void get_physical_device_features(PhysicalDevice& physical, VkPhysicalDeviceFeatures& features) {
  features = physical.features;
}

void get_physical_device_features2(PhysicalDevice& physical, VkPhysicalDeviceFeatures2& features) {
  features.features = physical.features;
  write_chain(physical.features, features.pNext);
}

void get_physical_device_properties(PhysicalDevice& physical, VkPhysicalDeviceProperties& properties) {
  properties = physical.properties;
}

void get_physical_device_properties2(PhysicalDevice& physical, VkPhysicalDeviceProperties2& properties) {
  properties.properties = physical.properties;
  write_chain(physical.properties, properties.pNext);
}

void get_physical_device_memory_properties(PhysicalDevice& physical, VkPhysicalDeviceMemoryProperties& memory) {
  memory = physical.memory;
}

void get_physical_device_memory_properties2(PhysicalDevice& physical, VkPhysicalDeviceMemoryProperties2& memory) {
  memory.memoryProperties = physical.memory;
}

void get_physical_device_queue_family_properties(PhysicalDevice&, uint32_t& count, VkQueueFamilyProperties* output) {
  enumerate({kQueueFamily}, count, output);
}

void get_physical_device_queue_family_properties2(PhysicalDevice&, uint32_t& count, VkQueueFamilyProperties2* output) {
  enumerate(1, count, output,
            [](VkQueueFamilyProperties2& family, size_t) { family.queueFamilyProperties = kQueueFamily; });
}

VkResult enumerate_device_extension_properties(PhysicalDevice& physical, const char* layer, uint32_t& count,
                                               VkExtensionProperties* output) {
  return layer ? VK_ERROR_LAYER_NOT_PRESENT : enumerate(device_extensions(physical.features), count, output);
}

VkResult enumerate_device_layer_properties(PhysicalDevice&, uint32_t& count, VkLayerProperties* output) {
  return enumerate({}, count, output);
}

VkResult get_physical_device_cooperative_matrix_properties_khr(PhysicalDevice& physical, uint32_t& count,
                                                               VkCooperativeMatrixPropertiesKHR* output) {
  std::vector<std::pair<pipe::MatrixShape, VkBool32>> products;
  for (const pipe::MatrixShape& shape : physical.info().matrix_shapes) {
    products.emplace_back(shape, VK_FALSE);
    if (component_of(shape.sums) >= VK_COMPONENT_TYPE_SINT8_KHR) products.emplace_back(shape, VK_TRUE);
  }
  return enumerate(products.size(), count, output, [&](VkCooperativeMatrixPropertiesKHR& product, size_t i) {
    const auto& [shape, saturates] = products[i];
    const VkComponentTypeKHR factors = component_of(shape.factors);
    const VkComponentTypeKHR sums = component_of(shape.sums);
    product = {product.sType, product.pNext,        shape.m, shape.n, shape.k, factors, factors, sums, sums,
               saturates,     VK_SCOPE_SUBGROUP_KHR};
  });
}

VkResult get_physical_device_tool_properties(PhysicalDevice&, uint32_t& count, VkPhysicalDeviceToolProperties* output) {
  return enumerate({}, count, output);
}

}  // namespace spinir::icd
