// The layer's side of the loader's interface, and the calls that it intercepts.

#include <algorithm>

#include "drivers/layer/substitution.h"
#include "pipe/vulkan/target.h"
// It needs the settings of pipe/vulkan/api.h.
#include <vulkan/vk_layer.h>

namespace spinir::layer {
namespace {

using pipe::vulkan::DeviceFunctions;
using pipe::vulkan::InstanceFunctions;
using Callbacks = const VkAllocationCallbacks*;

struct Instance {
  uint32_t version;
  InstanceFunctions next;
};

/// The state of each instance or device. It is never destroyed, since applications call Vulkan while they exit.
template <class State>
Table<void*, State>& table() {
  static union Storage {
    ~Storage() {}
    Table<void*, State> table{};
  } storage;
  return storage.table;
}

/// A dispatchable object starts with the loader's table, which an instance shares with its physical devices.
void* key_of(const void* handle) { return *static_cast<void* const*>(handle); }

std::shared_ptr<Device> state_of(VkDevice device) { return table<Device>().find(key_of(device)); }

template <class Function>
VkResult guarded(const Function& function) {
  try {
    return function();
  } catch (const std::bad_alloc&) {
    return VK_ERROR_OUT_OF_HOST_MEMORY;
  }
}

/// Takes this layer's link off the loader's list, which leaves the next one first.
template <class Info>
auto take_link(const void* chain, VkStructureType type) {
  const Info* info = pipe::vulkan::find_in_chain<Info>(chain, type);
  while (info->function != VK_LAYER_LINK_INFO) info = pipe::vulkan::find_in_chain<Info>(info->pNext, type);
  auto& first = const_cast<Info*>(info)->u.pLayerInfo;
  return *std::exchange(first, first->pNext);
}

VkResult create_instance(const VkInstanceCreateInfo* info, Callbacks callbacks, VkInstance* instance) {
  const auto link = take_link<VkLayerInstanceCreateInfo>(info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO);
  const auto create =
      reinterpret_cast<PFN_vkCreateInstance>(link.pfnNextGetInstanceProcAddr(nullptr, "vkCreateInstance"));
  if (const VkResult result = create(info, callbacks, instance); result != VK_SUCCESS) return result;
  return guarded([&] {
    const auto find = [link, handle = *instance](const char* name) {
      return link.pfnNextGetInstanceProcAddr(handle, name);
    };
    const uint32_t version = info->pApplicationInfo ? info->pApplicationInfo->apiVersion : VK_API_VERSION_1_0;
    table<Instance>().insert(key_of(*instance), std::make_shared<Instance>(Instance{version, {find}}));
    return VK_SUCCESS;
  });
}

void destroy_instance(VkInstance instance, Callbacks callbacks) {
  if (!instance) return;
  const std::shared_ptr<Instance> state = table<Instance>().find(key_of(instance));
  table<Instance>().erase(key_of(instance));
  state->next.vkDestroyInstance(instance, callbacks);
}

VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo* info, Callbacks callbacks,
                       VkDevice* device) {
  const auto link = take_link<VkLayerDeviceCreateInfo>(info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
  const std::shared_ptr<Instance> instance = table<Instance>().find(key_of(physical));
  return guarded([&] {
    const Compiler compiler(pipe::vulkan::target_of(instance->next, instance->version, physical, *info));
    const VkResult result = instance->next.vkCreateDevice(physical, info, callbacks, device);
    if (result != VK_SUCCESS) return result;
    const auto find = [link, handle = *device](const char* name) {
      return link.pfnNextGetDeviceProcAddr(handle, name);
    };
    table<Device>().insert(key_of(*device), std::make_shared<Device>(*device, find, compiler));
    return VK_SUCCESS;
  });
}

void destroy_device(VkDevice device, Callbacks callbacks) {
  if (!device) return;
  const std::shared_ptr<Device> state = state_of(device);
  table<Device>().erase(key_of(device));
  state->next.vkDestroyDevice(device, callbacks);
}

VkResult create_module(VkDevice device, const VkShaderModuleCreateInfo* info, Callbacks callbacks,
                       VkShaderModule* module) {
  return guarded([&] {
    const std::shared_ptr<Device> state = state_of(device);
    auto words = std::make_shared<const Words>(info->pCode, info->pCode + info->codeSize / sizeof(uint32_t));
    const VkResult result = state->next.vkCreateShaderModule(device, info, callbacks, module);
    if (result == VK_SUCCESS) state->modules.insert(*module, std::move(words));
    return result;
  });
}

void destroy_module(VkDevice device, VkShaderModule module, Callbacks callbacks) {
  const std::shared_ptr<Device> state = state_of(device);
  state->modules.erase(module);
  state->next.vkDestroyShaderModule(device, module, callbacks);
}

/// Calls `create` with the next layer's functions and the recompiled infos.
template <class Info, class Handle, class Create>
VkResult create_recompiled(VkDevice device, uint32_t count, const Info* infos, Handle* created, const Create& create) {
  std::fill_n(created, count, Handle{});
  return guarded([&] {
    const std::shared_ptr<Device> state = state_of(device);
    Substitution substitution(*state);
    const Info* recompiled = substitution.of(infos, count);
    return state->compiler.strict && !substitution.is_complete() ? VK_ERROR_UNKNOWN : create(state->next, recompiled);
  });
}

template <auto Function, class Info>
VkResult create_pipelines(VkDevice device, VkPipelineCache cache, uint32_t count, const Info* infos,
                          Callbacks callbacks, VkPipeline* pipelines) {
  return create_recompiled(device, count, infos, pipelines, [&](const DeviceFunctions& next, const Info* recompiled) {
    return (next.*Function)(device, cache, count, recompiled, callbacks, pipelines);
  });
}

// The recompiled infos end with the call, so it is never deferred.
VkResult create_ray_pipelines(VkDevice device, VkDeferredOperationKHR operation, VkPipelineCache cache, uint32_t count,
                              const VkRayTracingPipelineCreateInfoKHR* infos, Callbacks callbacks,
                              VkPipeline* pipelines) {
  return create_recompiled(device, count, infos, pipelines, [&](const DeviceFunctions& next, const auto* recompiled) {
    const VkResult result =
        next.vkCreateRayTracingPipelinesKHR(device, VK_NULL_HANDLE, cache, count, recompiled, callbacks, pipelines);
    return operation && result == VK_SUCCESS ? VK_OPERATION_NOT_DEFERRED_KHR : result;
  });
}

VkResult create_shaders(VkDevice device, uint32_t count, const VkShaderCreateInfoEXT* infos, Callbacks callbacks,
                        VkShaderEXT* shaders) {
  return create_recompiled(device, count, infos, shaders, [&](const DeviceFunctions& next, const auto* recompiled) {
    return next.vkCreateShadersEXT(device, count, recompiled, callbacks, shaders);
  });
}

PFN_vkVoidFunction get_instance_function(VkInstance instance, const char* name);
PFN_vkVoidFunction get_device_function(VkDevice device, const char* name);

#define SPINIR_HOOK(function, ...) \
  if (name == #function) return reinterpret_cast<PFN_vkVoidFunction>(static_cast<PFN_##function>(__VA_ARGS__))

PFN_vkVoidFunction instance_hook(std::string_view name) {
  SPINIR_HOOK(vkGetInstanceProcAddr, get_instance_function);
  SPINIR_HOOK(vkCreateInstance, create_instance);
  SPINIR_HOOK(vkDestroyInstance, destroy_instance);
  SPINIR_HOOK(vkCreateDevice, create_device);
  return nullptr;
}

PFN_vkVoidFunction device_hook(std::string_view name) {
  SPINIR_HOOK(vkGetDeviceProcAddr, get_device_function);
  SPINIR_HOOK(vkDestroyDevice, destroy_device);
  SPINIR_HOOK(vkCreateShaderModule, create_module);
  SPINIR_HOOK(vkDestroyShaderModule, destroy_module);
  SPINIR_HOOK(vkCreateComputePipelines, create_pipelines<&DeviceFunctions::vkCreateComputePipelines>);
  SPINIR_HOOK(vkCreateGraphicsPipelines, create_pipelines<&DeviceFunctions::vkCreateGraphicsPipelines>);
  SPINIR_HOOK(vkCreateRayTracingPipelinesNV, create_pipelines<&DeviceFunctions::vkCreateRayTracingPipelinesNV>);
  SPINIR_HOOK(vkCreateRayTracingPipelinesKHR, create_ray_pipelines);
  SPINIR_HOOK(vkCreateShadersEXT, create_shaders);
  return nullptr;
}

#undef SPINIR_HOOK

/// A function that the next layer lacks stays missing.
PFN_vkVoidFunction intercept(const char* name, PFN_vkVoidFunction next) {
  const PFN_vkVoidFunction hook = device_hook(name);
  return next && hook ? hook : next;
}

PFN_vkVoidFunction get_instance_function(VkInstance instance, const char* name) {
  if (const PFN_vkVoidFunction hook = instance_hook(name)) return hook;
  const std::shared_ptr<Instance> state = instance ? table<Instance>().find(key_of(instance)) : nullptr;
  return state ? intercept(name, state->next.find(name)) : nullptr;
}

PFN_vkVoidFunction get_device_function(VkDevice device, const char* name) {
  const std::shared_ptr<Device> state = state_of(device);
  return state ? intercept(name, state->next.find(name)) : nullptr;
}

}  // namespace
}  // namespace spinir::layer

extern "C" [[gnu::visibility("default")]] VkResult vkNegotiateLoaderLayerInterfaceVersion(
    VkNegotiateLayerInterface* interface) {
  constexpr uint32_t kInterfaceVersion = 2;
  if (interface->loaderLayerInterfaceVersion < kInterfaceVersion) return VK_ERROR_INITIALIZATION_FAILED;
  interface->loaderLayerInterfaceVersion = kInterfaceVersion;
  interface->pfnGetInstanceProcAddr = spinir::layer::get_instance_function;
  interface->pfnGetDeviceProcAddr = spinir::layer::get_device_function;
  interface->pfnGetPhysicalDeviceProcAddr = nullptr;
  return VK_SUCCESS;
}
