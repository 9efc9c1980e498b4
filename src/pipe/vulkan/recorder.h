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
  /// Has flush() store the time at which the commands so far were done.
  void stamp(std::shared_ptr<uint64_t> dest);
  /// Runs what was recorded and waits for it.
  void flush();

  const Context& context;

 private:
  struct Stamp {
    VkQueryPool pool;
    uint32_t query;
    std::shared_ptr<uint64_t> dest;
  };

  VkCommandBuffer begin();
  void read_stamps(std::span<const Stamp> stamps) const;
  void barrier(VkPipelineStageFlags stages, VkAccessFlags accesses);

  std::vector<std::shared_ptr<const void>> kept_;
  std::vector<Stamp> stamps_;
  VkCommandBuffer commands_ = VK_NULL_HANDLE;
};

// Each checks its command, and throws if it is wrong.
void record(Recorder& recorder, const Launch& command);
void record(Recorder& recorder, const Copy& command);
void record(Recorder& recorder, const CopyImage& command);
void record(Recorder& recorder, const Fill& command);
void record(Recorder& recorder, const FillImage& command);
void record(Recorder& recorder, const Timestamp& command);

}  // namespace spinir::pipe::vulkan
