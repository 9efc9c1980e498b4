#pragma once

#include <mutex>

#include "pipe/device.h"

namespace spinir::pipe::clspv {

/// Mapped buffers that launches borrow, since making one costs more than a small launch. Thread-safe.
class BufferPool {
 public:
  explicit BufferPool(Device& device) : device_(device) {}

  /// At least `size` bytes, with what the last borrower left in them, or 0xff in a new buffer. It comes back when its
  /// last owner drops it.
  std::shared_ptr<Buffer> borrow(uint64_t size) const;

 private:
  struct Shelf {
    std::mutex mutex;
    std::vector<std::shared_ptr<Buffer>> buffers;
  };

  Device& device_;
  std::shared_ptr<Shelf> shelf_ = std::make_shared<Shelf>();
};

}  // namespace spinir::pipe::clspv
