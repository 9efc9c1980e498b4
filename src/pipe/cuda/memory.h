#pragma once

#include "pipe/buffer_pool.h"
#include "pipe/cuda/context.h"

namespace spinir::pipe::cuda {

/// Plain memory of the GPU, or locked memory of the host, which has one address on both sides.
std::shared_ptr<Buffer> allocate(const Context& context, uint64_t size, Placement placement);
/// Locks the caller's memory. It may lie within memory that is locked already, but not across its end.
std::shared_ptr<Buffer> lock_host_memory(const Context& context, std::span<std::byte> memory);

/// Like allocate(), but uses small buffers of the GPU again: CUDA is slow to make one, and waits for all work to free
/// it.
class Allocator {
 public:
  explicit Allocator(const Context& context);

  std::shared_ptr<Buffer> create(uint64_t size, Placement placement) const;

 private:
  const Context& context_;
  BufferPool pool_;
};

}  // namespace spinir::pipe::cuda
