#include "drivers/vulkan/instance.h"

#include "pipe/environment.h"

namespace spinir::icd {

struct DebugUtilsMessengerEXT : Object {
  DebugUtilsMessengerEXT(Instance& owner, const VkDebugUtilsMessengerCreateInfoEXT& info) : instance(owner) {
    const std::lock_guard lock(instance.mutex);
    place = instance.messengers.insert(instance.messengers.end(), {info});
  }
  ~DebugUtilsMessengerEXT() override {
    const std::lock_guard lock(instance.mutex);
    instance.messengers.erase(place);
  }

  Instance& instance;
  std::list<Messenger>::iterator place;
};

void check_extensions(std::span<const char* const> names, const std::vector<VkExtensionProperties>& offered) {
  for (const std::string_view name : names) {
    if (std::ranges::none_of(offered, [&](const VkExtensionProperties& one) { return one.extensionName == name; }))
      throw Failure(VK_ERROR_EXTENSION_NOT_PRESENT, concat("there is no extension ", name));
  }
}

Instance::Instance(const VkInstanceCreateInfo& info) {
  check_extensions({info.ppEnabledExtensionNames, info.enabledExtensionCount}, instance_extensions());
  if (info.pApplicationInfo) api_version = std::max(api_version, info.pApplicationInfo->apiVersion);
}

std::vector<Messenger> Instance::current_messengers() {
  const std::lock_guard lock(mutex);
  return {messengers.begin(), messengers.end()};
}

void Instance::deliver(const Message& message) {
  bool is_taken = false;
  for (const Messenger& messenger : current_messengers()) is_taken |= messenger.offer(message);
  if (!is_taken) print(message);
}

std::list<PhysicalDevice>& Instance::physical_devices() {
  std::call_once(searched_, [this] {
    try {
      const pipe::ShaderOptions checks = pipe::checks_from_environment();
      // pipe's own Vulkan device would find this driver again.
      for (pipe::DeviceEntry& entry : pipe::offered_devices("vulkan")) {
        if (entry.info.shaders) physical_devices_.emplace_back(*this, std::move(entry), checks);
      }
    } catch (const Error& error) {
      // A failure would make the loader hide the devices of other drivers too.
      deliver(Message::of(error));
    }
  });
  return physical_devices_;
}

VkResult create_instance(const VkInstanceCreateInfo& info, VkInstance& instance) { return create(instance, info); }

VkResult enumerate_instance_version(uint32_t& version) {
  version = kApiVersion;
  return VK_SUCCESS;
}

VkResult enumerate_instance_extension_properties(const char* layer, uint32_t& count, VkExtensionProperties* output) {
  return layer ? VK_ERROR_LAYER_NOT_PRESENT : enumerate(instance_extensions(), count, output);
}

VkResult enumerate_instance_layer_properties(uint32_t& count, VkLayerProperties* output) {
  return enumerate({}, count, output);
}

VkResult enumerate_physical_devices(Instance& instance, uint32_t& count, VkPhysicalDevice* output) {
  auto next = instance.physical_devices().begin();
  return enumerate(instance.physical_devices().size(), count, output,
                   [&](VkPhysicalDevice& handle, size_t) { handle = handle_of<VkPhysicalDevice>(*next++); });
}

VkResult enumerate_physical_device_groups(Instance& instance, uint32_t& count,
                                          VkPhysicalDeviceGroupProperties* output) {
  auto next = instance.physical_devices().begin();
  return enumerate(instance.physical_devices().size(), count, output,
                   [&](VkPhysicalDeviceGroupProperties& group, size_t) {
                     group = {group.sType, group.pNext, 1, {handle_of<VkPhysicalDevice>(*next++)}};
                   });
}

VkResult create_debug_utils_messenger_ext(Instance& instance, const VkDebugUtilsMessengerCreateInfoEXT& info,
                                          VkDebugUtilsMessengerEXT& messenger) {
  return create(messenger, instance, info);
}

void submit_debug_utils_message_ext(Instance& instance, VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                                    VkDebugUtilsMessageTypeFlagsEXT types,
                                    const VkDebugUtilsMessengerCallbackDataEXT& data) {
  for (const Messenger& messenger : instance.current_messengers()) messenger.offer(severity, types, data);
}

}  // namespace spinir::icd
