#include "nir/lower/float_ops.h"

#include <algorithm>
#include <cmath>

#include "nir/builder/formula.h"
#include "nir/eval/float_format.h"
#include "spinir/nir/lower_ops.h"
#include "spinir/nir/rewrite.h"

namespace spinir::nir {
namespace {

using namespace formula;  // NOLINT(google-build-using-namespace)

FloatFormat format_of(const Var& x) { return float_format(x.bits()); }
Var exponent_bits(const Var& x) { return x & format_of(x).infinity(); }
Var is_finite(const Var& x) { return ine(exponent_bits(x), format_of(x).infinity()); }
Var is_tiny(const Var& x) { return ieq(exponent_bits(x), 0); }
Var flushed(const Var& x) { return bcsel(is_tiny(x), x & sign_bit(x), x); }

Var is_normal(const Var& x) {
  const Var finite = is_finite(x);
  return finite & ~is_tiny(x);
}

struct Parts {
  Var significand;
  Var exponent;
};

Parts split(const Var& x) {
  constexpr int kLift = 64;
  const FloatFormat format = format_of(x);
  const Var tiny = is_tiny(x);
  const Var normal = bcsel(tiny, x * std::ldexp(1.0, kLift), x);
  const Var field = Var(ushr(exponent_bits(normal), format.fraction_bits)).converted(Op::u2u, 32);
  const Var exponent = iadd(bcsel(tiny, isub(field, kLift), field), format.min_exponent());
  const Var is_ordinary = is_normal(normal);
  const Var significand = bcsel(is_ordinary, (normal & ~format.infinity()) | format.encode(0.5), x);
  return {significand, bcsel(is_ordinary, exponent, 0)};
}

Var power_of_two(const Var& exponent, unsigned bits) {
  const FloatFormat format = float_format(bits);
  return ishl(Var(iadd(exponent, 1 - format.min_exponent())).converted(Op::u2u, bits), format.fraction_bits);
}

// The first product is exact, so the result is rounded once.
Var scaled(const Var& x, const Var& count) {
  const int reach = format_of(x).fraction_bits - format_of(x).min_exponent() + 4;
  const Parts parts = split(x);
  const Var exponent = imax(imin(iadd(imax(imin(count, 2 * reach), -2 * reach), parts.exponent), reach), -reach);
  const Var half = ishr(exponent, 1);
  const Var first = power_of_two(half, x.bits());
  const Var second = power_of_two(isub(exponent, half), x.bits());
  return parts.significand * first * second;
}

// Long division. What is taken away is within a factor of two of the rest, so each difference is exact.
Var truncated_remainder(const Var& x, const Var& y) {
  Builder& b = x.builder();
  const Var divisor = fabs(y);
  const Var significand = frexp_sig(divisor);
  const Var is_defined = is_finite(x) & (divisor > 0.0);
  Def* first = Var(bcsel(is_defined, fabs(x), format_of(x).nan())).def();

  Construct* loop = b.push_loop();
  const Var rest(b, b.function().add_phi(*b.cursor.block, x.bits(), 2));
  b.push_if(Var(~(rest >= divisor)).def());
  b.jump_break(loop);
  b.pop();
  const Var exponent = frexp_exp(rest);
  const Var multiple = ldexp(significand, bcsel(significand > frexp_sig(rest), isub(exponent, 1), exponent));
  std::ranges::copy(std::array{first, Var(fabs(rest - multiple)).def()}, rest.def()->srcs().begin());
  b.pop();
  return with_sign_of(rest, x);
}

Var floored_remainder(const Var& x, const Var& y) {
  const Var rest = truncated_remainder(x, y);
  return bcsel(rest == 0.0, y & sign_bit(y), bcsel(ilt(rest ^ y, 0), rest + y, rest));
}

Var sign_of(const Var& x) {
  const Var one = with_sign_of(x.number(1), x);
  return bcsel(fabs(x) > 0.0, one, bcsel(x == 0.0, x, 0.0));
}

Var quantized(const Var& x) {
  x.builder().rounding = Rounding::none;
  const Var rounded = x.converted(Op::f2f, 16).converted(Op::f2f, 32);
  return bcsel(fabs(x) < 0x1p-14, x & sign_bit(x), rounded);
}

std::optional<Var> expand(Builder& b, const Instr& alu) {
  const auto src = [&](unsigned i) { return Var(b, AluSrc::of(alu, i)); };
  if (alu.op == Op::flrp) return Var(src(0) * (1.0 - src(2)) + src(1) * src(2));
  // The steps of the others are only right if each is exact.
  b.flags = InstrFlags::none;
  switch (alu.op) {
    case Op::fsign: return sign_of(src(0));
    case Op::ffract: return Var(src(0) - ffloor(src(0)));
    case Op::fquantize2f16: return quantized(src(0));
    case Op::frexp_sig: return split(src(0)).significand;
    case Op::frexp_exp: return split(src(0)).exponent;
    case Op::fisfinite: return is_finite(src(0));
    case Op::fisnormal: return is_normal(src(0));
    case Op::fmod: return floored_remainder(src(0), src(1));
    case Op::frem: return truncated_remainder(src(0), src(1));
    case Op::fpow: return Var(fexp2(flog2(src(0)) * src(1)));
    case Op::ldexp: return scaled(src(0), src(1));
    case Op::frsq: return alu.bit_size() == 64 ? std::optional<Var>(Var(frcp(fsqrt(src(0))))) : std::nullopt;
    default: return std::nullopt;
  }
}

Def* flush_around(Builder& b, const Instr& alu) {
  Instr* plain = b.function().copy_instr(alu);
  plain->flags &= ~InstrFlags::flush_denorms;
  b.flags = InstrFlags::none;
  for (unsigned i = 0; i < alu.info().num_srcs; ++i) {
    if (alu.info().srcs[i].kind != OperandKind::float_) continue;
    plain->srcs()[i] = flushed({b, AluSrc::of(alu, i)}).def();
    plain->set_swizzle(i, Swizzle::identity());
  }
  b.insert(plain);
  return alu.info().dest.kind == OperandKind::float_ ? flushed({b, plain}).def() : plain;
}

}  // namespace

bool lower_denormal_flushing(Shader& shader, bool (*flushes_natively)(const Instr& alu)) {
  const bool progress = rewrite(shader, [&](Builder& b, Instr& alu) -> Def* {
    if (alu.kind() != OpKind::alu || !has(alu.flags, InstrFlags::flush_denorms)) return nullptr;
    const bool is_bitwise = alu.op == Op::fneg || alu.op == Op::fabs;
    return is_bitwise || flushes_natively(alu) ? nullptr : flush_around(b, alu);
  });
  // The ops that pack and unpack have vectors.
  if (progress) lower_alu_to_scalar(shader);
  return progress;
}

Def* expand_float_op(Builder& b, const Instr& alu) {
  const std::optional<Var> result = expand(b, alu);
  return result ? result->def() : nullptr;
}

}  // namespace spinir::nir
