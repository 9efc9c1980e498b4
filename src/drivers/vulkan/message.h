#pragma once

#include "drivers/vulkan/entry_points.h"

namespace spinir::icd {

/// What the driver has to say, as VK_EXT_debug_utils passes it on.
struct Message {
  /// With the source line or else the word offset in front, where known.
  static Message of(const Error& error);
  /// The same, with the pipeline and the labels of this message.
  Message saying(const Error& error) const;

  VkDebugUtilsMessageSeverityFlagBitsEXT severity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT;
  const char* id = "spinir-api";
  std::string text{};
  VkPipeline pipeline = VK_NULL_HANDLE;  ///< The one that was running.
  std::string pipeline_name{};
  std::vector<std::string> labels{};  ///< Of the command buffer, outermost first.
};

/// Where a message goes that no messenger wants: standard output for information, and else standard error.
void print(const Message& message);

struct Messenger {
  /// Returns whether it wanted the message.
  bool offer(VkDebugUtilsMessageSeverityFlagBitsEXT severity, VkDebugUtilsMessageTypeFlagsEXT types,
             const VkDebugUtilsMessengerCallbackDataEXT& data) const;
  bool offer(const Message& message) const;

  VkDebugUtilsMessengerCreateInfoEXT info;
};

}  // namespace spinir::icd
