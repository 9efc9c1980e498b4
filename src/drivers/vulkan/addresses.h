#pragma once

#include <map>
#include <mutex>
#include <string_view>

#include "pipe/resources.h"

namespace spinir::icd {

/// Finds the memory behind a device address, for the commands that take no buffer. Thread-safe.
class AddressBook {
 public:
  /// Lists a buffer for as long as it lives.
  class Entry {
   public:
    Entry(AddressBook& book, const std::shared_ptr<pipe::Buffer>& buffer);
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;
    ~Entry();

   private:
    AddressBook& book_;
    uint64_t address_;
  };

  /// Throws unless the bytes lie within one allocation. `role` is for the message.
  pipe::BufferRange find(uint64_t address, uint64_t size, std::string_view role) const;

 private:
  mutable std::mutex mutex_;
  std::map<uint64_t, std::shared_ptr<pipe::Buffer>, std::greater<>> buffers_;
};

}  // namespace spinir::icd
