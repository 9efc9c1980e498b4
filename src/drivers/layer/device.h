#pragma once

#include <memory>
#include <mutex>
#include <unordered_map>

#include "drivers/layer/compiler.h"

namespace spinir::layer {

/// What the layer knows of each of some Vulkan objects. Thread-safe.
template <class Key, class Value>
class Table {
 public:
  void insert(Key key, std::shared_ptr<Value> value) {
    const std::lock_guard lock(mutex_);
    values_[key] = std::move(value);
  }

  /// Null for an unknown key.
  std::shared_ptr<Value> find(Key key) const {
    const std::lock_guard lock(mutex_);
    const auto found = values_.find(key);
    return found != values_.end() ? found->second : nullptr;
  }

  void erase(Key key) {
    const std::lock_guard lock(mutex_);
    values_.erase(key);
  }

 private:
  mutable std::mutex mutex_;
  std::unordered_map<Key, std::shared_ptr<Value>> values_;
};

struct Device {
  Device(VkDevice device, pipe::vulkan::FindFunction find, Compiler recompiler)
      : handle(device), next{std::move(find)}, compiler(std::move(recompiler)) {}

  VkDevice handle;
  pipe::vulkan::DeviceFunctions next;
  Compiler compiler;
  /// The driver gets each module as it is. Only a pipeline tells the entry point and the specialisation.
  Table<VkShaderModule, const Words> modules;
};

}  // namespace spinir::layer
