#include "api/memory.h"

#include <atomic>
#include <cstring>
#include <new>

namespace spinir::api {
namespace {

/// The bytes follow it.
struct Blob : spinir_blob {
  static size_t footprint(size_t size) { return sizeof(Blob) + size + 1; }

  Memory* memory;
};

}  // namespace

class MemoryHolder::Callbacks final : public Memory {
 public:
  explicit Callbacks(const spinir_context_options& options) : options_(options) {}

  void release() {
    if (users_.fetch_sub(1, std::memory_order_acq_rel) != 1) return;
    const spinir_context_options options = options_;
    this->~Callbacks();
    options.deallocate(options.user, this);
  }

 private:
  void* do_allocate(size_t bytes, size_t alignment) override {
    void* block = options_.allocate(options_.user, bytes != 0 ? bytes : 1, alignment);
    if (!block) throw std::bad_alloc();
    users_.fetch_add(1, std::memory_order_relaxed);
    return block;
  }

  void do_deallocate(void* block, size_t, size_t) override {
    options_.deallocate(options_.user, block);
    release();
  }

  bool do_is_equal(const Memory& other) const noexcept override { return this == &other; }

  spinir_context_options options_;
  std::atomic<size_t> users_ = 1;  ///< The holder, and each block.
};

MemoryHolder::MemoryHolder(const spinir_context_options& options) {
  if (!options.allocate) return;
  void* block = options.allocate(options.user, sizeof(Callbacks), alignof(Callbacks));
  if (!block) throw std::bad_alloc();
  callbacks_ = new (block) Callbacks(options);
}

MemoryHolder::~MemoryHolder() {
  if (callbacks_) callbacks_->release();
}

Memory* MemoryHolder::get() const { return callbacks_ ? callbacks_ : std::pmr::new_delete_resource(); }

spinir_blob* make_blob(Memory* memory, const void* data, size_t size) {
  auto* blob = new (memory->allocate(Blob::footprint(size), alignof(Blob))) Blob;
  char* bytes = reinterpret_cast<char*>(blob + 1);
  if (size != 0) std::memcpy(bytes, data, size);
  bytes[size] = '\0';
  *blob = {{bytes, size}, memory};
  return blob;
}

}  // namespace spinir::api

void spinir_blob_destroy(spinir_blob* blob) {
  using spinir::api::Blob;
  if (blob) static_cast<Blob*>(blob)->memory->deallocate(blob, Blob::footprint(blob->size), alignof(Blob));
}
