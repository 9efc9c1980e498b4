#include "spinir/util/arena.h"

#include <algorithm>

#include "spinir/util/error.h"

namespace spinir {
namespace {

// Below the size at which malloc turns to mmap.
constexpr size_t kLargestStep = size_t{64} << 10;
// One huge module should not make a context huge for good.
constexpr size_t kLargestKept = size_t{8} << 20;

}  // namespace

std::string_view Arena::copy_text(std::string_view text) {
  char* data = storage<char>(text.size() + 1);
  data[text.copy(data, text.size())] = '\0';
  return {data, text.size()};
}

void* Arena::grow(size_t bytes) {
  if (total_ > limit_ || bytes > limit_ - total_)
    fail(ErrorCode::limit, "the shader expands to more than the limit of ", limit_, " bytes");
  const size_t size = std::max(next_size_, bytes + sizeof(Chunk));
  last_ = new (upstream_->allocate(size, kAlignment)) Chunk{last_, size};
  total_ += size;
  // Steps of a quarter keep the unused tail small.
  next_size_ = padded(std::clamp<size_t>(total_ / 4, 4096, kLargestStep));
  char* data = reinterpret_cast<char*>(last_ + 1);
  char* end = reinterpret_cast<char*>(last_) + size;
  if (end - (data + bytes) >= end_ - top_) {
    top_ = data + bytes;
    end_ = end;
  }
  return data;
}

void Arena::reset() {
  if (!last_) return;
  if (last_->previous || total_ > kLargestKept) {
    next_size_ = std::min(total_, kLargestKept);
    release();
  } else {
    top_ = reinterpret_cast<char*>(last_ + 1);
    end_ = reinterpret_cast<char*>(last_) + last_->size;
  }
}

void Arena::release() {
  while (Chunk* chunk = last_) {
    last_ = chunk->previous;
    upstream_->deallocate(chunk, chunk->size, kAlignment);
  }
  top_ = end_ = nullptr;
  total_ = 0;
}

[[gnu::noinline]] void* Arena::bump_aligned(size_t bytes, size_t alignment) {
  size_t space = padded(bytes + alignment);
  void* data = bump(space);
  return std::align(alignment, bytes, data, space);
}

void* Arena::do_allocate(size_t bytes, size_t alignment) {
  return alignment <= kAlignment ? bump(padded(std::max<size_t>(bytes, 1))) : bump_aligned(bytes, alignment);
}

}  // namespace spinir
