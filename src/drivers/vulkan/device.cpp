#include "drivers/vulkan/device.h"

namespace spinir::icd {

Queue::Queue(Device& owner) : device(owner), pipe(owner.pipe.create_queue()) {}

Device::Device(PhysicalDevice& adapter, const VkDeviceCreateInfo& info)
    : physical(adapter), enabled(requested_features(info, adapter.features)), pipe(adapter.open()) {
  const std::span names(info.ppEnabledExtensionNames, info.enabledExtensionCount);
  check_extensions(names, device_extensions(physical.features));
  extensions_.assign(names.begin(), names.end());
  for (const VkDeviceQueueCreateInfo& family : std::span(info.pQueueCreateInfos, info.queueCreateInfoCount)) {
    if (family.queueFamilyIndex != 0 || family.queueCount > kQueueCount)
      throw Failure(VK_ERROR_INITIALIZATION_FAILED, concat("the device has one family of ", kQueueCount, " queues"));
    for (uint32_t i = 0; i < family.queueCount; ++i) queues.push_back(std::make_unique<Queue>(*this));
  }
}

Device::~Device() {
  queues.clear();
  status();
}

bool Device::has_extension(std::string_view extension) const {
  return std::ranges::find(extensions_, extension) != extensions_.end();
}

void Device::post(Message message) {
  const std::lock_guard lock(mutex);
  // What follows the first fault is likely to be its consequence.
  if (is_lost_) return;
  is_lost_ = message.severity == VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT;
  posted_.push_back(std::move(message));
}

VkResult Device::status(VkResult otherwise) {
  std::unique_lock lock(mutex);
  const std::vector<Message> messages = std::exchange(posted_, {});
  const VkResult result = is_lost_ ? VK_ERROR_DEVICE_LOST : otherwise;
  lock.unlock();
  for (const Message& message : messages) physical.instance.deliver(message);
  return result;
}

VkResult create_device(PhysicalDevice& physical, const VkDeviceCreateInfo& info, VkDevice& device) {
  return create(device, physical, info);
}

void get_device_queue(Device& device, uint32_t family, uint32_t index, VkQueue& queue) {
  queue = family == 0 && index < device.queues.size() ? handle_of<VkQueue>(*device.queues[index]) : VK_NULL_HANDLE;
}

void get_device_queue2(Device& device, const VkDeviceQueueInfo2& info, VkQueue& queue) {
  queue = VK_NULL_HANDLE;
  if (info.flags == 0) get_device_queue(device, info.queueFamilyIndex, info.queueIndex, queue);
}

VkResult queue_wait_idle(Queue& queue) {
  queue.pipe->finish();
  return queue.device.status();
}

VkResult device_wait_idle(Device& device) {
  for (const std::unique_ptr<Queue>& queue : device.queues) queue->pipe->finish();
  return device.status();
}

VkResult create_private_data_slot(Device& device, const VkPrivateDataSlotCreateInfo&, VkPrivateDataSlot& slot) {
  return create(slot, device.private_data_slots++);
}

VkResult set_private_data(Device& device, VkObjectType, uint64_t object, PrivateDataSlot& slot, uint64_t data) {
  const std::lock_guard lock(device.mutex);
  object_at(object)->private_data[slot.serial] = data;
  return VK_SUCCESS;
}

void get_private_data(Device& device, VkObjectType, uint64_t object, PrivateDataSlot& slot, uint64_t& data) {
  const std::lock_guard lock(device.mutex);
  const std::map<uint64_t, uint64_t>& kept = object_at(object)->private_data;
  const auto found = kept.find(slot.serial);
  data = found != kept.end() ? found->second : 0;
}

// Messages name pipelines alone. Other handles may be the loader's, such as those of surfaces.
VkResult set_debug_utils_object_name_ext(Device&, const VkDebugUtilsObjectNameInfoEXT& info) {
  if (info.objectType == VK_OBJECT_TYPE_PIPELINE)
    object_at(info.objectHandle)->name = info.pObjectName ? info.pObjectName : "";
  return VK_SUCCESS;
}

}  // namespace spinir::icd
