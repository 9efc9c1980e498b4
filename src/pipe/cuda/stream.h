#pragma once

#include <deque>

#include "pipe/cuda/events.h"
#include "pipe/cuda/shader.h"
#include "pipe/cuda/transfer.h"
#include "pipe/stream_queue.h"

namespace spinir::pipe::cuda {

/// Runs the commands of one queue.
class CudaStream final : public Stream {
 public:
  CudaStream(const Context& context, Stager& stager);

  bool is_quick(const Command& command) const override;
  void start(std::span<const Command> commands) override;
  void mark() override;
  bool poll() override;
  void run(std::span<const Command> commands) override;

 private:
  struct TimeWanted {
    EventClock::Stamp stamp;
    std::shared_ptr<uint64_t> dest;
  };
  /// What the host has to do once the GPU has come so far: read a time, or end a small download.
  using Sequel = std::variant<TimeWanted, Transfer>;
  struct Mark {
    uint64_t milestone;
    uint64_t sequels;  ///< How many there have been before it.
  };

  void enqueue(const Launch& command);
  void enqueue(const Copy& command) { enqueue(Transfer(context_, command)); }
  void enqueue(const CopyImage& command) { enqueue(Transfer(context_, command)); }
  void enqueue(const Fill& command);
  void enqueue(const FillImage& command);
  void enqueue(const Timestamp& command) { sequels_.emplace_back(TimeWanted{clock_.record(), command.dest}); }
  void enqueue(const HostCall& command);
  void enqueue(const Transfer& transfer);

  void upload(const Box& dest, std::span<const std::byte> bytes);
  /// Returns when the bytes are there.
  void download(std::span<std::byte> bytes, const std::shared_ptr<Buffer>& source, uint64_t offset);
  /// Locked memory that is free until the stream is next idle.
  Box stage(uint64_t size);
  bool awaits_download(Address start, uint64_t size) const;
  void fill(const Box& dest, const Size& size, std::span<const std::byte> pattern);
  /// Returns how many bytes it has filled, which are whole patterns.
  uint64_t start_row(const Box& dest, uint64_t size, std::span<const std::byte> pattern);
  void launch(const Launch& command, const Grid& grid, const CudaShader& shader, const Kernel& kernel);
  /// Drops them and throws, unless `result` is success.
  void complete_sequels(Result result, uint64_t end);
  /// Waits for the GPU, and does all sequels.
  void flush();

  const Context& context_;
  const Api& api_;
  Stager& stager_;
  Owned<StreamObject> handle_;
  Milestones milestones_;
  EventClock clock_;
  std::deque<Mark> marks_;
  std::deque<Sequel> sequels_;
  uint64_t sequels_done_ = 0;
  std::shared_ptr<Buffer> staging_;
  uint64_t staged_ = 0;
  // The stream runs in order, so one of each serves all launches.
  std::shared_ptr<Buffer> attached_;
  std::shared_ptr<Buffer> print_buffer_;
};

}  // namespace spinir::pipe::cuda
