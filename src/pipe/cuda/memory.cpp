#include "pipe/cuda/memory.h"

#include <algorithm>

namespace spinir::pipe::cuda {
namespace {

constexpr uint64_t kSmallestPooled = 512;
constexpr uint64_t kLargestPooled = 1 << 20;

class CudaBuffer final : public Buffer {
 public:
  CudaBuffer(Address start, uint64_t bytes, bool is_mapped, std::shared_ptr<void> owner) : owner_(std::move(owner)) {
    size = bytes;
    address = start;
    mapped = is_mapped ? pointer_to(start) : nullptr;
  }

 private:
  std::shared_ptr<void> owner_;
};

}  // namespace

std::shared_ptr<Buffer> allocate(const Context& context, uint64_t size, Placement placement) {
  if (size > context.info.max_buffer_size)
    fail(ErrorCode::limit, "a buffer of ", size, " bytes is past the device's ", context.info.max_buffer_size);
  const Api& api = context.api;
  const Context::Scope scope(context);
  const std::string action = concat("allocate ", size, " bytes");
  const uint64_t room = std::max<uint64_t>(size, 1);
  if (placement == Placement::device) {
    Address address = 0;
    api.check(api.cuMemAlloc_v2(&address, room), action);
    const auto release = [&api](std::byte* memory) { api.cuMemFree_v2(address_of(memory)); };
    return std::make_shared<CudaBuffer>(address, size, false, context.own(pointer_to(address), release));
  }
  void* memory = nullptr;
  api.check(api.cuMemHostAlloc(&memory, room, kHostMemoryMapped), action);
  const auto owner = context.locked.add(context.own(memory, api.cuMemFreeHost), room);
  return std::make_shared<CudaBuffer>(address_of(memory), size, true, owner);
}

std::shared_ptr<Buffer> lock_host_memory(const Context& context, std::span<std::byte> memory) {
  if (!context.info.host_memory) fail(ErrorCode::unsupported, "the CUDA device cannot use the caller's memory");
  const Address address = address_of(memory.data());
  std::shared_ptr<void> owner = context.locked.find(address, memory.size());
  if (!owner && !memory.empty()) {
    const Api& api = context.api;
    const Context::Scope scope(context);
    api.check(api.cuMemHostRegister_v2(memory.data(), memory.size(), kHostMemoryMapped), "lock the caller's memory");
    owner = context.locked.add(context.own<void>(memory.data(), api.cuMemHostUnregister), memory.size());
  }
  return std::make_shared<CudaBuffer>(address, memory.size(), true, std::move(owner));
}

Allocator::Allocator(const Context& context)
    : context_(context), pool_([&context](uint64_t size) { return allocate(context, size, Placement::device); }) {}

std::shared_ptr<Buffer> Allocator::create(uint64_t size, Placement placement) const {
  if (placement != Placement::device || size > kLargestPooled) return allocate(context_, size, placement);
  const std::shared_ptr<Buffer> room = pool_.borrow(std::bit_ceil(std::max(size, kSmallestPooled)));
  return std::make_shared<CudaBuffer>(room->address, size, false, room);
}

}  // namespace spinir::pipe::cuda
