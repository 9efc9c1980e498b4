#pragma once

#include "nir/builder/formula.h"

/// Arithmetic on 64-bit integers in 32-bit ops. Each function emits at once, so an argument list may call only one.
namespace spinir::nir::wide {

using formula::Var;

/// A 64-bit scalar.
struct Wide {
  static Wide split(const Var& whole);
  static Wide constant(Builder& b, uint64_t value);
  static Wide extended(const Var& low, bool with_sign);
  Var joined() const;
  Builder& builder() const { return lo.builder(); }

  Var lo;
  Var hi;
};

/// The op on both pairs of halves.
Wide bitwise(Op op, const Wide& a, const Wide& b);
Wide complement(const Wide& a);
Wide select(const Var& condition, const Wide& a, const Wide& b);
Wide add(const Wide& a, const Wide& b);
Wide subtract(const Wide& a, const Wide& b);
Wide negate_if(const Var& condition, const Wide& a);
Wide multiply(const Wide& a, const Wide& b);
Wide multiply_high(const Wide& a, const Wide& b, bool with_sign);
/// With ishl, ishr or ushr, by a 32-bit count modulo 64.
Wide shift(Op op, const Wide& a, const Var& count);

Var equal(const Wide& a, const Wide& b);
Var is_zero(const Wide& a);
Var is_negative(const Wide& a);
Var less(const Wide& a, const Wide& b, bool with_sign);

struct Division {
  Wide quotient;
  Wide remainder;
};
/// Unsigned. Both results are zero if the divisor is.
Division divide(const Wide& a, const Wide& b);

/// Rounds once, in the builder's mode.
Var to_float(const Wide& a, bool with_sign, unsigned bits);
/// `x` is a float or a double without a fraction.
Wide from_float(const Var& x, bool with_sign, bool saturates);

}  // namespace spinir::nir::wide
