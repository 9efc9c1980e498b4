#pragma once

#include "pipe/cuda/context.h"

namespace spinir::pipe::cuda {

/// Plain memory of the GPU, or locked memory of the host, which has one address on both sides.
std::shared_ptr<Buffer> allocate(const Context& context, uint64_t size, Placement placement);
/// Locks the caller's memory. It may lie within memory that is locked already, but not across its end.
std::shared_ptr<Buffer> lock_host_memory(const Context& context, std::span<std::byte> memory);

}  // namespace spinir::pipe::cuda
