#include "pipe/vulkan/instance.h"

#include <dlfcn.h>

#include <algorithm>

#include "pipe/vulkan/registry.h"
#include "spinir/util/error.h"

namespace spinir::pipe::vulkan {
namespace {

struct Extension {
  const char* name;
  VkStructureType features{};
};

// They widen what a compute shader can do, and none depends on more than Vulkan 1.2 or the one before it.
constexpr Extension kWanted[] = {
    {"VK_EXT_shader_atomic_float", VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT},
    {"VK_EXT_shader_atomic_float2", VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_2_FEATURES_EXT},
    {"VK_EXT_shader_image_atomic_int64", VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_IMAGE_ATOMIC_INT64_FEATURES_EXT},
    {"VK_EXT_shader_subgroup_ballot"},
    {"VK_EXT_shader_subgroup_vote"},
    {"VK_KHR_compute_shader_derivatives", VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COMPUTE_SHADER_DERIVATIVES_FEATURES_KHR},
    {"VK_KHR_cooperative_matrix", VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR},
    {"VK_KHR_shader_bfloat16", VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_BFLOAT16_FEATURES_KHR},
    {"VK_KHR_shader_clock", VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CLOCK_FEATURES_KHR},
    {"VK_KHR_shader_float_controls2", VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_FLOAT_CONTROLS_2_FEATURES},
    {"VK_KHR_shader_maximal_reconvergence",
     VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_MAXIMAL_RECONVERGENCE_FEATURES_KHR},
    {"VK_KHR_shader_quad_control", VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_QUAD_CONTROL_FEATURES_KHR},
    {"VK_KHR_shader_subgroup_rotate", VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SUBGROUP_ROTATE_FEATURES},
    {"VK_KHR_shader_subgroup_uniform_control_flow",
     VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SUBGROUP_UNIFORM_CONTROL_FLOW_FEATURES_KHR},
    {"VK_KHR_shader_untyped_pointers", VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_UNTYPED_POINTERS_FEATURES_KHR},
    {"VK_KHR_workgroup_memory_explicit_layout",
     VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_WORKGROUP_MEMORY_EXPLICIT_LAYOUT_FEATURES_KHR},
};

/// Calls one of the functions that first give a count and then a list.
template <class Item, class Function, class... Arguments>
std::vector<Item> enumerate(Function function, Arguments... arguments) {
  uint32_t count = 0;
  function(arguments..., &count, nullptr);
  std::vector<Item> items(count);
  function(arguments..., &count, items.data());
  items.resize(count);
  return items;
}

template <class Head, class Link>
void chain(Head& head, Link& link) {
  link.pNext = static_cast<decltype(link.pNext)>(std::exchange(head.pNext, &link));
}

}  // namespace

void check(VkResult result, std::string_view action) {
  if (result >= VK_SUCCESS) return;
  const bool is_full = result == VK_ERROR_OUT_OF_HOST_MEMORY || result == VK_ERROR_OUT_OF_DEVICE_MEMORY;
  const ErrorCode other = result == VK_ERROR_DEVICE_LOST ? ErrorCode::fault : ErrorCode::unsupported;
  fail(is_full ? ErrorCode::limit : other, "Vulkan cannot ", action, ": ", result_name(result));
}

std::shared_ptr<const Instance> Instance::open() {
  // It is never closed, since drivers may leave threads behind.
  void* loader = dlopen("libvulkan.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!loader) return nullptr;
  const auto find = reinterpret_cast<PFN_vkGetInstanceProcAddr>(dlsym(loader, "vkGetInstanceProcAddr"));
  const VkApplicationInfo application{
      .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .pEngineName = "spinir", .apiVersion = kVersion};
  const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};
  VkInstance handle = VK_NULL_HANDLE;
  if (reinterpret_cast<PFN_vkCreateInstance>(find(nullptr, "vkCreateInstance"))(&info, nullptr, &handle) != VK_SUCCESS)
    return nullptr;
  return std::shared_ptr<Instance>(new Instance{handle, {[=](const char* name) { return find(handle, name); }}});
}

std::vector<std::shared_ptr<const Adapter>> Adapter::list() {
  std::vector<std::shared_ptr<const Adapter>> adapters;
  const std::shared_ptr<const Instance> instance = Instance::open();
  if (!instance) return adapters;
  const InstanceFunctions& vk = instance->vk;
  for (VkPhysicalDevice physical : enumerate<VkPhysicalDevice>(vk.vkEnumeratePhysicalDevices, instance->handle)) {
    VkPhysicalDeviceProperties properties{};
    vk.vkGetPhysicalDeviceProperties(physical, &properties);
    const auto families = enumerate<VkQueueFamilyProperties>(vk.vkGetPhysicalDeviceQueueFamilyProperties, physical);
    const auto family =
        std::ranges::find_if(families, [](const auto& one) { return (one.queueFlags & VK_QUEUE_COMPUTE_BIT) != 0; });
    if (properties.apiVersion >= VK_API_VERSION_1_2 && family != families.end())
      adapters.push_back(std::make_shared<Adapter>(instance, physical, family - families.begin()));
  }
  return adapters;
}

Adapter::Adapter(std::shared_ptr<const Instance> owner, VkPhysicalDevice physical, uint32_t family)
    : instance(std::move(owner)), handle(physical), queue_family(family) {
  const InstanceFunctions& vk = instance->vk;
  const auto offered = enumerate<VkExtensionProperties>(vk.vkEnumerateDeviceExtensionProperties, handle, nullptr);
  const auto offers = [&](std::string_view name) {
    return std::ranges::any_of(offered, [&](const auto& extension) { return name == extension.extensionName; });
  };
  vk.vkGetPhysicalDeviceProperties(handle, &properties.properties);
  chain(properties, properties11);
  chain(properties, properties12);
  chain(features, features11);
  chain(features, features12);
  if (properties.properties.apiVersion >= VK_API_VERSION_1_3) {
    chain(properties, properties13);
    chain(features, features13);
  }
  has_pci_address = offers(VK_EXT_PCI_BUS_INFO_EXTENSION_NAME);
  if (has_pci_address) chain(properties, pci);
  if (offers(VK_EXT_PHYSICAL_DEVICE_DRM_EXTENSION_NAME)) chain(properties, drm);
  if (offers(VK_EXT_ROBUSTNESS_2_EXTENSION_NAME)) {
    extensions.push_back(VK_EXT_ROBUSTNESS_2_EXTENSION_NAME);
    chain(features, robustness);
  }
  for (const Extension& extension : kWanted) {
    if (!offers(extension.name)) continue;
    extensions.push_back(extension.name);
    if (const size_t size = structure_size(extension.features); size != 0)
      chain(features, *new (other_features_.emplace_back(size).data()) VkBaseOutStructure{extension.features});
  }
  vk.vkGetPhysicalDeviceProperties2(handle, &properties);
  vk.vkGetPhysicalDeviceMemoryProperties(handle, &memory);
  timestamp_bits = enumerate<VkQueueFamilyProperties>(vk.vkGetPhysicalDeviceQueueFamilyProperties, handle)[family]
                       .timestampValidBits;
  query_features();
}

void Adapter::query_features() {
  instance->vk.vkGetPhysicalDeviceFeatures2(handle, &features);
  // These have a cost, or may exclude robustBufferAccess.
  features11.protectedMemory = VK_FALSE;
  features12.bufferDeviceAddressCaptureReplay = VK_FALSE;
  features12.descriptorBindingUniformBufferUpdateAfterBind = VK_FALSE;
  features12.descriptorBindingStorageBufferUpdateAfterBind = VK_FALSE;
  features12.descriptorBindingUniformTexelBufferUpdateAfterBind = VK_FALSE;
  features12.descriptorBindingStorageTexelBufferUpdateAfterBind = VK_FALSE;
}

}  // namespace spinir::pipe::vulkan
