#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <span>
#include <string>

#include "pipe/vulkan/api.h"
#include "spinir/util/error.h"

// These need the core's types.
#include <vulkan/vk_icd.h>
#include <vulkan/vulkan_beta.h>

/// A compute-only Vulkan driver on top of pipe.
namespace spinir::icd {

using pipe::vulkan::find_in_chain;

/// What a handle points at. The loader keeps its dispatch table in the first word.
struct Handle {
  VK_LOADER_DATA loader{ICD_LOADER_MAGIC};
};

struct Object : Handle {
  Object() = default;
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  virtual ~Object() = default;

  std::string name;                           ///< From VK_EXT_debug_utils.
  std::map<uint64_t, uint64_t> private_data;  ///< By the serial number of the slot.
};

/// `Type` is the object behind a type of handle.
template <class VkHandle>
struct HandleTraits;

template <class VkHandle>
Object* object_at(VkHandle handle) {
  return static_cast<Object*>(reinterpret_cast<Handle*>(handle));
}

template <class VkHandle>
auto* object_of(VkHandle handle) {
  return static_cast<typename HandleTraits<VkHandle>::Type*>(object_at(handle));
}

template <class VkHandle>
VkHandle handle_of(Object& object) {
  return reinterpret_cast<VkHandle>(static_cast<Handle*>(&object));
}

/// Makes an object that the application owns.
template <class VkHandle, class... Arguments>
VkResult create(VkHandle& handle, Arguments&&... arguments) {
  handle = handle_of<VkHandle>(*new typename HandleTraits<VkHandle>::Type(std::forward<Arguments>(arguments)...));
  return VK_SUCCESS;
}

/// An error for which Vulkan has a result of its own. Any other gives VK_ERROR_UNKNOWN.
struct Failure : Error {
  Failure(VkResult vulkan, std::string cause) : Error(ErrorCode::invalid, std::move(cause)), result(vulkan) {}

  VkResult result;
};

/// The first structure of a type in a chain that the driver fills in, or null.
template <class T>
T* find_output(void* chain, VkStructureType type) {
  return const_cast<T*>(find_in_chain<T>(chain, type));
}

/// Answers a query that is made twice, first for the count. `fill` gets an element of `output` and its index.
template <class T, class Fill>
VkResult enumerate(size_t available, uint32_t& count, T* output, const Fill& fill) {
  count = output ? std::min<size_t>(count, available) : available;
  for (uint32_t i = 0; output && i < count; ++i) fill(output[i], i);
  return count < available ? VK_INCOMPLETE : VK_SUCCESS;
}

template <class T>
VkResult enumerate(const std::vector<T>& items, uint32_t& count, T* output) {
  return enumerate(items.size(), count, output, [&](T& item, size_t i) { item = items[i]; });
}

template <size_t kSize>
void copy_text(char (&dest)[kSize], std::string_view text) {
  dest[text.copy(dest, kSize - 1)] = '\0';
}

}  // namespace spinir::icd
