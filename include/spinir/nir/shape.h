#pragma once

#include <cstdint>
#include <string>

#include "spinir/nir/enums.h"

namespace spinir::nir {

constexpr unsigned kMaxComponents = 16;

/// All that NIR knows of a value: its bit size and component count, or that it is a pointer into a mode.
/// A pointer has no bits until a lowering pass picks an address format. The empty shape means no value.
struct Shape {
  static constexpr uint8_t kPointer = 0x80;

  constexpr Shape() = default;
  constexpr Shape(unsigned bit_size, unsigned count = 1) : bits(bit_size), components(count) {}  // NOLINT
  static constexpr Shape pointer(Mode mode) { return {kPointer | static_cast<unsigned>(mode), 1}; }

  constexpr bool empty() const { return components == 0; }
  constexpr bool is_pointer() const { return (bits & kPointer) != 0; }
  constexpr Mode mode() const { return static_cast<Mode>(bits & ~kPointer); }
  constexpr bool operator==(const Shape&) const = default;

  uint8_t bits = 0;  ///< 1, 8, 16, 32 or 64, unless this is a pointer.
  uint8_t components = 0;
};

void append(std::string& text, Shape shape);

/// The low `bits` bits set.
constexpr uint64_t bit_mask(unsigned bits) { return bits >= 64 ? ~uint64_t{0} : (uint64_t{1} << bits) - 1; }

constexpr int64_t sign_extend(uint64_t value, unsigned bits) {
  return static_cast<int64_t>(value << (64 - bits)) >> (64 - bits);
}

}  // namespace spinir::nir
