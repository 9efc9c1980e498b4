#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "nir/text/scanner.h"
#include "nir/text/syntax.h"

namespace spinir::nir::text {

/// A text as tokens, and a place among them. Whatever is wrong throws, and locate() then says where.
class Tokens {
 public:
  Tokens(std::string_view source, Arena& scratch);

  const Token& peek(size_t ahead = 0) const {
    return *(ahead == 0 ? next_ : next_ + std::min<size_t>(ahead, &tokens_.back() - next_));
  }
  /// Whether the line has more.
  bool on_line() const { return !peek().starts_line; }
  const Token& take() {
    blame(*next_);
    return next_->kind == Token::end ? *next_ : *next_++;
  }
  const Token& take(Token::Kind kind, std::string_view what) {
    if (peek().kind != kind) expected(what);
    return take();
  }
  const Token& take_label(std::string_view what);
  // Inlined, these compare with a literal in a few instructions.
  [[gnu::always_inline]] bool accept(std::string_view spelling) {
    if (!peek().is(spelling)) return false;
    blame(*next_++);
    return true;
  }
  [[gnu::always_inline]] bool accept_on_line(std::string_view spelling) { return on_line() && accept(spelling); }
  [[gnu::always_inline]] void expect(std::string_view spelling) {
    if (!accept(spelling)) expected_exactly(spelling);
  }
  [[noreturn]] void expected(std::string_view what);

  /// A decimal or hexadecimal integer that fits the bits, with or without a sign.
  uint64_t integer(unsigned bits = 32);
  /// The bits of a scalar. A decimal counts as a float if it has a point or an exponent, or if `is_float` is set.
  uint64_t scalar(unsigned bits, bool is_float);
  /// Names joined by `|`.
  uint32_t flags(std::span<const char* const> names, std::string_view what);
  unsigned choice(std::span<const char* const> names, std::string_view what);

  template <class Enum>
  Enum choice(std::string_view what) {
    return static_cast<Enum>(choice(names_of(Enum{}), what));
  }

  /// Takes the next word if it names an enumerator.
  template <class Enum>
  std::optional<Enum> accept_name() {
    const std::optional<unsigned> found = accept_name(names_of(Enum{}));
    return found ? std::optional(static_cast<Enum>(*found)) : std::nullopt;
  }

  /// Takes the next word, and adds it to `flags`, if it names one of them.
  template <class Flags>
  bool accept_flag(Flags& flags) {
    const std::optional<unsigned> bit = accept_name(names_of(flags));
    if (bit) flags |= static_cast<Flags>(1U << *bit);
    return bit.has_value();
  }

  /// Takes `key =`.
  bool accept_key(std::string_view key);

  /// Calls `item` for each item between commas, up to and including `close`.
  template <class Item>
  void list(std::string_view close, const Item& item) {
    if (accept(close)) return;
    item();
    while (accept(",")) item();
    expect(close);
  }

  /// The same for a list in parentheses, if the line has one next.
  template <class Item>
  void attributes(const Item& item) {
    if (accept_on_line("(")) list(")", item);
  }

  /// Errors point at the last token taken, or at the one given here since.
  void blame(const Token& token) { blamed_ = token.offset; }
  void locate(Error& error) const { text::locate(error, source_, blamed_); }

 private:
  std::optional<unsigned> accept_name(std::span<const char* const> names);
  [[noreturn]] void expected_exactly(std::string_view spelling);

  std::string_view source_;
  Vector<Token> tokens_;
  const Token* next_ = tokens_.data();
  size_t blamed_ = 0;
};

}  // namespace spinir::nir::text
