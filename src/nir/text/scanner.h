#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "spinir/util/arena.h"
#include "spinir/util/error.h"

namespace spinir::nir::text {

struct Token {
  enum Kind : uint8_t { end, word, number, string, def, mark };

  [[gnu::always_inline]] bool is(std::string_view spelling) const {
    return is_plain && text.size() == spelling.size() && std::equal(spelling.begin(), spelling.end(), text.begin());
  }
  bool is_label() const { return kind == word || kind == string; }

  std::string_view text = "";  ///< A string is without its quotes and escapes, and a def without its `%`.
  uint32_t offset = 0;
  uint32_t suffix = 0;  ///< One more than the N of a label that ends in `#N`.
  uint32_t span = 0;    ///< From a `{`, how many tokens ahead its `}` is.
  Kind kind = end;
  bool is_plain = false;  ///< A mark, or a word without a suffix.
  bool starts_line = false;
};

/// Splits a text that has no byte-order mark. Its braces match, and the last token is the end.
Vector<Token> scan(std::string_view source, Arena& scratch);

/// Gives an error the line and the column of an offset.
void locate(Error& error, std::string_view source, size_t offset);

}  // namespace spinir::nir::text
