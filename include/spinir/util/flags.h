#pragma once

#include <type_traits>

/// Makes an enum class a set of bits. Use it in the enum's namespace.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define SPINIR_FLAGS(E)                                                                                      \
  constexpr E operator|(E a, E b) { return E(std::underlying_type_t<E>(a) | std::underlying_type_t<E>(b)); } \
  constexpr E operator&(E a, E b) { return E(std::underlying_type_t<E>(a) & std::underlying_type_t<E>(b)); } \
  constexpr E operator~(E a) { return E(std::underlying_type_t<E>(~std::underlying_type_t<E>(a))); }         \
  constexpr E& operator|=(E& a, E b) { return a = a | b; }                                                   \
  constexpr E& operator&=(E& a, E b) { return a = a & b; }                                                   \
  /** Whether any of `bits` is in `set`. */                                                                  \
  constexpr bool has(E set, E bits) { return (set & bits) != E{}; }                                          \
  constexpr bool has_all(E set, E bits) { return (set & bits) == bits; }
// NOLINTEND(bugprone-macro-parentheses)
