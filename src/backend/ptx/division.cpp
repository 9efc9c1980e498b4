// ptxas makes a long routine of every integer division, even by a constant.
#include <bit>

#include "backend/ptx/lowering.h"
#include "nir/builder/formula.h"
#include "spinir/nir/rewrite.h"

namespace spinir::backend::ptx {

using namespace nir;

namespace {

using namespace formula;  // NOLINT(google-build-using-namespace)

__extension__ using Wide = unsigned __int128;

// Granlund and Montgomery, "Division by Invariant Integers using Multiplication", sections 4 and 5.
Var unsigned_quotient(const Var& x, uint64_t divisor) {
  const unsigned shift = std::bit_width(divisor) - 1;
  if (std::has_single_bit(divisor)) return ushr(x, shift);
  const Wide scale = Wide{1} << (x.bits() + shift);
  if (divisor - scale % divisor <= uint64_t{1} << shift)
    return ushr(Alu{Op::umul_high}(x, static_cast<uint64_t>(scale / divisor + 1)), shift);
  // The factor needs one more bit, whose share is x itself.
  const Wide excess = (Wide{2} << shift) - divisor;
  const Var high = Alu{Op::umul_high}(x, static_cast<uint64_t>((excess << x.bits()) / divisor + 1));
  return ushr(iadd(high, ushr(isub(x, high), 1)), shift);
}

Var signed_quotient(const Var& x, uint64_t magnitude) {
  if (magnitude == 1) return x;
  const unsigned shift = std::bit_width(magnitude) - 1;
  const Var sign = ishr(x, x.bits() - 1);
  if (std::has_single_bit(magnitude)) return ishr(iadd(x, ushr(sign, x.bits() - shift)), shift);
  const auto factor = static_cast<uint64_t>((Wide{1} << (x.bits() + shift)) / magnitude + 1);
  return isub(ishr(iadd(Alu{Op::imul_high}(x, factor), x), shift), sign);
}

/// It looks through the extension that lower_bit_size() adds.
std::optional<uint64_t> constant_of(AluSrc src) {
  const Def& def = *src.def;
  if (def.op == Op::load_const) return def.value(src.swizzle[0]);
  if ((def.op != Op::i2i && def.op != Op::u2u) || def.src(0)->op != Op::load_const) return std::nullopt;
  const uint64_t value = def.src(0)->value(def.swizzle(0)[src.swizzle[0]]);
  return (def.op == Op::i2i ? sign_extend(value, def.src(0)->bit_size()) : value) & bit_mask(def.bit_size());
}

Var by_constant(Op op, const Var& x, uint64_t divisor) {
  const bool is_signed = op == Op::idiv || op == Op::irem;
  const bool is_negative = is_signed && sign_extend(divisor, x.bits()) < 0;
  const uint64_t magnitude = (is_negative ? 0 - divisor : divisor) & bit_mask(x.bits());
  const Var quotient = is_signed ? signed_quotient(x, magnitude) : unsigned_quotient(x, magnitude);
  if (op == Op::irem || op == Op::umod) return isub(x, imul(quotient, magnitude));
  return is_negative ? Var(ineg(quotient)) : quotient;
}

// Most 64-bit operands are sizes and ids, which fit in a word.
Def* with_short_way(Op op, const Var& x, const Var& y) {
  Builder& b = x.builder();
  b.push_if(Var(ieq(ushr(x | y, 32), 0)).def());
  const Var low = x.converted(Op::u2u, 32);
  const Var narrow = Alu{op == Op::idiv || op == Op::udiv ? Op::udiv : Op::umod}(low, y.converted(Op::u2u, 32));
  Def* quick = b.u2u(narrow.def(), 64);
  b.next_arm();
  Def* whole = Var(Alu{op}(x, y)).def();
  b.pop();
  return b.if_phi(quick, whole);
}

}  // namespace

bool lower_division(Shader& shader) {
  return rewrite(shader, [](Builder& b, Instr& alu) -> Def* {
    if (alu.op != Op::idiv && alu.op != Op::udiv && alu.op != Op::irem && alu.op != Op::umod) return nullptr;
    const Var x(b, AluSrc::of(alu, 0));
    const Var y(b, AluSrc::of(alu, 1));
    if (const uint64_t divisor = constant_of(y.src()).value_or(0)) return by_constant(alu.op, x, divisor).def();
    return alu.bit_size() == 64 ? with_short_way(alu.op, x, y) : nullptr;
  });
}

}  // namespace spinir::backend::ptx
