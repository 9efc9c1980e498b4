#include <array>

#include "nir/builder/formula.h"
#include "nir/lower/scalarize.h"
#include "spinir/nir/lower_ops.h"
#include "spinir/nir/rewrite.h"

namespace spinir::nir {
namespace {

using namespace formula;  // NOLINT(google-build-using-namespace)

using Operands = std::array<AluSrc, 4>;

// The size that the operands without a fixed one share, and whether they are floats.
struct OpenOperand {
  unsigned bits = 0;
  OperandKind kind = OperandKind::none;
};

OpenOperand open_operand(const Instr& alu) {
  for (unsigned i = 0; i < alu.info().num_srcs; ++i) {
    if (alu.info().srcs[i].bits == 0) return {alu.src(i)->bit_size(), alu.info().srcs[i].kind};
  }
  return {};
}

Def* widen(Builder& b, AluSrc src, OperandKind kind) {
  const Op op = kind == OperandKind::float_ ? Op::f2f : kind == OperandKind::int_ ? Op::i2i : Op::u2u;
  return b.alu(op, {src}, 32);
}

// The op on integers that were extended from `bits` bits. Only that many bits of the result count.
Var integer_op(Builder& b, Op op, const Operands& srcs, unsigned bits) {
  const Var x(b, srcs[0]);
  const Var y(b, srcs[1]);
  const int64_t highest = bit_mask(bits - 1);
  switch (op) {
    case Op::ishl:
    case Op::ishr:
    case Op::ushr: return Alu{op}(x, y & (bits - 1));
    case Op::urol: return ushr(ishl(x | ishl(x, bits), y & (bits - 1)), bits);
    case Op::imul_high:
    case Op::umul_high: return ushr(imul(x, y), bits);
    case Op::uadd_carry: return ushr(iadd(x, y), bits);
    case Op::uadd_sat: return umin(iadd(x, y), bit_mask(bits));
    case Op::iadd_sat: return imax(imin(iadd(x, y), highest), -highest - 1);
    case Op::isub_sat: return imax(imin(isub(x, y), highest), -highest - 1);
    case Op::bitfield_reverse: return ushr(Alu{op}(x), 32 - bits);
    default: return {b, b.alu(op, std::span(srcs).first(op_info(op).num_srcs))};
  }
}

// A product of halves is exact in a float, but rounding the sum twice is not innocent. So an inexact sum is moved to
// its odd neighbour, which the rounding to a half cannot mistake for a tie.
Var fused_for_half(const Var& x, const Var& y, const Var& z) {
  Builder& b = x.builder();
  const InstrFlags flags = std::exchange(b.flags, InstrFlags::none);
  const Var product = x * y;
  const Var sum = product + z;
  const Var z_part = sum - product;
  const Var error = (product - (sum - z_part)) + (z - z_part);
  const Var towards_zero = isub(sum, ushr(sum ^ error, 31));
  const Var result = bcsel(fabs(error) > 0.0, towards_zero | 1, sum);
  b.flags = flags;
  return result;
}

// An intermediate result of a compound op, rounded as it would have been.
Var as_half(const Var& x) { return x.converted(Op::f2f, 16).converted(Op::f2f, 32); }

Var float_op(Builder& b, Op op, const Operands& srcs) {
  const Var x(b, srcs[0]);
  const Var y(b, srcs[1]);
  const Var z(b, srcs[2]);
  if (op == Op::fisnormal) return fisfinite(x) & (fabs(x) >= 0x1p-14);
  if (op == Op::frsq) return frcp(as_half(fsqrt(x)));
  if (op == Op::ffma && b.rounding <= Rounding::rtne) return fused_for_half(x, y, z);
  if (op == Op::flrp) {
    const Var weight = as_half(1.0 - z);
    const Var first = as_half(x * weight);
    return first + as_half(y * z);
  }
  if (!is_dot(op)) return {b, b.alu(op, std::span(srcs).first(op_info(op).num_srcs))};
  Var sum = as_half(x[0] * y[0]);
  for (unsigned i = 1; i < x.size(); ++i) {
    const Var product = as_half(x[i] * y[i]);
    sum = as_half(sum + product);
  }
  return sum;
}

// These leave every other bit alone, even in a NaN.
Def* change_sign(Builder& b, const Instr& alu) {
  const Var bits(b, b.alu(Op::u2u, {AluSrc::of(alu, 0)}, 32));
  const Var changed = alu.op == Op::fneg ? Var(bits ^ 0x8000) : Var(bits & 0x7fff);
  return b.u2u(changed.def(), 16);
}

Def* lower(Builder& b, const Instr& alu, const BitSizeOptions& options) {
  if (alu.kind() != OpKind::alu || alu.op < Op::fneg) return nullptr;
  const auto [bits, kind] = open_operand(alu);
  const bool is_float = kind == OperandKind::float_;
  const bool is_narrow = is_float    ? bits == 16 && options.float16
                         : bits == 8 ? options.int8
                                     : bits == 16 && options.int16;
  if (!is_narrow) return nullptr;
  if (alu.op == Op::fneg || alu.op == Op::fabs) return change_sign(b, alu);

  Operands srcs{};
  for (unsigned i = 0; i < alu.num_srcs; ++i) {
    const OperandRule rule = alu.info().srcs[i];
    srcs[i] = rule.bits == 0 ? widen(b, AluSrc::of(alu, i), rule.kind) : AluSrc::of(alu, i);
  }
  Def* result = (is_float ? float_op(b, alu.op, srcs) : integer_op(b, alu.op, srcs, bits)).def();
  return alu.info().dest.bits != 0 ? result : b.convert(is_float ? Op::f2f : Op::u2u, result, bits);
}

}  // namespace

bool lower_bit_size(Shader& shader, const BitSizeOptions& options) {
  return rewrite(shader, [&](Builder& b, Instr& instr) -> Def* { return lower(b, instr, options); });
}

}  // namespace spinir::nir
