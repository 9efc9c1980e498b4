// What the loader sees of the driver: its exported functions, and the errors of its commands.
#include "drivers/vulkan/dispatch.h"

#include "drivers/vulkan/command_buffer.h"

namespace spinir::icd {
namespace {

/// From this version on, the loader itself refuses an API version that it lacks.
constexpr uint32_t kOldestLoaderInterface = 5;

template <class Predicate>
PFN_vkVoidFunction find_command(std::string_view name, const Predicate& is_visible) {
  const auto first = std::ranges::lower_bound(named_commands(), name, {}, &NamedCommand::name);
  const auto last = std::ranges::upper_bound(named_commands(), name, {}, &NamedCommand::name);
  const auto found = std::find_if(first, last, is_visible);
  return found != last ? found->function : nullptr;
}

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL get_device_proc_addr(VkDevice handle, const char* name) {
  if (std::string_view(name) == "vkGetDeviceProcAddr")
    return reinterpret_cast<PFN_vkVoidFunction>(get_device_proc_addr);
  const Device& device = *object_of(handle);
  return find_command(name, [&](const NamedCommand& command) {
    // Only maintenance5 promises null for a newer version than the application asked for, and programs rely on that.
    if (device.enabled.maintenance5 && command.version > device.physical.instance.api_version) return false;
    return command.level == Level::device &&
           (command.device_extension.empty() || device.has_extension(command.device_extension));
  });
}

}  // namespace

VkResult report_exception(const char* command, Instance* instance) noexcept {
  try {
    try {
      throw;
    } catch (const Error& error) {
      Message message = Message::of(error);
      message.text = concat(command, ": ", message.text);
      if (instance)
        instance->deliver(message);
      else
        print(message);
      const auto* failure = dynamic_cast<const Failure*>(&error);
      return failure ? failure->result : VK_ERROR_UNKNOWN;
    }
  } catch (const std::bad_alloc&) {
    return VK_ERROR_OUT_OF_HOST_MEMORY;
  } catch (...) {
    return VK_ERROR_UNKNOWN;
  }
}

VkResult report_exception(const char* command, Instance& instance) noexcept {
  return report_exception(command, &instance);
}
VkResult report_exception(const char* command, PhysicalDevice& physical) noexcept {
  return report_exception(command, physical.instance);
}
VkResult report_exception(const char* command, Device& device) noexcept {
  return report_exception(command, device.physical);
}
VkResult report_exception(const char* command, Queue& queue) noexcept {
  return report_exception(command, queue.device);
}
VkResult report_exception(const char* command, CommandBuffer& commands) noexcept {
  return commands.result = report_exception(command, commands.device);
}

void refuse_graphics() { throw Failure(VK_ERROR_FEATURE_NOT_PRESENT, "the driver has no graphics queue"); }

}  // namespace spinir::icd

using namespace spinir::icd;

#pragma GCC visibility push(default)
extern "C" {

VKAPI_ATTR VkResult VKAPI_CALL vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t* version) {
  if (*version < kOldestLoaderInterface) return VK_ERROR_INCOMPATIBLE_DRIVER;
  *version = std::min<uint32_t>(*version, CURRENT_LOADER_ICD_INTERFACE_VERSION);
  return VK_SUCCESS;
}

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL vk_icdGetPhysicalDeviceProcAddr(VkInstance /*instance*/, const char* name) {
  return find_command(name, [](const NamedCommand& command) { return command.level == Level::physical_device; });
}

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL vk_icdGetInstanceProcAddr(VkInstance instance, const char* name) {
  const std::pair<std::string_view, PFN_vkVoidFunction> finders[] = {
      {"vkGetDeviceProcAddr", reinterpret_cast<PFN_vkVoidFunction>(get_device_proc_addr)},
      {"vkGetInstanceProcAddr", reinterpret_cast<PFN_vkVoidFunction>(vk_icdGetInstanceProcAddr)},
      {"vk_icdGetPhysicalDeviceProcAddr", reinterpret_cast<PFN_vkVoidFunction>(vk_icdGetPhysicalDeviceProcAddr)},
      {"vk_icdNegotiateLoaderICDInterfaceVersion",
       reinterpret_cast<PFN_vkVoidFunction>(vk_icdNegotiateLoaderICDInterfaceVersion)},
  };
  for (const auto& [known, function] : finders) {
    if (known == name) return function;
  }
  return find_command(name, [&](const NamedCommand& command) { return instance || command.level == Level::global; });
}
}
#pragma GCC visibility pop
