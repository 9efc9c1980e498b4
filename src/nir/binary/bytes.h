#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "spinir/util/arena.h"
#include "spinir/util/error.h"

namespace spinir::nir {

/// Writes numbers in groups of seven bits, lowest first, and text after its length.
class ByteWriter {
 public:
  explicit ByteWriter(Memory* memory) : bytes(memory) {}

  template <class... Values>
  void put(const Values&... values) {
    (put_one(values), ...);
  }
  void put_raw(std::span<const std::byte> more) { bytes.insert(bytes.end(), more.begin(), more.end()); }

  Vector<std::byte> bytes;

 private:
  void put_one(std::string_view text) {
    put_one(text.size());
    put_raw(std::as_bytes(std::span(text)));
  }

  template <class Value>
    requires std::is_scalar_v<Value>
  void put_one(Value value) {
    auto rest = static_cast<uint64_t>(value);
    for (; rest >= 0x80; rest >>= 7) bytes.push_back(static_cast<std::byte>(rest | 0x80));
    bytes.push_back(static_cast<std::byte>(rest));
  }
};

/// Reads what a ByteWriter wrote. Whatever does not fit throws.
class ByteReader {
 public:
  explicit ByteReader(std::span<const std::byte> bytes) : next_(bytes.data()), end_(next_ + bytes.size()) {}

  bool at_end() const { return next_ == end_; }

  template <class Value>
  [[gnu::always_inline]] Value get() {
    const uint64_t number = next_ != end_ && *next_ < std::byte{0x80} ? static_cast<uint64_t>(*next_++) : long_number();
    const auto value = static_cast<Value>(number);
    require(static_cast<uint64_t>(value) == number, "a number is too large");
    return value;
  }

  template <class... Values>
  void fill(Values&... values) {
    ((values = get<Values>()), ...);
  }

  /// The length of a list whose items take a byte at least, so that it is safe to allocate for.
  uint32_t count() {
    const auto items = get<uint32_t>();
    require(items <= end_ - next_, "a list does not end");
    return items;
  }

  std::string_view text() {
    const size_t size = count();
    return {reinterpret_cast<const char*>(std::exchange(next_, next_ + size)), size};
  }

 private:
  [[gnu::noinline]] uint64_t long_number() {
    uint64_t number = 0;
    for (unsigned shift = 0;; shift += 7) {
      require(next_ != end_ && shift < 64, "a number does not end");
      const auto byte = static_cast<uint64_t>(*next_++);
      number |= (byte & 0x7f) << shift;
      if (byte < 0x80) return number;
    }
  }

  const std::byte* next_;
  const std::byte* end_;
};

}  // namespace spinir::nir
