#include "nir/text/scanner.h"

#include <array>

#include "nir/text/syntax.h"

namespace spinir::nir::text {
namespace {

enum class CharKind : uint8_t { other, space, line_end, mark, digit, letter };

constexpr auto kCharKinds = [] {
  std::array<CharKind, 256> kinds{};
  for (unsigned c = 0; c < 128; ++c) {
    if (is_word_char(c)) kinds[c] = is_digit(c) ? CharKind::digit : CharKind::letter;
  }
  for (const char c : std::string_view("{}()[]<>,:=.&*@$|+")) kinds[c] = CharKind::mark;
  kinds[' '] = kinds['\t'] = CharKind::space;
  kinds['\n'] = kinds['\r'] = CharKind::line_end;
  return kinds;
}();

CharKind kind_of(char c) { return kCharKinds[static_cast<uint8_t>(c)]; }
bool is_in_word(char c) { return kind_of(c) >= CharKind::digit; }

class Scanner {
 public:
  Scanner(std::string_view source, Arena& scratch)
      : source_(source), scratch_(scratch), tokens_(scratch.upstream()), open_braces_(&scratch) {}

  Vector<Token> run() && {
    try {
      if (source_.size() > INT32_MAX) fail(ErrorCode::limit, "the text is longer than the limit of 2 GiB");
      require(!source_.starts_with("\xff\xfe") && !source_.starts_with("\xfe\xff"),
              "the text is UTF-16; save it as UTF-8");
      // Printed text has a token for every three bytes or so.
      tokens_.reserve(source_.size() * 3 / 8 + 1);
      while (add_token()) continue;
    } catch (Error& error) {
      locate(error, source_, blamed_);
      throw;
    }
    return std::move(tokens_);
  }

 private:
  char at(size_t offset) const { return offset < source_.size() ? source_[offset] : '\0'; }

  // Returns whether more follow.
  bool add_token() {
    Token& token = tokens_.emplace_back();
    token.starts_line = skip_space();
    token.offset = blamed_ = position_;
    if (position_ < source_.size()) {
      read(token);
      return true;
    }
    token.starts_line = true;
    if (!open_braces_.empty()) blamed_ = tokens_[open_braces_.back()].offset;
    require(open_braces_.empty(), "this `{` is never closed");
    return false;
  }

  // Returns whether a line starts.
  bool skip_space() {
    bool starts_line = position_ == 0;
    size_t next = position_;
    for (;; ++next) {
      if (at(next) == '/' && at(next + 1) == '/') {
        while (next < source_.size() && kind_of(source_[next]) != CharKind::line_end) ++next;
      }
      if (at(next) == ' ') continue;
      const CharKind kind = kind_of(at(next));
      if (kind != CharKind::space && kind != CharKind::line_end) break;
      starts_line |= kind == CharKind::line_end;
    }
    position_ = next;
    return starts_line;
  }

  void read(Token& token) {
    const char first = source_[position_];
    const CharKind kind = kind_of(first);
    if (kind == CharKind::mark) return read_mark(token, 1);
    if (first == '%') {
      ++position_;
      token.kind = Token::def;
      token.text = take_word();
      return require(!token.text.empty(), "a name must follow `%`");
    }
    if (kind == CharKind::letter || first == '"' || first == '#') return read_label(token);
    if (first == '-' && at(position_ + 1) == '>') return read_mark(token, 2);
    if (kind != CharKind::digit && (first != '-' || !is_in_word(at(position_ + 1))))
      fail(ErrorCode::invalid, "the character ", quoted(source_.substr(position_, 1)), " has no meaning here");
    token.kind = Token::number;
    token.text = take_number();
  }

  void read_mark(Token& token, size_t size) {
    token.kind = Token::mark;
    token.is_plain = true;
    token.text = take_until(position_ + size);
    if (token.text[0] == '{') open_braces_.push_back(tokens_.size() - 1);
    if (token.text[0] != '}') return;
    require(!open_braces_.empty(), "this `}` closes nothing");
    tokens_[open_braces_.back()].span = tokens_.size() - 1 - open_braces_.back();
    open_braces_.pop_back();
  }

  void read_label(Token& token) {
    token.kind = is_in_word(source_[position_]) ? Token::word : Token::string;
    token.text = source_[position_] == '"' ? take_string() : take_word();
    if (at(position_) == '#') {
      ++position_;
      require(read_whole(take_word(), token.suffix) && ++token.suffix != 0, "a number must follow `#`");
    } else {
      token.is_plain = token.kind == Token::word;
    }
  }

  std::string_view take_until(size_t end) {
    const size_t start = std::exchange(position_, end);
    return {source_.data() + start, end - start};
  }

  size_t end_of_word(size_t next) const {
    while (next < source_.size() && is_in_word(source_[next])) ++next;
    return next;
  }

  std::string_view take_word() { return take_until(end_of_word(position_)); }

  std::string_view take_number() {
    const auto continues_float = [&](size_t next) {
      return at(next) == '.' || ((at(next) == '-' || at(next) == '+') && (source_[next - 1] | 0x20) == 'e');
    };
    size_t end = end_of_word(position_ + 1);
    while (continues_float(end) && !is_hex(source_.substr(position_))) end = end_of_word(end + 1);
    return take_until(end);
  }

  std::string_view take_string() {
    std::string text;
    for (++position_; at(position_) != '"';) {
      require(position_ < source_.size() && kind_of(source_[position_]) != CharKind::line_end,
              "this string does not end on its line");
      const char next = source_[position_++];
      text += next == '\\' ? take_escape() : next;
    }
    ++position_;
    return scratch_.copy(text);
  }

  char take_escape() {
    const char letter = at(position_++);
    if (letter == 'n' || letter == 't') return letter == 'n' ? '\n' : '\t';
    if (letter == '"' || letter == '\\') return letter;
    uint8_t byte = 0;
    require(letter == 'x' && position_ + 2 <= source_.size() && read_whole(take_until(position_ + 2), byte, 16),
            R"(the escapes are \n, \t, \", \\ and \xNN)");
    return static_cast<char>(byte);
  }

  std::string_view source_;
  Arena& scratch_;
  Vector<Token> tokens_;
  Vector<uint32_t> open_braces_;
  size_t position_ = 0;
  size_t blamed_ = 0;
};

}  // namespace

Vector<Token> scan(std::string_view source, Arena& scratch) { return Scanner(source, scratch).run(); }

void locate(Error& error, std::string_view source, size_t offset) {
  error.line = error.column = 1;
  for (size_t i = 0; i < offset; ++i) {
    const bool ends_line = kind_of(source[i]) == CharKind::line_end && !source.substr(i).starts_with("\r\n");
    error.line += ends_line ? 1 : 0;
    error.column = ends_line ? 1 : error.column + 1;
  }
}

}  // namespace spinir::nir::text
