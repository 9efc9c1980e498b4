#pragma once

#include <concepts>
#include <cstdint>
#include <exception>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace spinir {

enum class ErrorCode : uint8_t {
  invalid,      ///< The input breaks a rule of its format.
  unsupported,  ///< The input needs something that spinir, or the driver, lacks.
  limit,        ///< The input is past a documented limit.
  not_found,    ///< No entry point, function or file answers to the name.
  fault,        ///< A running shader did something wrong.
  internal,     ///< spinir or a pass broke an invariant.
};

/// The one exception that the library throws, besides std::bad_alloc.
struct Error : std::exception {
  Error(ErrorCode error_code, std::string cause) : code(error_code), message(std::move(cause)) {}
  const char* what() const noexcept override { return message.c_str(); }

  ErrorCode code;
  std::string message;
  std::optional<uint32_t> word_offset;  ///< Of the SPIR-V instruction at fault.
  std::string file;                     ///< The place in the source text, where known.
  uint32_t line = 0;
  uint32_t column = 0;
};

/// Appends one part of a message. Overload it beside a type to make the type printable.
inline void append(std::string& text, std::string_view part) { text += part; }
inline void append(std::string& text, std::integral auto number) { text += std::to_string(number); }
template <class Enum>
  requires requires(Enum value) { name_of(value); }
void append(std::string& text, Enum value) {
  text += name_of(value);
}

template <class... Parts>
std::string concat(const Parts&... parts) {
  std::string text;
  (append(text, parts), ...);
  return text;
}

namespace detail {
template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void throw_error(ErrorCode code, Parts... parts) {
  throw Error(code, concat(parts...));
}
}  // namespace detail

/// Throws an Error whose message is the parts joined.
template <class... Parts>
[[noreturn, gnu::always_inline]] inline void fail(ErrorCode code, const Parts&... parts) {
  // Passing by value turns every string literal into one type, so that callers share instances.
  detail::throw_error(code, parts...);
}

/// Checks a rule that input can break. The parts are only joined on failure.
template <class... Parts>
[[gnu::always_inline]] inline void require(bool rule, const Parts&... parts) {
  if (!rule) [[unlikely]]
    fail(ErrorCode::invalid, parts...);
}

}  // namespace spinir
