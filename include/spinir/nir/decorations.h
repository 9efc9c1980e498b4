#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "spinir/nir/enums.h"

namespace spinir::nir {

/// What is said of a variable, a parameter or a struct member besides its type.
class Decorations {
 public:
  std::optional<uint32_t> get(Field field) const {
    const auto at = static_cast<unsigned>(field);
    return (present_ >> at & 1) != 0 ? std::optional(values_[at]) : std::nullopt;
  }

  void set(Field field, std::optional<uint32_t> value) {
    const auto at = static_cast<unsigned>(field);
    present_ = (present_ & ~(1U << at)) | (value ? 1U << at : 0);
    values_[at] = value.value_or(0);
  }

  bool operator==(const Decorations&) const = default;

  Qualifier qualifiers = Qualifier::none;
  Access access = Access::none;
  Builtin builtin = Builtin::none;

 private:
  uint32_t present_ = 0;
  std::array<uint32_t, kNumFields> values_{};
};

inline constexpr Decorations kNoDecorations;

/// Whether an input with this built-in belongs in Mode::system.
constexpr bool is_system_value(Builtin builtin) { return builtin != Builtin::none && builtin < Builtin::position; }

}  // namespace spinir::nir
