#pragma once

#include <functional>
#include <mutex>

#include "pipe/resources.h"

namespace spinir::pipe {

/// Lends buffers, since making one costs more than a small launch. Thread-safe.
class BufferPool {
 public:
  using Make = std::function<std::shared_ptr<Buffer>(uint64_t size)>;
  /// Beyond this many, the buffer that came back first is freed.
  static constexpr size_t kMostIdle = 32;

  explicit BufferPool(Make make) : make_(std::move(make)) {}

  /// From `size` bytes to twice as many, with what the last borrower left in them. It comes back when its last owner
  /// drops it.
  std::shared_ptr<Buffer> borrow(uint64_t size) const;

 private:
  struct Shelf {
    std::shared_ptr<Buffer> take(uint64_t size);
    void put(std::shared_ptr<Buffer> buffer);

    std::mutex mutex;
    std::vector<std::shared_ptr<Buffer>> buffers;
  };

  Make make_;
  std::shared_ptr<Shelf> shelf_ = std::make_shared<Shelf>();
};

}  // namespace spinir::pipe
