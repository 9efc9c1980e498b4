#include "nir/text/tokens.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>

#include "spinir/nir/evaluate.h"

namespace spinir::nir::text {
namespace {

constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
constexpr std::string_view kMarks = "{}()[]<>,:=.&*@$|+";

template <class Number, class... Base>
bool read_whole(std::string_view text, Number& number, Base... base) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base...);
  return error == std::errc{} && end == text.data() + text.size();
}

bool is_hex(std::string_view text) { return text.starts_with("0x") || text.starts_with("-0x"); }

}  // namespace

Tokens::Tokens(std::string_view source, Arena& scratch)
    : source_(source.substr(source.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0)),
      scratch_(scratch),
      tokens_(scratch.upstream()) {}

void Tokens::scan() {
  if (source_.size() > INT32_MAX) fail(ErrorCode::limit, "the text is longer than the limit of 2 GiB");
  require(!source_.starts_with("\xff\xfe") && !source_.starts_with("\xfe\xff"), "the text is UTF-16; save it as UTF-8");
  Vector<uint32_t> open_braces(&scratch_);
  do {
    const bool starts_line = skip_space();
    blamed_ = position_;
    Token& token = tokens_.emplace_back(scan_token());
    token.starts_line = starts_line || token.kind == Token::end;
    if (token.is("{")) open_braces.push_back(tokens_.size() - 1);
    if (token.is("}")) {
      require(!open_braces.empty(), "this `}` closes nothing");
      tokens_[open_braces.back()].span = tokens_.size() - 1 - open_braces.back();
      open_braces.pop_back();
    }
  } while (tokens_.back().kind != Token::end);
  if (!open_braces.empty()) blame(tokens_[open_braces.back()]);
  require(open_braces.empty(), "this `{` is never closed");
}

// Returns whether a line starts.
bool Tokens::skip_space() {
  bool starts_line = position_ == 0;
  for (;;) {
    if (at() == '/' && at(1) == '/') position_ = std::min(source_.find('\n', position_), source_.size());
    if (at() != ' ' && at() != '\t' && at() != '\r' && at() != '\n') return starts_line;
    starts_line |= source_[position_++] == '\n';
  }
}

Token Tokens::scan_token() {
  Token token{.text = "", .offset = static_cast<uint32_t>(position_)};
  const char first = at();
  if (position_ == source_.size()) return token;
  if (is_digit(first) || (first == '-' && is_word_char(at(1)))) {
    token.kind = Token::number;
    token.text = scan_word(true);
  } else if (first == '%') {
    ++position_;
    token.kind = Token::def;
    token.text = scan_word(false);
    require(!token.text.empty(), "a name must follow `%`");
  } else if (is_word_char(first) || first == '"' || first == '#') {
    token.kind = is_word_char(first) ? Token::word : Token::string;
    token.text = first == '"' ? scan_string() : scan_word(false);
    if (at() != '#') return token;
    ++position_;
    require(read_whole(scan_word(false), token.suffix) && ++token.suffix != 0, "a number must follow `#`");
  } else {
    const bool is_arrow = first == '-' && at(1) == '>';
    if (!is_arrow && kMarks.find(first) == std::string_view::npos)
      fail(ErrorCode::invalid, "the character ", quoted({&first, 1}), " has no meaning here");
    token.kind = Token::mark;
    token.text = source_.substr(position_, is_arrow ? 2 : 1);
    position_ += token.text.size();
  }
  return token;
}

std::string_view Tokens::scan_word(bool is_number) {
  const size_t start = position_;
  const bool is_decimal = is_number && !is_hex(source_.substr(start));
  if (is_number) ++position_;
  const auto continues_float = [&] {
    return at() == '.' || ((at() == '-' || at() == '+') && (source_[position_ - 1] | 0x20) == 'e');
  };
  while (is_word_char(at()) || (is_decimal && continues_float())) ++position_;
  return source_.substr(start, position_ - start);
}

std::string_view Tokens::scan_string() {
  std::string text;
  for (++position_; at() != '"'; ++position_) {
    require(position_ < source_.size() && at() != '\n', "this string does not end on its line");
    text += at() == '\\' ? scan_escape() : at();
  }
  ++position_;
  return scratch_.copy(text);
}

// Leaves the position on the escape's last character.
char Tokens::scan_escape() {
  ++position_;
  if (at() == 'n' || at() == 't') return at() == 'n' ? '\n' : '\t';
  if (at() == '"' || at() == '\\') return at();
  uint8_t byte = 0;
  require(at() == 'x' && at(2) != '\0' && read_whole(source_.substr(position_ + 1, 2), byte, 16),
          R"(the escapes are \n, \t, \", \\ and \xNN)");
  position_ += 2;
  return static_cast<char>(byte);
}

const Token& Tokens::take() {
  const Token& token = peek();
  blame(token);
  ++next_;
  return token;
}

const Token& Tokens::take(Token::Kind kind, std::string_view what) {
  if (peek().kind != kind) expected(what);
  return take();
}

const Token& Tokens::take_label(std::string_view what) {
  if (!peek().is_label()) expected(what);
  return take();
}

bool Tokens::accept(std::string_view spelling) {
  if (!peek().is(spelling)) return false;
  take();
  return true;
}

bool Tokens::accept_key(std::string_view key) { return peek(1).is("=") && accept(key) && accept("="); }

void Tokens::expect(std::string_view spelling) {
  if (!accept(spelling)) expected(concat("`", spelling, "`"));
}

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
  const bool is_plain = peek().kind == Token::word && peek().suffix == 0;
  const std::optional<unsigned> found = is_plain ? find_name(names, peek().text) : std::nullopt;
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

void Tokens::locate(Error& error) const {
  const std::string_view before = source_.substr(0, blamed_);
  error.line = std::ranges::count(before, '\n') + 1;
  error.column = before.size() - before.rfind('\n');
}

}  // namespace spinir::nir::text
