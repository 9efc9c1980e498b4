#pragma once

#include "pipe/cuda/context.h"

namespace spinir::pipe::cuda {

/// Runs the commands of one queue.
class Stream {
 public:
  explicit Stream(const Context& context);

  /// Returns, or throws, once the GPU is done with the commands.
  void run(std::span<const Command> commands);

 private:
  struct Stamp {
    Owned<EventObject> event;
    std::shared_ptr<uint64_t> dest;
  };

  void enqueue(const Launch& command);
  void enqueue(const Copy& command);
  void enqueue(const Fill& command);
  void enqueue(const Timestamp& command);
  void enqueue(const HostCall& command);
  static void enqueue(const CopyImage& /*command*/) { refuse_images(); }
  static void enqueue(const FillImage& /*command*/) { refuse_images(); }

  void copy(Address dest, Address source, uint64_t size);
  void copy_rows(const Copy2d& rows);
  Owned<EventObject> record_event();
  void flush();

  const Context& context_;
  const Api& api_;
  Owned<StreamObject> handle_;
  std::vector<Stamp> stamps_;
};

}  // namespace spinir::pipe::cuda
