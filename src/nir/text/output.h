#pragma once

#include <algorithm>
#include <charconv>
#include <concepts>
#include <string>
#include <string_view>
#include <utility>

namespace spinir::nir::text {

/// A text that grows by many small parts. Where std::string::append calls memcpy, a literal here is a store or two.
class Output {
 public:
  /// Takes text, integers and enumerators.
  template <class... Parts>
  [[gnu::always_inline]] void put(const Parts&... parts) {
    (put_one(parts), ...);
  }

  /// Leaves this empty.
  std::string take() {
    text_.resize(std::exchange(size_, 0));
    return std::exchange(text_, {});
  }

 private:
  static constexpr size_t kLongestNumber = 20;
  static constexpr size_t kStep = 1024;

  char* room(size_t bytes) {
    if (bytes > text_.size() - size_) [[unlikely]]
      text_.resize(size_ + bytes + kStep);
    return text_.data() + size_;
  }

  [[gnu::always_inline]] void put_one(std::string_view part) {
    std::ranges::copy(part, room(part.size()));
    size_ += part.size();
  }

  void put_one(std::integral auto number) {
    char* start = room(kLongestNumber);
    size_ += std::to_chars(start, start + kLongestNumber, number).ptr - start;
  }

  template <class Enum>
    requires std::is_enum_v<Enum>
  void put_one(Enum value) {
    put_one(name_of(value));
  }

  std::string text_;  // Longer than what was put.
  size_t size_ = 0;
};

}  // namespace spinir::nir::text
