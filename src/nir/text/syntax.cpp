#include "nir/text/syntax.h"

#include <algorithm>
#include <charconv>

namespace spinir::nir::text {
namespace {

// Takes a count from 2 to kMaxComponents off the front, or returns 0.
uint32_t take_count(std::string_view& text) {
  uint32_t count = 0;
  text.remove_prefix(std::from_chars(text.data(), text.data() + text.size(), count).ptr - text.data());
  return count >= 2 && count <= kMaxComponents ? count : 0;
}

std::optional<TypeWord> read_numeric_type(std::string_view word, BaseType base) {
  if (word == concat(scalar_type(base))) return TypeWord{TypeKind::scalar, base, 1};
  std::string prefix = concat(vector_type(base, 2));
  prefix.resize(prefix.size() - std::string_view("vec2").size());
  const bool is_vector = word.starts_with(prefix + "vec");
  if (!is_vector && !word.starts_with(prefix + "mat")) return std::nullopt;

  word.remove_prefix(prefix.size() + 3);
  TypeWord type{is_vector ? TypeKind::vector : TypeKind::matrix, base, take_count(word)};
  type.rows = type.length;
  if (!is_vector && word.starts_with('x')) {
    word.remove_prefix(1);
    type.rows = take_count(word);
  }
  return word.empty() && type.length != 0 && type.rows != 0 ? std::optional(type) : std::nullopt;
}

}  // namespace

std::optional<unsigned> find_name(std::span<const char* const> names, std::string_view name) {
  const auto found = std::find(names.begin(), names.end(), name);
  return found == names.end() ? std::nullopt : std::optional<unsigned>(found - names.begin());
}

std::string quoted(std::string_view text) {
  constexpr std::string_view kHex = "0123456789abcdef";
  std::string out = "\"";
  for (const char c : text) {
    const auto byte = static_cast<uint8_t>(c);
    if (c == '"' || c == '\\') {
      out += {'\\', c};
    } else if (c == '\n' || c == '\t') {
      out += c == '\n' ? "\\n" : "\\t";
    } else if (byte < ' ' || byte > '~') {
      out += {'\\', 'x', kHex[byte >> 4], kHex[byte & 15]};
    } else {
      out += c;
    }
  }
  return out + '"';
}

std::string spell_name(std::string_view name) {
  const bool is_identifier = !name.empty() && !is_digit(name[0]) && std::ranges::all_of(name, is_word_char);
  return is_identifier ? std::string(name) : quoted(name);
}

std::optional<TypeWord> read_type_word(std::string_view word) {
  if (word == "ptr") return TypeWord{TypeKind::pointer};
  if (const auto found = find_name(names_of(TypeKind{}), word)) {
    const auto kind = static_cast<TypeKind>(*found);
    if (kind == TypeKind::void_ || kind == TypeKind::struct_ || kind > TypeKind::pointer) return TypeWord{kind};
  }
  for (unsigned base = 1; base < kNumBaseTypes; ++base) {
    if (const auto type = read_numeric_type(word, static_cast<BaseType>(base))) return type;
  }
  return std::nullopt;
}

const Type* implied_image(const Tex& tex) {
  const Def* texture = tex.get(TexSrc::texture_deref);
  if (!texture || !texture->is_deref()) return nullptr;
  return texture->type()->is(TypeKind::sampled_image) ? texture->type()->element : texture->type();
}

}  // namespace spinir::nir::text
