#include "backend/integer_ops.h"

namespace spinir::backend {

using nir::Op;
using namespace nir::formula;  // NOLINT(google-build-using-namespace)

namespace {

// `overflow` has its sign bit set if `wrapped` is wrong. The true result then has the sign of `x`.
Var saturated(const Var& x, const Var& wrapped, const Var& overflow) {
  return bcsel(ilt(overflow, 0), ishr(x, x.bits() - 1) ^ (sign_bit(x) - 1), wrapped);
}

Var add_saturated(const Var& x, const Var& y) {
  const Var sum = iadd(x, y);
  return saturated(x, sum, (sum ^ x) & (sum ^ y));
}

Var subtract_saturated(const Var& x, const Var& y) {
  const Var difference = isub(x, y);
  return saturated(x, difference, (x ^ y) & (difference ^ x));
}

}  // namespace

std::optional<Var> expand_sum_or_rotation(Op op, const Var& x, const Var& y) {
  switch (op) {
    case Op::iadd_sat: return add_saturated(x, y);
    case Op::isub_sat: return subtract_saturated(x, y);
    case Op::uadd_sat: return Var(iadd(umin(x, ~y), y));
    case Op::usub_sat: return Var(isub(umax(x, y), y));
    case Op::ihadd: return Var(iadd(x & y, ishr(x ^ y, 1)));
    case Op::uhadd: return Var(iadd(x & y, ushr(x ^ y, 1)));
    case Op::irhadd: return Var(isub(x | y, ishr(x ^ y, 1)));
    case Op::urhadd: return Var(isub(x | y, ushr(x ^ y, 1)));
    case Op::urol: return Var(ishl(x, y) | ushr(x, ineg(y)));
    default: return std::nullopt;
  }
}

}  // namespace spinir::backend
