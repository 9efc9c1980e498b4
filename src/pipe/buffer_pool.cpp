#include "pipe/buffer_pool.h"

#include <algorithm>

namespace spinir::pipe {

std::shared_ptr<Buffer> BufferPool::Shelf::take(uint64_t size) {
  const std::lock_guard lock(mutex);
  buffers.reserve(kMostIdle);  // So that put() cannot throw.
  const auto fits = [size](const auto& one) { return one->size >= size && one->size - size <= size; };
  const auto found = std::ranges::find_if(buffers, fits);
  if (found == buffers.end()) return nullptr;
  std::shared_ptr<Buffer> buffer = std::move(*found);
  buffers.erase(found);
  return buffer;
}

void BufferPool::Shelf::put(std::shared_ptr<Buffer> buffer) {
  std::shared_ptr<Buffer> oldest;  // Freeing may wait for the device, so it comes after unlocking.
  const std::lock_guard lock(mutex);
  if (buffers.size() == kMostIdle) {
    oldest = std::move(buffers.front());
    buffers.erase(buffers.begin());
  }
  buffers.push_back(std::move(buffer));
}

std::shared_ptr<Buffer> BufferPool::borrow(uint64_t size) const {
  std::shared_ptr<Buffer> buffer = shelf_->take(size);
  if (!buffer) buffer = make_(size);
  Buffer* const borrowed = buffer.get();
  return {borrowed, [shelf = shelf_, buffer = std::move(buffer)](Buffer*) mutable { shelf->put(std::move(buffer)); }};
}

}  // namespace spinir::pipe
