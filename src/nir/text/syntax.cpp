#include "nir/text/syntax.h"

#include <algorithm>
#include <array>
#include <bit>

namespace spinir::nir::text {
namespace {

// Takes a count from 2 to kMaxComponents off the front, or returns 0.
uint32_t take_count(std::string_view& text) {
  uint32_t count = 0;
  text.remove_prefix(std::from_chars(text.data(), text.data() + text.size(), count).ptr - text.data());
  return count >= 2 && count <= kMaxComponents ? count : 0;
}

// As append() writes them.
struct BaseNames {
  std::string scalar;
  std::string prefix;  // Of `vec` and `mat`.
};

std::array<BaseNames, kNumBaseTypes> base_names() {
  std::array<BaseNames, kNumBaseTypes> names;
  for (unsigned base = 1; base < kNumBaseTypes; ++base) {
    const std::string vector = concat(vector_type(static_cast<BaseType>(base), 2));
    names[base] = {concat(scalar_type(static_cast<BaseType>(base))), vector.substr(0, vector.rfind("vec"))};
  }
  return names;
}

// Reads what follows the prefix of a base type.
std::optional<TypeWord> read_vector_or_matrix(std::string_view word, BaseType base) {
  const bool is_vector = word.starts_with("vec");
  if (!is_vector && !word.starts_with("mat")) return std::nullopt;
  word.remove_prefix(3);
  TypeWord type{is_vector ? TypeKind::vector : TypeKind::matrix, base, take_count(word)};
  type.rows = type.length;
  if (!is_vector && word.starts_with('x')) {
    word.remove_prefix(1);
    type.rows = take_count(word);
  }
  return word.empty() && type.length != 0 && type.rows != 0 ? std::optional(type) : std::nullopt;
}

// A hash table with open addressing, in which Op::alias marks a free slot.
class OpsByName {
 public:
  OpsByName() {
    slots_.fill(Op::alias);
    for (unsigned op = 0; op < kNumOps; ++op) slots_[slot(name_of(static_cast<Op>(op)))] = static_cast<Op>(op);
  }

  Op operator[](std::string_view name) const { return slots_[slot(name)]; }

 private:
  size_t slot(std::string_view name) const {
    size_t at = std::hash<std::string_view>()(name) % slots_.size();
    while (slots_[at] != Op::alias && name_of(slots_[at]) != name) at = (at + 1) % slots_.size();
    return at;
  }

  std::array<Op, std::bit_ceil(4 * size_t{kNumOps})> slots_{};
};

}  // namespace

std::optional<unsigned> find_name(std::span<const char* const> names, std::string_view name) {
  if (name.empty()) return std::nullopt;
  // The first letter spares most names a strlen.
  const auto found = std::ranges::find_if(names, [&](const char* each) { return *each == name[0] && each == name; });
  return found == names.end() ? std::nullopt : std::optional<unsigned>(found - names.begin());
}

std::optional<Op> find_op(std::string_view name) {
  static const OpsByName kOps;
  const Op op = kOps[name];
  return op != Op::alias ? std::optional(op) : std::nullopt;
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
  static const std::array kBaseNames = base_names();
  for (unsigned i = 1; i < kNumBaseTypes; ++i) {
    if (word == kBaseNames[i].scalar) return TypeWord{TypeKind::scalar, static_cast<BaseType>(i), 1};
  }
  // Vectors and matrices end in a count.
  for (unsigned i = 1; i < kNumBaseTypes && !word.empty() && is_digit(word.back()); ++i) {
    const std::string& prefix = kBaseNames[i].prefix;
    if (!word.starts_with(prefix)) continue;
    if (const auto type = read_vector_or_matrix(word.substr(prefix.size()), static_cast<BaseType>(i))) return type;
  }
  if (word == "ptr") return TypeWord{TypeKind::pointer};
  const std::optional<unsigned> found = find_name(names_of(TypeKind{}), word);
  if (!found) return std::nullopt;
  const auto kind = static_cast<TypeKind>(*found);
  const bool has_word = kind == TypeKind::void_ || kind == TypeKind::struct_ || kind > TypeKind::pointer;
  return has_word ? std::optional(TypeWord{kind}) : std::nullopt;
}

const Type* implied_image(const Tex& tex) {
  const Def* texture = tex.get(TexSrc::texture_deref);
  if (!texture || !texture->is_deref()) return nullptr;
  return texture->type()->is(TypeKind::sampled_image) ? texture->type()->element : texture->type();
}

}  // namespace spinir::nir::text
