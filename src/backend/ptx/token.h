#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

namespace spinir::backend::ptx {

/// An opcode or an operand, as PTX spells it. Every instruction needs several, so a token holds its text in place. That
/// is never a user's, and so has a known bound.
class Token {
 public:
  /// Joins words and unsigned numbers.
  template <class... Parts>
  explicit Token(const Parts&... parts) {
    add(parts...);
  }

  template <class... Parts>
  void add(const Parts&... parts) {
    (add_part(parts), ...);
  }

  bool empty() const { return size_ == 0; }
  operator std::string_view() const { return {text_.data(), size_}; }  // NOLINT(google-explicit-constructor)

 private:
  void add_part(std::string_view word) {
    if (word.size() > text_.size() - size_) refuse_length();
    std::ranges::copy(word, text_.data() + size_);
    size_ += word.size();
  }
  void add_part(uint64_t number);
  [[noreturn]] void refuse_length() const;

  std::array<char, 60> text_;  // The longest is a vector of four registers.
  uint32_t size_ = 0;
};

}  // namespace spinir::backend::ptx
