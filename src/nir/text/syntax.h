#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "spinir/nir/shader.h"
#include "spinir/util/error.h"

// What the printer and the parser must agree on.
namespace spinir::nir::text {

using spinir::append;
using spinir::nir::append;

/// The flags that the `float_flags` line gives a default for.
constexpr InstrFlags kFloatFlags = kFastMath | InstrFlags::flush_denorms;

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_word_char(char c) {
  return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}

constexpr bool is_hex(std::string_view number) { return number.starts_with("0x") || number.starts_with("-0x"); }

/// Whether all of the text is a number that fits.
template <class Number, class... Base>
bool read_whole(std::string_view text, Number& number, Base... base) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base...);
  return error == std::errc{} && end == text.data() + text.size();
}

constexpr std::string_view component_letters(unsigned components) {
  return components <= 4 ? "xyzw" : "abcdefghijklmnop";
}

std::optional<unsigned> find_name(std::span<const char* const> names, std::string_view name);
/// An alias has no name in the text.
std::optional<Op> find_op(std::string_view name);

/// In double quotes, with a backslash before `"` and `\`, and `\n`, `\t` or `\xNN` for all but printable ASCII.
std::string quoted(std::string_view text);
/// The name itself if it is an identifier, else in quotes.
std::string spell_name(std::string_view name);

/// What a word such as `float`, `u16vec3`, `mat4x3`, `ptr` or `image` says of a type. A matrix has no element yet.
struct TypeWord {
  TypeKind kind{};
  BaseType base{};
  uint32_t length = 0;
  uint32_t rows = 0;
};
std::optional<TypeWord> read_type_word(std::string_view word);

/// The type that a tex instruction has unless the text names one: the image that its texture_deref points to.
const Type* implied_image(const Tex& tex);

/// The innermost loop or switch around the arms of `construct`, given that around `construct`. A bare break leaves it.
inline Construct* breakable(Construct* construct, Construct* outer) {
  return construct->is(ConstructKind::loop) || construct->is(ConstructKind::switch_) ? construct : outer;
}

}  // namespace spinir::nir::text
