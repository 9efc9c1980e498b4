#include <array>

#include "nir/lower/scalarize.h"
#include "nir/lower/wide.h"
#include "spinir/nir/lower_ops.h"
#include "spinir/nir/rewrite.h"

namespace spinir::nir {
namespace {

using namespace formula;  // NOLINT(google-build-using-namespace)
using namespace wide;     // NOLINT(google-build-using-namespace)

/// Lowers one component of an op.
class Component {
 public:
  Component(Builder& b, const Instr& alu, unsigned component)
      : b_(b), alu_(alu), is_signed_(alu.info().srcs[0].kind == OperandKind::int_) {
    for (unsigned i = 0; i < alu.num_srcs; ++i) {
      srcs_[i] = {b, scalar_src(alu, i, component)};
      if (srcs_[i].bits() == 64 && alu.info().srcs[i].kind != OperandKind::float_) wides_[i] = Wide::split(srcs_[i]);
    }
  }

  Var lower() {
    if (alu_.bit_size() != 64 || alu_.info().dest.kind == OperandKind::float_) return narrow_result();
    return (alu_.is(OpProperty::conversion) ? converted() : wide_result()).joined();
  }

 private:
  Wide constant(uint64_t value) { return Wide::constant(b_, value); }
  Var word(uint32_t value) { return {b_, b_.imm32(value)}; }
  Wide from_boolean(const Var& value) { return Wide::extended(value.converted(Op::b2i, 32), false); }

  Var narrow_result() {
    const auto& [x, y, unused_c, unused_d] = wides_;
    switch (alu_.op) {
      case Op::i2i:
      case Op::u2u: return x.lo.converted(Op::u2u, alu_.bit_size());
      case Op::i2f:
      case Op::u2f: return to_float(x, is_signed_, alu_.bit_size());
      case Op::ieq: return equal(x, y);
      case Op::ine: return ~equal(x, y);
      case Op::ilt:
      case Op::ult: return less(x, y, is_signed_);
      case Op::ige:
      case Op::uge: return ~less(x, y, is_signed_);
      case Op::bit_count: return iadd(Alu{alu_.op}(x.lo), Alu{alu_.op}(x.hi));
      // Setting bit 5 adds 32 to an index, and leaves -1 as it is.
      case Op::find_lsb: return umin(Alu{alu_.op}(x.lo), Alu{alu_.op}(x.hi) | 32);
      default: return find_msb(x);
    }
  }

  Var find_msb(Wide x) const {
    if (is_signed_) x = {x.lo ^ ishr(x.hi, 31), x.hi ^ ishr(x.hi, 31)};
    return imax(Alu{Op::ufind_msb}(x.lo), Alu{Op::ufind_msb}(x.hi) | 32);
  }

  Wide converted() {
    if (alu_.op == Op::b2i) return from_boolean(srcs_[0]);
    if (alu_.op == Op::i2i || alu_.op == Op::u2u)
      return srcs_[0].bits() == 64 ? wides_[0] : Wide::extended(srcs_[0].converted(alu_.op, 32), is_signed_);
    constexpr std::array kRoundings = {Op::ftrunc, Op::fround_even, Op::ftrunc, Op::fceil, Op::ffloor};
    b_.rounding = Rounding::none;
    const Var x = widened(srcs_[0]);
    const Var whole = Alu{kRoundings[static_cast<unsigned>(alu_.rounding)]}(x);
    return from_float(whole, alu_.op == Op::f2i, has(alu_.flags, InstrFlags::saturate));
  }

  Wide wide_result() {
    const auto& [x, y, z, unused] = wides_;
    switch (alu_.op) {
      case Op::bcsel: return select(srcs_[0], y, z);
      case Op::inot: return complement(x);
      case Op::iand:
      case Op::ior:
      case Op::ixor: return bitwise(alu_.op, x, y);
      case Op::ineg: return subtract(constant(0), x);
      case Op::iabs: return negate_if(is_negative(x), x);
      case Op::isign: return sign(x);
      case Op::iadd: return add(x, y);
      case Op::isub: return subtract(x, y);
      case Op::imul: return multiply(x, y);
      case Op::imul_high:
      case Op::umul_high: return multiply_high(x, y, is_signed_);
      case Op::imin:
      case Op::umin: return select(less(x, y, is_signed_), x, y);
      case Op::imax:
      case Op::umax: return select(less(x, y, is_signed_), y, x);
      case Op::udiv: return divide(x, y).quotient;
      case Op::umod: return divide(x, y).remainder;
      case Op::idiv:
      case Op::irem:
      case Op::imod: return signed_division(x, y);
      case Op::uadd_carry: return from_boolean(less(add(x, y), x, false));
      case Op::usub_borrow: return from_boolean(less(x, y, false));
      case Op::iadd_sat:
      case Op::isub_sat:
      case Op::uadd_sat:
      case Op::usub_sat: return saturated(x, y);
      case Op::ihadd:
      case Op::uhadd:
      case Op::irhadd:
      case Op::urhadd: return average(x, y);
      default: return moved_bits(x);
    }
  }

  static Wide sign(const Wide& x) {
    const Var high = ishr(x.hi, 31);
    return {high | umin(x.lo | x.hi, 1), high};
  }

  Wide signed_division(const Wide& x, const Wide& y) {
    const Var x_is_negative = is_negative(x);
    const Var y_is_negative = is_negative(y);
    const Var signs_differ = x_is_negative ^ y_is_negative;
    const Wide dividend = negate_if(x_is_negative, x);
    const Division division = divide(dividend, negate_if(y_is_negative, y));
    if (alu_.op == Op::idiv) return negate_if(signs_differ, division.quotient);
    Wide rest = negate_if(x_is_negative, division.remainder);
    if (alu_.op == Op::irem) return rest;
    const Var wraps = signs_differ & ~is_zero(rest);
    return select(wraps, add(rest, y), rest);
  }

  Wide saturated(const Wide& x, const Wide& y) {
    const bool adds = alu_.op == Op::iadd_sat || alu_.op == Op::uadd_sat;
    const Wide exact = adds ? add(x, y) : subtract(x, y);
    if (!is_signed_) {
      const Var wrapped = adds ? less(exact, x, false) : less(x, y, false);
      return select(wrapped, constant(adds ? UINT64_MAX : 0), exact);
    }
    const Var signs_agree = adds ? Var(~(x.hi ^ y.hi)) : Var(x.hi ^ y.hi);
    const Var wrapped = ilt(signs_agree & (x.hi ^ exact.hi), 0);
    const Var sign = ishr(x.hi, 31);
    return select(wrapped, {~sign, sign ^ INT32_MAX}, exact);
  }

  Wide average(const Wide& x, const Wide& y) {
    const Wide differing = bitwise(Op::ixor, x, y);
    const Wide half = shift(is_signed_ ? Op::ishr : Op::ushr, differing, word(1));
    const bool rounds_up = alu_.op == Op::irhadd || alu_.op == Op::urhadd;
    return rounds_up ? subtract(bitwise(Op::ior, x, y), half) : add(bitwise(Op::iand, x, y), half);
  }

  Wide moved_bits(const Wide& x) {
    const Var& count = srcs_[1];
    if (alu_.op == Op::bitfield_reverse) return {Alu{alu_.op}(x.hi), Alu{alu_.op}(x.lo)};
    if (alu_.op == Op::bitfield_insert) return insert_field(x, wides_[1], srcs_[2], srcs_[3]);
    if (alu_.op == Op::ibitfield_extract || alu_.op == Op::ubitfield_extract) return extract_field(x, count, srcs_[2]);
    if (alu_.op != Op::urol) return shift(alu_.op, x, count);
    const Wide left = shift(Op::ishl, x, count);
    return bitwise(Op::ior, left, shift(Op::ushr, x, ineg(count)));
  }

  Wide extract_field(const Wide& x, const Var& offset, const Var& count) {
    const Wide at_top = shift(Op::ishl, x, ineg(iadd(offset, count)));
    const Wide field = shift(is_signed_ ? Op::ishr : Op::ushr, at_top, ineg(count));
    const Var is_empty = ieq(count, 0);
    return select(is_empty, constant(0), field);
  }

  Wide insert_field(const Wide& x, const Wide& field, const Var& offset, const Var& count) {
    const Wide ones = constant(UINT64_MAX);
    const Wide mask = shift(Op::ishl, shift(Op::ushr, ones, ineg(count)), offset);
    const Wide changes = bitwise(Op::iand, bitwise(Op::ixor, x, shift(Op::ishl, field, offset)), mask);
    const Wide changed = bitwise(Op::ixor, x, changes);
    return select(ieq(count, 0), x, changed);
  }

  Builder& b_;
  const Instr& alu_;
  bool is_signed_;
  std::array<Var, 4> srcs_{};
  std::array<Wide, 4> wides_{};
};

bool is_wide_integer(OperandRule rule, const Def& def) {
  return rule.bits == 0 && def.bit_size() == 64 && (rule.kind == OperandKind::int_ || rule.kind == OperandKind::uint);
}

}  // namespace

bool lower_int64(Shader& shader) {
  return rewrite(shader, [](Builder& b, Instr& alu) -> Def* {
    if (alu.kind() != OpKind::alu || alu.op == Op::vec) return nullptr;
    const bool is_wide = is_wide_integer(alu.info().dest, alu) || is_wide_integer(alu.info().srcs[0], *alu.src(0));
    if (!is_wide && (alu.op != Op::bcsel || alu.bit_size() != 64)) return nullptr;
    b.flags &= InstrFlags::flush_denorms;
    return make_vector(b, alu.num_components(), [&](unsigned i) { return Component(b, alu, i).lower().src(); });
  });
}

}  // namespace spinir::nir
