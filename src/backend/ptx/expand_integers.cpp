#include "backend/integer_ops.h"
#include "backend/ptx/lowering.h"

namespace spinir::backend::ptx {

using namespace nir;

namespace {

using namespace formula;  // NOLINT(google-build-using-namespace)

Var is_below(const Var& x, const Var& y) { return Alu{Op::ult}(x, y); }

Var floored_remainder(const Var& x, const Var& y) {
  const Var rest = Alu{Op::irem}(x, y);
  return bcsel(ine(rest, 0) & ilt(rest ^ y, 0), iadd(rest, y), rest);
}

std::optional<Var> expand_binary(Op op, const Var& x, const Var& y) {
  switch (op) {
    case Op::imod: return floored_remainder(x, y);
    case Op::uadd_carry: return is_below(iadd(x, y), x).converted(Op::b2i, x.bits());
    case Op::usub_borrow: return is_below(x, y).converted(Op::b2i, x.bits());
    default: return expand_sum_or_rotation(op, x, y);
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
