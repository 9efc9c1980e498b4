#pragma once

#include "drivers/vulkan/entry_points.h"

namespace spinir::icd {

/// What a command takes first.
enum class Level : uint8_t { global, instance, physical_device, device };

struct NamedCommand {
  std::string_view name;
  PFN_vkVoidFunction function;
  Level level;
  uint32_t version;
  std::string_view device_extension;  ///< Empty if the name needs none.
};

/// Sorted by name. A name has a row for each version or extension that brings it.
std::span<const NamedCommand> named_commands();

/// Tells the application of the exception that `command` threw, and gives the result for it.
VkResult report_exception(const char* command, Instance* instance = nullptr) noexcept;
VkResult report_exception(const char* command, Instance& instance) noexcept;
VkResult report_exception(const char* command, PhysicalDevice& physical) noexcept;
VkResult report_exception(const char* command, Device& device) noexcept;
VkResult report_exception(const char* command, Queue& queue) noexcept;
/// vkEndCommandBuffer gives the result too.
VkResult report_exception(const char* command, CommandBuffer& commands) noexcept;

[[noreturn]] void refuse_graphics();

}  // namespace spinir::icd
