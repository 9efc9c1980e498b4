#pragma once

#include "vtn/value.h"

namespace spinir::vtn {

constexpr uint16_t base_range(BaseType first, BaseType last) {
  return nir::bit_mask(static_cast<unsigned>(last) + 1) & ~nir::bit_mask(static_cast<unsigned>(first));
}

/// How an opcode that is a single ALU op translates. Instructions and OpSpecConstantOp share these rules.
struct AluRule {
  enum Form : uint8_t {
    none,
    plain,       ///< The operands have the result's shape.
    shift,       ///< The second operand may have another bit size.
    comparison,  ///< The result is boolean.
    conversion,  ///< The result may have another bit size and class.
  };
  /// A set of base types, with a bit for each.
  enum Class : uint16_t {
    boolean = base_range(BaseType::bool_, BaseType::bool_),
    integer = base_range(BaseType::int8, BaseType::uint64),
    floating = base_range(BaseType::float16, BaseType::float64),
    any_float = base_range(BaseType::float16, BaseType::e5m2),
  };

  static bool is_of_class(const Type* type, Class wanted) {
    return type->is_scalar_or_vector() && (wanted >> static_cast<unsigned>(type->base) & 1) != 0;
  }

  /// Throws unless the types of the result and the operands fit. `second` is null for a unary op.
  [[gnu::always_inline]] void check(const Type* result, const Type* first, const Type* second) const {
    const Class result_class = form == comparison ? boolean : form == conversion ? converts_to : operands;
    require(is_of_class(result, result_class) && (op != Op::fquantize2f16 || result->shape.bits == 32),
            "the result type cannot be ", result);
    const bool keeps_size = form == plain || form == shift;
    require(is_of_class(first, operands) &&
                (keeps_size ? first->shape == result->shape : first->shape.components == result->shape.components),
            "an operand of type ", first, " does not fit the opcode and the result type ", result);
    if (!second || second == first) return;
    require(is_of_class(second, operands) &&
                (form == shift ? second->shape.components == first->shape.components : second->shape == first->shape),
            "operands of types ", first, " and ", second, " do not fit each other");
  }

  Form form = none;
  Class operands{};
  Op op{};
  bool swapped = false;
  bool inverted = false;
  Class converts_to{};
};

/// Its form is `none` if the opcode has no rule.
const AluRule& alu_rule(spv::Op opcode);

/// The ops that turn an encoded float into a 32-bit one, and any float into an encoded one.
inline Op widening_op(BaseType encoded) {
  return encoded == BaseType::bfloat16 ? Op::bf2f : encoded == BaseType::e4m3fn ? Op::e4m3fn2f : Op::e5m22f;
}
inline Op narrowing_op(BaseType encoded) {
  return encoded == BaseType::bfloat16 ? Op::f2bf : encoded == BaseType::e4m3fn ? Op::f2e4m3fn : Op::f2e5m2;
}

}  // namespace spinir::vtn
