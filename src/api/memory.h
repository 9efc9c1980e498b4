#pragma once

#include <memory>
#include <utility>

#include "spinir/context.h"
#include "spinir/util/arena.h"

namespace spinir::api {

/// Memory from the caller's callbacks, or from the heap without them. It lasts as long as this holder or any block of
/// it does, so that a shader can outlive its context.
class MemoryHolder {
 public:
  explicit MemoryHolder(const spinir_context_options& options);
  MemoryHolder(const MemoryHolder&) = delete;
  MemoryHolder& operator=(const MemoryHolder&) = delete;
  ~MemoryHolder();

  Memory* get() const;

 private:
  class Callbacks;
  Callbacks* callbacks_ = nullptr;
};

/// Owns an object that knows its memory().
struct Destroy {
  template <class T>
  void operator()(T* object) const {
    std::pmr::polymorphic_allocator<>(object->memory()).delete_object(object);
  }
};
template <class T>
using Owned = std::unique_ptr<T, Destroy>;

/// The object's constructor takes the memory first.
template <class T, class... Args>
Owned<T> make_owned(Memory* memory, Args&&... args) {
  return Owned<T>(std::pmr::polymorphic_allocator<>(memory).new_object<T>(memory, std::forward<Args>(args)...));
}

/// A copy of `size` bytes, for spinir_blob_destroy() to free.
spinir_blob* make_blob(Memory* memory, const void* data, size_t size);

}  // namespace spinir::api
