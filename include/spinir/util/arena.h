#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <memory_resource>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace spinir {

/// Where memory comes from. A caller's allocation callbacks arrive as one of these.
using Memory = std::pmr::memory_resource;

template <class T>
using Vector = std::pmr::vector<T>;

/// A bump allocator. No destructor runs, so what lives here may own memory of this arena only.
class Arena final : public Memory {
 public:
  static constexpr size_t kAlignment = 8;

  /// Allocates nothing until it is first used.
  explicit Arena(Memory* upstream, size_t first_chunk = 4096) : upstream_(upstream), next_size_(first_chunk) {}
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena() override { release(); }

  /// Uninitialised memory. `bytes` is a multiple of kAlignment.
  void* bump(size_t bytes) {
    if (bytes > static_cast<size_t>(end_ - top_)) [[unlikely]]
      return grow(bytes);
    return std::exchange(top_, top_ + bytes);
  }

  template <class T, class... Args>
  T* make(Args&&... args) {
    return new (storage<T>(1)) T(std::forward<Args>(args)...);
  }

  /// `count` value-initialised elements.
  template <class T>
  std::span<T> array(size_t count) {
    T* data = storage<T>(count);
    for (size_t i = 0; i < count; ++i) new (data + i) T();
    return {data, count};
  }

  template <class T, size_t N>
  std::span<std::remove_const_t<T>> copy(std::span<T, N> items) {
    auto* data = storage<std::remove_const_t<T>>(items.size());
    std::uninitialized_copy(items.begin(), items.end(), data);
    return {data, items.size()};
  }

  /// The copy is followed by a NUL, so that the C API can hand it out.
  std::string_view copy(std::string_view text) { return text.empty() ? std::string_view("") : copy_text(text); }

  /// Forgets every allocation, and keeps room for as much again.
  void reset();

  /// Growing past `bytes` in total throws an Error with ErrorCode::limit.
  void set_limit(size_t bytes) { limit_ = bytes; }

  Memory* upstream() const { return upstream_; }

 private:
  struct Chunk {
    Chunk* previous;
    size_t size;
  };

  static constexpr size_t padded(size_t bytes) { return (bytes + kAlignment - 1) & ~(kAlignment - 1); }

  template <class T>
  T* storage(size_t count) {
    static_assert(alignof(T) <= kAlignment);
    return static_cast<T*>(bump(padded(count * sizeof(T))));  // NOLINT(bugprone-sizeof-expression)
  }

  std::string_view copy_text(std::string_view text);
  [[gnu::cold]] void* grow(size_t bytes);
  [[gnu::cold]] void* bump_aligned(size_t bytes, size_t alignment);
  void release();

  void* do_allocate(size_t bytes, size_t alignment) override;
  void do_deallocate(void*, size_t, size_t) override {}
  bool do_is_equal(const Memory& other) const noexcept override { return this == &other; }

  char* top_ = nullptr;
  char* end_ = nullptr;
  Chunk* last_ = nullptr;
  Memory* upstream_;
  size_t next_size_;
  size_t total_ = 0;
  size_t limit_ = SIZE_MAX;
};

}  // namespace spinir
