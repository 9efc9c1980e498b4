#pragma once

#include "vtn/value.h"

namespace spinir::vtn {

/// How an opcode that is a single ALU op translates. Instructions and OpSpecConstantOp share these rules.
struct AluRule {
  enum Form : uint8_t {
    none,
    plain,       ///< The operands have the result's shape.
    shift,       ///< The second operand may have another bit size.
    comparison,  ///< The result is boolean.
    conversion,  ///< The result may have another bit size and class.
  };
  enum Class : uint8_t { boolean, integer, floating };

  /// Throws unless the types of the result and the operands fit. `second` is null for a unary op.
  void check(const Type* result, const Type* first, const Type* second) const;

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
