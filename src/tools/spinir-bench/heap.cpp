// Counts the heap by standing in for glibc's allocation functions, which sees Mesa and spinir alike.

#include <malloc.h>

#include <cerrno>
#include <cstdlib>

#include "tools/spinir-bench/measure.h"

#ifdef SPINIR_COUNT_HEAP

namespace {

struct Heap {
  bool counting = false;
  int64_t bytes = 0;
  int64_t peak = 0;
} heap;

void* counted(void* block) {
  if (heap.counting) heap.peak = std::max(heap.peak, heap.bytes += static_cast<int64_t>(malloc_usable_size(block)));
  return block;
}

void* uncounted(void* block) {
  if (heap.counting) heap.bytes -= static_cast<int64_t>(malloc_usable_size(block));
  return block;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {
// NOLINTBEGIN(readability-identifier-naming)
void* __libc_malloc(size_t size);
void* __libc_calloc(size_t count, size_t size);
void* __libc_realloc(void* block, size_t size);
void* __libc_memalign(size_t alignment, size_t size);
void __libc_free(void* block);
// NOLINTEND(readability-identifier-naming)

void* malloc(size_t size) noexcept { return counted(__libc_malloc(size)); }
void* calloc(size_t count, size_t size) noexcept { return counted(__libc_calloc(count, size)); }
void* realloc(void* block, size_t size) noexcept { return counted(__libc_realloc(uncounted(block), size)); }
void* aligned_alloc(size_t alignment, size_t size) noexcept { return counted(__libc_memalign(alignment, size)); }
int posix_memalign(void** block, size_t alignment, size_t size) noexcept {
  *block = aligned_alloc(alignment, size);
  return *block ? 0 : ENOMEM;
}
void free(void* block) noexcept { __libc_free(uncounted(block)); }
}
#pragma GCC visibility pop

std::optional<uint64_t> spinir::bench::peak_bytes(const std::function<void()>& run) {
  heap = {.counting = true};
  run();
  heap.counting = false;
  return heap.peak;
}

#else

std::optional<uint64_t> spinir::bench::peak_bytes(const std::function<void()>&) { return std::nullopt; }

#endif
