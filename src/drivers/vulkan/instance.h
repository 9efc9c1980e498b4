#pragma once

#include <list>
#include <mutex>

#include "drivers/vulkan/message.h"
#include "drivers/vulkan/physical_device.h"

namespace spinir::icd {

struct Instance : Object {
  explicit Instance(const VkInstanceCreateInfo& info);

  /// Gives a message to the messengers that want it, or else prints it.
  void deliver(const Message& message);
  std::vector<Messenger> current_messengers();
  /// They are looked for on the first call, since starting CUDA takes a while.
  std::list<PhysicalDevice>& physical_devices();

  uint32_t api_version = VK_API_VERSION_1_0;
  std::mutex mutex;
  std::list<Messenger> messengers;

 private:
  std::once_flag searched_;
  std::list<PhysicalDevice> physical_devices_;
};

/// Throws unless every name is that of an offered extension.
void check_extensions(std::span<const char* const> names, const std::vector<VkExtensionProperties>& offered);

}  // namespace spinir::icd
