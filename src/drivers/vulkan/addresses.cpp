#include "drivers/vulkan/addresses.h"

#include "spinir/util/error.h"

namespace spinir::icd {

AddressBook::Entry::Entry(AddressBook& book, const std::shared_ptr<pipe::Buffer>& buffer)
    : book_(book), address_(buffer->address) {
  const std::lock_guard lock(book_.mutex_);
  book_.buffers_[address_] = buffer;
}

AddressBook::Entry::~Entry() {
  const std::lock_guard lock(book_.mutex_);
  book_.buffers_.erase(address_);
}

pipe::BufferRange AddressBook::find(uint64_t address, uint64_t size, std::string_view role) const {
  const std::lock_guard lock(mutex_);
  const auto found = buffers_.lower_bound(address);
  const bool fits =
      found != buffers_.end() && size <= found->second->size && address - found->first <= found->second->size - size;
  require(fits, "the ", size, " bytes of ", role, " are not within any device memory");
  return {found->second, address - found->first, size};
}

}  // namespace spinir::icd
