#pragma once

#include <mutex>

#include "backend/spirv/target.h"
#include "pipe/vulkan/instance.h"

namespace spinir::pipe::vulkan {

/// A Vulkan object that is destroyed with its last owner.
template <class Handle>
using Owned = std::shared_ptr<std::remove_pointer_t<Handle>>;

/// A logical device with its one queue.
class Context {
 public:
  explicit Context(std::shared_ptr<const Adapter> physical);
  ~Context() { vk.vkDestroyDevice(handle, nullptr); }

  /// Takes the two functions of a kind of object, such as vkCreateFence and vkDestroyFence.
  template <class Info, class Handle>
  Owned<Handle> create(VkResult (*make)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*),
                       void (*destroy)(VkDevice, Handle, const VkAllocationCallbacks*),
                       const std::type_identity_t<Info>& info, std::string_view action) const {
    Handle created = VK_NULL_HANDLE;
    check(make(handle, &info, nullptr, &created), action);
    return own(created, destroy);
  }

  template <class Handle>
  Owned<Handle> own(Handle object, void (*destroy)(VkDevice, Handle, const VkAllocationCallbacks*)) const {
    return {object, [destroy, device = handle](Handle doomed) { destroy(device, doomed, nullptr); }};
  }

  /// Memory of the first type with the `needed` and the `preferred` properties, or else with the `needed` alone.
  Owned<VkDeviceMemory> allocate(const VkMemoryRequirements& requirements, VkMemoryPropertyFlags needed,
                                 VkMemoryPropertyFlags preferred) const;
  /// Runs the commands and waits for them. Thread-safe.
  void run(VkCommandBuffer commands) const;

  std::shared_ptr<const Adapter> adapter;
  backend::spirv::Target target;
  VkDevice handle;
  DeviceFunctions vk;

 private:
  VkDevice create_device();

  VkQueue queue_ = VK_NULL_HANDLE;
  mutable std::mutex queue_mutex_;
};

}  // namespace spinir::pipe::vulkan
