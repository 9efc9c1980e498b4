#pragma once

#include "pipe/commands.h"
#include "pipe/vulkan/context.h"

namespace spinir::pipe::vulkan {

/// Gathers commands in a command buffer until the host has to see their effects.
class Recorder {
 public:
  explicit Recorder(const Context& owner) : context(owner) {}

  /// Where to record one more command, which sees all that was written before it.
  VkCommandBuffer next();
  /// Holds an object that recorded commands use, until they are done.
  template <class T>
  T* keep(std::shared_ptr<T> object) {
    kept_.push_back(object);
    return object.get();
  }
  /// Runs what was recorded and waits for it.
  void flush();

  const Context& context;

 private:
  void barrier(VkPipelineStageFlags stages, VkAccessFlags accesses);

  std::vector<std::shared_ptr<const void>> kept_;
  VkCommandBuffer commands_ = VK_NULL_HANDLE;
};

// Each checks its command, and throws if it is wrong.
void record(Recorder& recorder, const Launch& command);
void record(Recorder& recorder, const Copy& command);
void record(Recorder& recorder, const CopyImage& command);
void record(Recorder& recorder, const Fill& command);
void record(Recorder& recorder, const FillImage& command);

}  // namespace spinir::pipe::vulkan
