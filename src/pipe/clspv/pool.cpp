#include "pipe/clspv/pool.h"

#include <algorithm>

namespace spinir::pipe::clspv {
namespace {

constexpr size_t kMaxIdleBuffers = 16;

}  // namespace

std::shared_ptr<Buffer> BufferPool::borrow(uint64_t size) const {
  std::shared_ptr<Buffer> buffer;
  {
    const std::lock_guard lock(shelf_->mutex);
    auto& idle = shelf_->buffers;
    idle.reserve(kMaxIdleBuffers);  // So that giving one back cannot throw.
    const auto fits = std::ranges::find_if(idle, [&](const auto& one) { return one->size >= size; });
    if (fits != idle.end()) {
      buffer = std::move(*fits);
      idle.erase(fits);
    }
  }
  if (!buffer) {
    buffer = device_.create_buffer(size, Placement::host);
    std::fill_n(buffer->mapped, size, std::byte{0xff});
  }
  Buffer* const borrowed = buffer.get();
  return {borrowed, [shelf = shelf_, buffer = std::move(buffer)](Buffer*) mutable {
            const std::lock_guard lock(shelf->mutex);
            if (shelf->buffers.size() < kMaxIdleBuffers) shelf->buffers.push_back(std::move(buffer));
          }};
}

}  // namespace spinir::pipe::clspv
