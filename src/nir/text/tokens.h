#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "nir/text/syntax.h"

namespace spinir::nir::text {

struct Token {
  enum Kind : uint8_t { end, word, number, string, def, mark };

  bool is(std::string_view spelling) const { return (kind == word || kind == mark) && suffix == 0 && text == spelling; }
  bool is_label() const { return kind == word || kind == string; }

  std::string_view text;  ///< A string is without its quotes and escapes, and a def without its `%`.
  uint32_t offset = 0;
  uint32_t suffix = 0;  ///< One more than the N of a label that ends in `#N`.
  uint32_t span = 0;    ///< From a `{`, how many tokens ahead its `}` is.
  Kind kind = end;
  bool starts_line = false;
};

/// A text as tokens, and a place among them. Whatever is wrong throws, and locate() then says where.
class Tokens {
 public:
  Tokens(std::string_view source, Arena& scratch);

  /// Splits the text. It comes before all else.
  void scan();

  const Token& peek(size_t ahead = 0) const { return tokens_[std::min(next_ + ahead, tokens_.size() - 1)]; }
  /// Whether the line has more.
  bool on_line() const { return !peek().starts_line; }
  const Token& take();
  const Token& take(Token::Kind kind, std::string_view what);
  const Token& take_label(std::string_view what);
  bool accept(std::string_view spelling);
  bool accept_on_line(std::string_view spelling) { return on_line() && accept(spelling); }
  void expect(std::string_view spelling);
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
  void locate(Error& error) const;

 private:
  std::optional<unsigned> accept_name(std::span<const char* const> names);
  bool skip_space();
  Token scan_token();
  std::string_view scan_word(bool is_number);
  std::string_view scan_string();
  char scan_escape();
  char at(size_t ahead = 0) const { return position_ + ahead < source_.size() ? source_[position_ + ahead] : '\0'; }

  std::string_view source_;
  Arena& scratch_;
  Vector<Token> tokens_;
  size_t position_ = 0;
  size_t next_ = 0;
  size_t blamed_ = 0;
};

}  // namespace spinir::nir::text
