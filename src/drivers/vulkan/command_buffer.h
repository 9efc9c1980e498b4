#pragma once

#include "drivers/vulkan/descriptor_set.h"
#include "drivers/vulkan/submission.h"

namespace spinir::icd {

/// A command, which adds itself to each submission of its command buffer.
using Step = std::function<void(Submission&)>;

struct Recording {
  /// Throws if something that it names has been destroyed.
  void replay(Submission& submission) const;

  std::vector<Step> steps;
  std::vector<std::weak_ptr<const void>> borrowed;
};

/// What is bound at a bind point.
struct Bound {
  struct Set {
    std::shared_ptr<Descriptors> contents;
    std::vector<uint32_t> dynamic_offsets{};
  };

  /// A launch of the pipeline with its descriptors as they are now, which is what updates after binding need. Its grid
  /// has one workgroup.
  pipe::Launch launch() const;

  Pipeline* pipeline = nullptr;
  std::vector<Set> sets;
  pipe::Bytes push_constants;  ///< In a snapshot alone.
};

struct CommandBuffer : Object {
  explicit CommandBuffer(Device& owner) : device(owner) {}

  void reset();
  void record(Step step) { recording_->steps.push_back(std::move(step)); }
  void record_command(pipe::Command command);
  std::shared_ptr<const Recording> recording() const { return recording_; }

  /// A pointer for a command that does not own its object, so that memory is free when the application frees it, even
  /// if an old command buffer names it. Each submission holds the object.
  template <class T>
  std::shared_ptr<T> borrow(const std::shared_ptr<T>& object) {
    recording_->borrowed.emplace_back(object);
    return {std::shared_ptr<T>(), object.get()};
  }
  pipe::BufferRange borrow(const pipe::BufferRange& range) { return {borrow(range.buffer), range.offset, range.size}; }

  Bound& bound(VkPipelineBindPoint point) { return bound_[point]; }
  /// A copy for a dispatch, with the push constants. Throws if no pipeline is bound.
  Bound snapshot(VkPipelineBindPoint point);

  Device& device;
  VkResult result = VK_SUCCESS;  ///< Of the last command that failed.
  std::array<std::byte, kMaxPushConstantsSize> push_constants{};

 private:
  std::shared_ptr<Recording> recording_ = std::make_shared<Recording>();
  std::map<VkPipelineBindPoint, Bound> bound_;
};

struct CommandPool : Object {
  std::unordered_map<VkCommandBuffer, std::unique_ptr<CommandBuffer>> buffers;
};

}  // namespace spinir::icd
