#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <new>

namespace spinir::interp {

constexpr uint64_t align_up(uint64_t value, uint64_t alignment) {
  return (value + alignment - 1) / alignment * alignment;
}

/// Zeroed memory whose pages cost nothing until they are touched. No other storage starts where it ends.
class Storage {
 public:
  static constexpr size_t kAlignment = 256;

  Storage() = default;
  explicit Storage(size_t size) : block_(std::calloc(size + 2 * kAlignment, 1)) {
    size_t room = size + kAlignment;
    void* start = block_.get();
    if (!start) throw std::bad_alloc();
    data_ = static_cast<std::byte*>(std::align(kAlignment, size, start, room));
  }

  std::byte* data() const { return data_; }

 private:
  struct Free {
    void operator()(void* block) const { std::free(block); }
  };

  std::unique_ptr<void, Free> block_;
  std::byte* data_ = nullptr;
};

}  // namespace spinir::interp
