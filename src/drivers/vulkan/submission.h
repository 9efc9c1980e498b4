#pragma once

#include "drivers/vulkan/pipeline.h"

namespace spinir::icd {

/// Turns one submit into batches for a queue. Their errors lose the device.
class Submission {
 public:
  explicit Submission(Queue& queue) : was_lost(queue.device.is_lost()), queue_(queue) {}

  void wait(pipe::TimePoint point);
  void signal(pipe::TimePoint point);
  void add(pipe::Command command);
  /// Adds a launch of the pipeline's shader, which messages then name and statistics count.
  void launch(Pipeline& pipeline, pipe::Launch command);
  /// Runs `action` on the host some time after the commands so far are done, and before later signals. It does not hold
  /// up the device, and runs even if a command failed.
  void afterwards(std::function<void()> action);
  /// Runs `action` on the host between the commands around it, and after those that afterwards() has got.
  void now(std::function<void()> action);
  /// Keeps an object alive while the commands that follow may need it.
  void hold(std::shared_ptr<const void> object);
  /// Hands over what there is so far.
  void flush();

  Device& device() const { return queue_.device; }

  const bool was_lost;  ///< When the submission began.
  std::vector<std::string> labels;
  /// While a statistics query is active, actions of afterwards() add each launch's invocations to this.
  std::shared_ptr<uint64_t> invocations;

 private:
  /// What outlives the submission, until a batch is done.
  struct Progress {
    std::vector<std::function<void()>> actions;
    Message running;  ///< The pipeline and the labels of the launch that a checking device has reached.
  };

  Progress& progress();
  void count_invocations(const pipe::Launch& command);

  Queue& queue_;
  pipe::Batch batch_;
  std::shared_ptr<Progress> progress_;
  std::shared_ptr<std::vector<std::shared_ptr<const void>>> held_;
};

}  // namespace spinir::icd
