#pragma once

#include <atomic>

#include "drivers/vulkan/addresses.h"
#include "drivers/vulkan/instance.h"

namespace spinir::icd {

struct Queue : Object {
  explicit Queue(Device& owner);

  Device& device;
  const std::unique_ptr<pipe::Queue> pipe;
};

struct Device : Object {
  Device(PhysicalDevice& adapter, const VkDeviceCreateInfo& info);
  ~Device() override;

  bool has_extension(std::string_view extension) const;
  /// Keeps a message from a queue's thread for status(), since Vulkan calls messengers on the application's threads.
  /// An error loses the device.
  void post(Message message);
  /// Delivers what was posted, and returns `otherwise` unless the device is lost.
  VkResult status(VkResult otherwise = VK_SUCCESS);
  bool is_lost() const { return is_lost_; }

  PhysicalDevice& physical;
  const Features enabled;
  pipe::Device& pipe;
  AddressBook addresses;
  std::vector<std::unique_ptr<Queue>> queues;
  /// Guards what is posted, and the private data of all objects.
  std::mutex mutex;
  std::atomic<uint64_t> private_data_slots = 0;

 private:
  std::vector<std::string> extensions_;
  std::vector<Message> posted_;
  std::atomic<bool> is_lost_ = false;
};

struct PrivateDataSlot : Object {
  explicit PrivateDataSlot(uint64_t number) : serial(number) {}

  const uint64_t serial;
};

}  // namespace spinir::icd
