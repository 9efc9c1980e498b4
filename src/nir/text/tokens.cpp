#include "nir/text/tokens.h"

#include <bit>
#include <cmath>

#include "spinir/nir/evaluate.h"

namespace spinir::nir::text {

constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

Tokens::Tokens(std::string_view source, Arena& scratch)
    : source_(source.substr(source.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0)),
      tokens_(scan(source_, scratch)) {}

const Token& Tokens::take_label(std::string_view what) {
  if (!peek().is_label()) expected(what);
  return take();
}

bool Tokens::accept_key(std::string_view key) { return peek(1).is("=") && accept(key) && accept("="); }

void Tokens::expected_exactly(std::string_view spelling) { expected(concat("`", spelling, "`")); }

void Tokens::expected(std::string_view what) {
  const Token& token = peek();
  blame(token);
  if (token.kind == Token::end) fail(ErrorCode::invalid, "expected ", what, ", but the text ends");
  const std::string_view start = token.text.substr(0, 40);
  fail(ErrorCode::invalid, "expected ", what, ", not ",
       token.kind == Token::string ? quoted(start) : concat(token.kind == Token::def ? "`%" : "`", start, "`"));
}

uint64_t Tokens::integer(unsigned bits) {
  const std::string_view text = take(Token::number, "an integer").text;
  const bool is_negative = text.starts_with('-');
  const size_t prefix = (is_negative ? 1 : 0) + (is_hex(text) ? 2 : 0);
  uint64_t magnitude = 0;
  const bool is_read = read_whole(text.substr(prefix), magnitude, is_hex(text) ? 16 : 10);
  require(is_read && magnitude <= (is_negative ? uint64_t{1} << (bits - 1) : bit_mask(bits)), text,
          " is no integer of ", bits, " bits");
  return (is_negative ? -magnitude : magnitude) & bit_mask(bits);
}

uint64_t Tokens::scalar(unsigned bits, bool is_float) {
  if (bits == 1 && (peek().is("true") || peek().is("false"))) return take().is("true") ? 1 : 0;
  if (peek().kind != Token::number && !peek().is("inf") && !peek().is("nan")) expected("a number");
  if (is_hex(peek().text) || (!is_float && peek().text.find_first_of(".eEn") == std::string_view::npos))
    return integer(bits);

  const std::string_view text = take().text;
  float single = 0;
  double wide = 0;
  // Going through a double would round a single twice.
  require(bits >= 16 && (bits == 32 ? read_whole(text, single) : read_whole(text, wide)), text, " is no float of ",
          bits, " bits");
  if (bits == 32) return std::bit_cast<uint32_t>(single);
  const uint64_t encoded = encode_float(wide, bits);
  require(std::isinf(wide) == std::isinf(decode_float(encoded, bits)), text, " is no float of ", bits, " bits");
  return encoded;
}

std::optional<unsigned> Tokens::accept_name(std::span<const char* const> names) {
  const std::optional<unsigned> found = peek().is_plain ? find_name(names, peek().text) : std::nullopt;
  if (found) take();
  return found;
}

unsigned Tokens::choice(std::span<const char* const> names, std::string_view what) {
  const std::optional<unsigned> found = accept_name(names);
  if (!found) expected(what);
  return *found;
}

uint32_t Tokens::flags(std::span<const char* const> names, std::string_view what) {
  if (accept("none")) return 0;
  uint32_t bits = 1U << choice(names, what);
  while (accept("|")) bits |= 1U << choice(names, what);
  return bits;
}

}  // namespace spinir::nir::text
