#include "backend/ptx/lowering.h"
#include "nir/builder/formula.h"

namespace spinir::backend::ptx {

using namespace nir;

namespace {

using namespace formula;  // NOLINT(google-build-using-namespace)

Var is_below(const Var& x, const Var& y) { return Alu{Op::ult}(x, y); }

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

Var floored_remainder(const Var& x, const Var& y) {
  const Var rest = Alu{Op::irem}(x, y);
  return bcsel(ine(rest, 0) & ilt(rest ^ y, 0), iadd(rest, y), rest);
}

std::optional<Var> expand_binary(Op op, const Var& x, const Var& y) {
  switch (op) {
    case Op::imod: return floored_remainder(x, y);
    case Op::iadd_sat: return add_saturated(x, y);
    case Op::isub_sat: return subtract_saturated(x, y);
    case Op::uadd_sat: return Var(iadd(umin(x, ~y), y));
    case Op::usub_sat: return Var(isub(umax(x, y), y));
    case Op::ihadd: return Var(iadd(x & y, ishr(x ^ y, 1)));
    case Op::uhadd: return Var(iadd(x & y, ushr(x ^ y, 1)));
    case Op::irhadd: return Var(isub(x | y, ishr(x ^ y, 1)));
    case Op::urhadd: return Var(isub(x | y, ushr(x ^ y, 1)));
    case Op::uadd_carry: return is_below(iadd(x, y), x).converted(Op::b2i, x.bits());
    case Op::usub_borrow: return is_below(x, y).converted(Op::b2i, x.bits());
    case Op::urol: return Var(ishl(x, y) | ushr(x, ineg(y)));
    default: return std::nullopt;
  }
}

}  // namespace

Def* expand_integer_op(Builder& b, const Instr& alu) {
  if (alu.op == Op::isign) return Var(imax(imin(Var(b, AluSrc::of(alu, 0)), 1), -1)).def();
  if (alu.num_srcs != 2) return nullptr;
  const std::optional<Var> result = expand_binary(alu.op, {b, AluSrc::of(alu, 0)}, {b, AluSrc::of(alu, 1)});
  return result ? result->def() : nullptr;
}

}  // namespace spinir::backend::ptx
