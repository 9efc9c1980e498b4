#include "util/json_writer.h"

#include <bit>
#include <cstdint>
#include <utility>

namespace spinir {
namespace {

// The length of the well-formed UTF-8 character at the start of `text` (RFC 3629, section 3), or 0.
size_t character_length(std::string_view text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  const size_t length = std::countl_one(lead);
  if (length == 0) return 1;
  if (length == 1 || length > 4 || length > text.size()) return 0;
  uint32_t code = lead & (0x7fU >> length);
  for (const char next : text.substr(1, length - 1)) {
    if ((next & 0xc0) != 0x80) return 0;
    code = code << 6 | (next & 0x3f);
  }
  const uint32_t least = length == 2 ? 0x80 : 1U << (5 * length - 4);
  return code >= least && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff) ? length : 0;
}

std::string escaped(std::string_view text) {
  constexpr std::string_view kHex = "0123456789abcdef";
  std::string out = "\"";
  while (!text.empty()) {
    const size_t length = character_length(text);
    const auto first = static_cast<uint8_t>(text[0]);
    if (length == 0) {
      out += "\\ufffd";
    } else if (first < ' ') {
      out += {'\\', 'u', '0', '0', kHex[first >> 4], kHex[first & 15]};
    } else {
      if (first == '"' || first == '\\') out += '\\';
      out += text.substr(0, length);
    }
    text.remove_prefix(length == 0 ? 1 : length);
  }
  return out + '"';
}

}  // namespace

JsonWriter& JsonWriter::key(std::string_view name) {
  literal(escaped(name) + ": ");
  follows_key_ = true;
  return *this;
}

void JsonWriter::string(std::string_view text) { literal(escaped(text)); }

void JsonWriter::literal(std::string_view json) {
  if (!std::exchange(follows_key_, false) && depth_ != 0) {
    if (!is_first_) text_ += ',';
    start_line();
  }
  is_first_ = false;
  text_ += json;
}

void JsonWriter::open(char bracket) {
  literal({&bracket, 1});
  ++depth_;
  is_first_ = true;
}

void JsonWriter::close(char bracket) {
  --depth_;
  if (!std::exchange(is_first_, false)) start_line();
  text_ += bracket;
}

void JsonWriter::start_line() {
  text_ += '\n';
  text_.append(2 * depth_, ' ');
}

}  // namespace spinir
