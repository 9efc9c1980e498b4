#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "spinir/nir/enums.h"

namespace spinir::nir {

struct Type;
struct Variable;

/// A value outside any function: an initializer, an execution mode's operand, or a part of a type.
/// Constants share their elements, so they form a graph without cycles.
///
///   scalar      `value`
///   zero        all of `type` is zero, or null
///   composite   `elements`, one for each component, column, element or member
///   splat       `elements[0]`, repeated; also the one value of a cooperative matrix
///   string      `text`; the type is void
///   address     `value` bytes into `variable`; the type is a pointer or an integer
///   spec        an open scalar or string with `spec_id`, and its name in `text`. An open string has a void type and
///               its default in `text`
///   expression  the ALU op `op` on the scalar `elements`, some of which are open
///   size_of     the size of a descriptor of type `operand`, open until a driver states it
struct Constant {
  /// Whether specialisation can still change this scalar. Its `value` is then the one that the defaults give.
  bool is_open() const { return kind >= ConstantKind::spec; }
  /// Of a composite or a splat.
  const Constant* element(size_t index) const { return elements[kind == ConstantKind::splat ? 0 : index]; }

  const Type* type = nullptr;
  ConstantKind kind = ConstantKind::scalar;
  Op op{};
  uint32_t spec_id = 0;
  uint64_t value = 0;  ///< Zero-extended bits.
  std::span<const Constant* const> elements{};
  std::string_view text{};
  Variable* variable = nullptr;
  const Type* operand = nullptr;
};

/// A length, stride or offset. If `open` is set, `value` follows it.
struct Number {
  bool operator==(const Number&) const = default;

  uint32_t value = 0;
  const Constant* open = nullptr;
};

/// A value for the specialisation constant `id`: its bits, zero-extended. A boolean is true unless it is zero.
struct SpecValue {
  uint32_t id;
  uint64_t bits;
};

}  // namespace spinir::nir
