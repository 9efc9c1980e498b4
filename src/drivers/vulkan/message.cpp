#include "drivers/vulkan/message.h"

#include <cstdio>

namespace spinir::icd {

Message Message::of(const Error& error) { return Message().saying(error); }

Message Message::saying(const Error& error) const {
  std::string place;
  if (error.line != 0)
    place = concat(error.file, ":", error.line, ": ");
  else if (error.word_offset)
    place = concat("word ", *error.word_offset, ": ");
  Message message = *this;
  message.id = error.code == ErrorCode::fault ? "spinir-fault" : "spinir-api";
  message.text = place + error.message;
  return message;
}

void print(const Message& message) {
  if (message.severity == VK_DEBUG_UTILS_MESSAGE_SEVERITY_INFO_BIT_EXT) {
    std::fwrite(message.text.data(), 1, message.text.size(), stdout);
    return;
  }
  const bool is_error = message.severity == VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT;
  std::string text = concat("spinir: ", is_error ? "error: " : "warning: ", message.text, "\n");
  if (!message.pipeline_name.empty()) text += concat("  in the pipeline '", message.pipeline_name, "'\n");
  for (const std::string& label : message.labels) text += concat("  under the label '", label, "'\n");
  std::fputs(text.c_str(), stderr);
}

bool Messenger::offer(VkDebugUtilsMessageSeverityFlagBitsEXT severity, VkDebugUtilsMessageTypeFlagsEXT types,
                      const VkDebugUtilsMessengerCallbackDataEXT& data) const {
  if ((info.messageSeverity & severity) == 0 || (info.messageType & types) == 0) return false;
  info.pfnUserCallback(severity, types, &data, info.pUserData);
  return true;
}

bool Messenger::offer(const Message& message) const {
  std::vector<VkDebugUtilsLabelEXT> labels;
  labels.reserve(message.labels.size());
  for (const std::string& label : message.labels)
    labels.push_back({VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, nullptr, label.c_str()});
  const VkDebugUtilsObjectNameInfoEXT pipeline{
      .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT,
      .objectType = VK_OBJECT_TYPE_PIPELINE,
      .objectHandle = reinterpret_cast<uintptr_t>(message.pipeline),
      .pObjectName = message.pipeline_name.empty() ? nullptr : message.pipeline_name.c_str()};
  // Many applications listen to one of the two types alone.
  return offer(message.severity,
               VK_DEBUG_UTILS_MESSAGE_TYPE_GENERAL_BIT_EXT | VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
               {.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CALLBACK_DATA_EXT,
                .pMessageIdName = message.id,
                .pMessage = message.text.c_str(),
                .cmdBufLabelCount = static_cast<uint32_t>(labels.size()),
                .pCmdBufLabels = labels.data(),
                .objectCount = message.pipeline ? 1U : 0U,
                .pObjects = &pipeline});
}

}  // namespace spinir::icd
