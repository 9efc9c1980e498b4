// The ops that pack vectors into words, and the floats that are only stored.
#include "backend/ptx/lowering.h"
#include "nir/builder/formula.h"
#include "nir/eval/float_format.h"
#include "nir/lower/scalarize.h"
#include "nir/op_ranges.h"

namespace spinir::backend::ptx {

using namespace nir;

namespace {

using namespace formula;  // NOLINT(google-build-using-namespace)

enum class Encoding : uint8_t { bits, half, snorm, unorm };

std::optional<Encoding> encoding_of(Op op) {
  if (is_between(op, Op::pack_32_4x8, Op::unpack_16_2x8)) return Encoding::bits;
  if (is_between(op, Op::pack_half_2x16, Op::unpack_half_2x16)) return Encoding::half;
  if (is_between(op, Op::pack_snorm_2x16, Op::unpack_snorm_2x16)) return Encoding::snorm;
  if (is_between(op, Op::pack_snorm_4x8, Op::unpack_snorm_4x8)) return Encoding::snorm;
  if (is_between(op, Op::pack_unorm_2x16, Op::unpack_unorm_4x8)) return Encoding::unorm;
  return std::nullopt;
}

double scale_of(Encoding encoding, unsigned bits) {
  return static_cast<double>(bit_mask(encoding == Encoding::snorm ? bits - 1 : bits));
}

Var to_field(const Var& x, Encoding encoding, unsigned bits) {
  if (encoding == Encoding::bits) return x;
  if (encoding == Encoding::half) return x.converted(Op::f2f, bits);
  const Var whole =
      fround_even(fmin(fmax(x, encoding == Encoding::snorm ? -1.0 : 0.0), 1.0) * scale_of(encoding, bits));
  return whole.converted(Op::f2i, 32).converted(Op::u2u, bits);
}

Var from_field(const Var& field, Encoding encoding) {
  if (encoding == Encoding::bits) return field;
  if (encoding == Encoding::half) return field.converted(Op::f2f, 32);
  const Var whole = field.converted(encoding == Encoding::snorm ? Op::i2f : Op::u2f, 32);
  return fmax(whole / scale_of(encoding, field.bits()), -1.0);
}

Def* pack(const Var& parts, Encoding encoding, unsigned word_bits) {
  const unsigned bits = word_bits / parts.size();
  Var word(parts.builder(), parts.builder().imm32(0));
  for (unsigned i = 0; i < parts.size(); ++i)
    word = word | ishl(to_field(parts[i], encoding, bits).converted(Op::u2u, 32), i * bits);
  return word.converted(Op::u2u, word_bits).def();
}

Def* unpack(const Var& packed, Encoding encoding, unsigned count) {
  const unsigned bits = packed.bits() / count;
  const Var word = packed.converted(Op::u2u, 32);
  return make_vector(packed.builder(), count, [&](unsigned i) {
    return from_field(Var(ushr(word, i * bits)).converted(Op::u2u, bits), encoding).src();
  });
}

// With the exponent and fraction in the place of a half's, the value is only off by a power of two.
Var decode_e4m3fn(const Var& byte) {
  const Var magnitude = byte & 0x7f;
  const Var half = Var(ishl(magnitude, 7) | ishl(byte & 0x80, 8)).converted(Op::u2u, 16);
  return bcsel(ieq(magnitude, kE4m3fn.nan()), kFloat32.nan(), half.converted(Op::f2f, 32) * 256.0);
}

// Counts the value in units of the last place. In a double that is exact, so the conversion does the only rounding.
Def* encode(const Instr& alu, const Var& source, FloatFormat format) {
  constexpr int kPastEveryFormat = 200;
  Builder& b = source.builder();
  b.rounding = Rounding::none;
  const Var x = source.converted(Op::f2f, 64);
  const Var field = Var(ushr(fabs(x), kFloat64.fraction_bits)).converted(Op::u2u, 32);
  const Var top = imin(imax(iadd(field, kFloat64.min_exponent() - 1), format.min_exponent()), kPastEveryFormat);
  const Var units = fmax(fmin(ldexp(x, isub(format.fraction_bits, top)), 1024.0), -1024.0);
  b.rounding = alu.rounding == Rounding::none ? Rounding::rtne : alu.rounding;
  const Var whole = units.converted(Op::f2i, 32);
  const Var bits = iadd(ishl(isub(top, format.min_exponent()), format.fraction_bits), Alu{Op::iabs}(whole));

  const Var sign = ishl(Var(ushr(x, 63)).converted(Op::u2u, 32), format.exponent_bits + format.fraction_bits);
  Var overflows = fabs(x) == __builtin_inf();
  if (b.rounding != Rounding::rtz && b.rounding != Rounding::rd) overflows = overflows | ieq(sign, 0);
  if (b.rounding != Rounding::rtz && b.rounding != Rounding::ru) overflows = overflows | ine(sign, 0);
  const int step = has(alu.flags, InstrFlags::saturate) ? 0 : 1;
  const Var largest = iadd(imul(overflows.converted(Op::b2i, 32), step), format.infinity() - 1);
  return Var(bcsel(x != x, format.nan(), umin(bits, largest) | sign)).converted(Op::u2u, alu.bit_size()).def();
}

}  // namespace

Def* expand_encoding_op(Builder& b, const Instr& alu) {
  const Var x(b, AluSrc::of(alu, 0));
  b.flags = InstrFlags::none;
  if (const std::optional<Encoding> encoding = encoding_of(alu.op)) {
    b.rounding = Rounding::none;
    return x.size() > 1 ? pack(x, *encoding, alu.bit_size()) : unpack(x, *encoding, alu.num_components());
  }
  switch (alu.op) {
    case Op::bf2f: return Var(ishl(x.converted(Op::u2u, 32), 16)).def();
    case Op::e5m22f: return Var(ishl(x.converted(Op::u2u, 32), 8)).converted(Op::u2u, 16).converted(Op::f2f, 32).def();
    case Op::e4m3fn2f: return decode_e4m3fn(x.converted(Op::u2u, 32)).def();
    case Op::f2bf: return encode(alu, x, kBfloat16);
    case Op::f2e5m2: return encode(alu, x, kE5m2);
    case Op::f2e4m3fn: return encode(alu, x, kE4m3fn);
    default: return nullptr;
  }
}

}  // namespace spinir::backend::ptx
