#pragma once

#include "pipe/compound.h"
#include "pipe/queue.h"

namespace spinir::pipe {

/// A device's own queue, which runs commands in order while the host goes on. One thread at a time uses it.
class Stream {
 public:
  virtual ~Stream() = default;

  /// Whether start() can take the command without waiting for the device. Never so for a compound launch.
  virtual bool is_quick(const Command& command) const = 0;
  /// If one of the commands throws, those before it stay started.
  virtual void start(std::span<const Command> commands) = 0;
  /// Notes the end of what has been started so far.
  virtual void mark() = 0;
  /// Whether the commands up to the oldest mark, or else all, are done. If so, or if it throws, that mark is gone.
  virtual bool poll() = 0;
  /// Takes any commands when all others are done, and returns, or throws, once these are.
  virtual void run(std::span<const Command> commands) = 0;
};

/// A queue with no hand-off between threads on its way: submit() starts a batch that can start, and a thread that waits
/// completes batches itself. The queue's own thread sees to those that nobody waits for.
std::unique_ptr<Queue> make_stream_queue(std::unique_ptr<Stream> stream);

/// The same for a device that cannot start commands without waiting for them.
std::unique_ptr<Queue> make_blocking_queue(Runner run);

}  // namespace spinir::pipe
