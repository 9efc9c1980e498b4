#pragma once

#include <utility>

#include "spinir/nir/op_info.h"
#include "spinir/nir/type.h"

namespace spinir::nir {

/// Calls `step(op, bits, saturates)` for each ALU op that takes a number from one type to another. Encoded floats go by
/// way of 32 bits, and `saturate` applies to the step into them.
template <class Step>
void for_each_conversion_step(BaseType from, BaseType to, bool saturate, const Step& step) {
  constexpr std::array kWiden = {Op::bf2f, Op::e4m3fn2f, Op::e5m22f};
  constexpr std::array kNarrow = {Op::f2bf, Op::f2e4m3fn, Op::f2e5m2};
  const auto encoding = [](BaseType base) {
    return static_cast<unsigned>(base) - static_cast<unsigned>(BaseType::bfloat16);
  };
  if (from == to) return;
  if (is_encoded_float(from)) step(kWiden[encoding(std::exchange(from, BaseType::float32))], 32U, false);
  const BaseType via = is_encoded_float(to) ? BaseType::float32 : to;
  Op op = is_float(via) ? Op::f2f : (is_signed(via) ? Op::f2i : Op::f2u);
  if (is_integer(from) && is_float(via)) op = is_signed(from) ? Op::i2f : Op::u2f;
  if (is_integer(from) && is_integer(via)) op = is_signed(from) ? Op::i2i : Op::u2u;
  if (from != via) step(op, bit_size(via), false);
  if (via != to) step(kNarrow[encoding(to)], bit_size(to), saturate);
}

/// An integer type with that signedness, and any other as it is.
inline BaseType with_sign(BaseType base, bool is_signed) {
  return is_integer(base) ? integer_type(bit_size(base), is_signed) : base;
}

}  // namespace spinir::nir
