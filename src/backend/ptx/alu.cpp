// The ALU ops that PTX has. Apart from moves and conversions, they are scalars of 32 or 64 bits by now.
#include <algorithm>

#include "backend/ptx/arithmetic.h"
#include "backend/ptx/emitter.h"
#include "nir/op_ranges.h"
#include "spinir/nir/evaluate.h"

namespace spinir::backend::ptx {

using namespace nir;

namespace {

enum class Form : uint8_t {
  plain,
  fusable,      ///< Rounded, unless ptxas may contract it.
  rounded,      ///< Rounded, unless an error of 2 ulp is allowed.
  approximate,  ///< Exists in 32 bits alone.
  shift,
  division,
};

/// An instruction whose operands are those of the op. Its type is `type` and the first source's size.
struct Rule {
  Op op{};
  std::string_view name{};
  std::string_view type{};
  Form form = Form::plain;
};

// clang-format off
constexpr auto kRules = std::to_array<Rule>({
    {Op::fadd, "add", ".f", Form::fusable}, {Op::fsub, "sub", ".f", Form::fusable},
    {Op::fmul, "mul", ".f", Form::fusable}, {Op::ffma, "fma", ".f", Form::rounded},
    {Op::fdiv, "div", ".f", Form::rounded}, {Op::frcp, "rcp", ".f", Form::rounded},
    {Op::fsqrt, "sqrt", ".f", Form::rounded}, {Op::frsq, "rsqrt", ".f", Form::approximate},
    {Op::fexp2, "ex2", ".f", Form::approximate}, {Op::flog2, "lg2", ".f", Form::approximate},
    {Op::fsin, "sin", ".f", Form::approximate}, {Op::fcos, "cos", ".f", Form::approximate},
    {Op::fmin, "min", ".f"}, {Op::fmax, "max", ".f"},
    {Op::flt, "setp.lt", ".f"}, {Op::fge, "setp.ge", ".f"}, {Op::feq, "setp.eq", ".f"}, {Op::fneu, "setp.neu", ".f"},
    {Op::ineg, "neg", ".s"}, {Op::iabs, "abs", ".s"}, {Op::iadd, "add", ".s"}, {Op::isub, "sub", ".s"},
    {Op::imul, "mul.lo", ".s"}, {Op::imul_high, "mul.hi", ".s"}, {Op::umul_high, "mul.hi", ".u"},
    {Op::idiv, "div", ".s", Form::division}, {Op::udiv, "div", ".u", Form::division},
    {Op::irem, "rem", ".s", Form::division}, {Op::umod, "rem", ".u", Form::division},
    {Op::imin, "min", ".s"}, {Op::umin, "min", ".u"}, {Op::imax, "max", ".s"}, {Op::umax, "max", ".u"},
    {Op::ilt, "setp.lt", ".s"}, {Op::ult, "setp.lt", ".u"}, {Op::ige, "setp.ge", ".s"}, {Op::uge, "setp.ge", ".u"},
    {Op::ieq, "setp.eq", ".b"}, {Op::ine, "setp.ne", ".b"},
    {Op::inot, "not", ".b"}, {Op::iand, "and", ".b"}, {Op::ior, "or", ".b"}, {Op::ixor, "xor", ".b"},
    {Op::ishl, "shl", ".b", Form::shift}, {Op::ishr, "shr", ".s", Form::shift}, {Op::ushr, "shr", ".u", Form::shift},
    {Op::ibitfield_extract, "bfe", ".s"}, {Op::ubitfield_extract, "bfe", ".u"}, {Op::bitfield_insert, "bfi", ".b"},
    {Op::bitfield_reverse, "brev", ".b"}, {Op::bit_count, "popc", ".b"},
    {Op::ufind_msb, "bfind", ".u"}, {Op::ifind_msb, "bfind", ".s"},
});
// clang-format on

constexpr auto kRulesByOp = [] {
  std::array<const Rule*, kNumOps> rules{};
  for (const Rule& rule : kRules) rules[static_cast<unsigned>(rule.op)] = &rule;
  return rules;
}();

/// Null if there is none.
const Rule* rule_for(Op op) { return kRulesByOp[static_cast<unsigned>(op)]; }

std::string_view rounding_of(const Instr& alu) {
  constexpr std::array<std::string_view, kNumRoundings> kSuffixes = {".rn", ".rn", ".rz", ".rp", ".rm"};
  return kSuffixes[static_cast<unsigned>(alu.rounding)];
}

std::string_view precision_of(const Instr& alu, Form form) {
  if (form == Form::approximate && alu.bit_size() != 32) refuse(alu.op, " in ", alu.bit_size(), " bits");
  if (form == Form::approximate) return ".approx";
  if (form != Form::fusable && form != Form::rounded) return "";
  if (alu.rounding > Rounding::rtne) return rounding_of(alu);
  if (form == Form::fusable) return has(alu.flags, InstrFlags::contract) ? "" : ".rn";
  if (alu.op == Op::ffma || alu.bit_size() != 32) return ".rn";
  if (has(alu.flags, InstrFlags::arcp)) return ".approx";
  if (!has(alu.flags, InstrFlags::relaxed_precision)) return ".rn";
  return alu.op == Op::fdiv ? ".full" : ".approx";
}

// neg and abs may change a NaN, so fneg and fabs are done on the bits. Arithmetic cannot tell, and gets them for free.
Operand float_source(Emitter& e, const Instr& alu, unsigned i) {
  const Def& def = *alu.src(i);
  if (def.op != Op::fneg && def.op != Op::fabs) return e.source(alu, i);
  return e.compute(def.bit_size(), Token(def.op == Op::fneg ? "neg.f" : "abs.f", def.bit_size()), {e.source(def, 0)});
}

void emit_by_rule(Emitter& e, const Instr& alu, const Rule& rule) {
  const unsigned bits = alu.src(0)->bit_size();
  const bool is_float = rule.type == ".f";
  std::array<Operand, 4> sources;
  for (unsigned i = 0; i < alu.num_srcs; ++i) sources[i] = is_float ? float_source(e, alu, i) : e.source(alu, i);
  if (alu.op == Op::bitfield_insert) std::swap(sources[0], sources[1]);
  if (rule.form == Form::shift) sources[1] = e.compute(32, "and.b32", {sources[1], Operand(bits - 1)});

  // An approximation takes three more instructions to keep denormals.
  const std::string_view precision = precision_of(alu, rule.form);
  const bool flushes = (has(alu.flags, InstrFlags::flush_denorms) && flushes_natively(alu)) ||
                       (precision == ".approx" && e.module.flushes_approximations);
  const Operand result = e.value(&alu);
  const std::array<std::string_view, 5> operands = {result, sources[0], sources[1], sources[2], sources[3]};
  e.emit_list(Token(rule.name, precision, flushes ? ".ftz" : "", rule.type, bits),
              std::span(operands).first(1 + alu.num_srcs));
  if (rule.form != Form::division || alu.src(1)->as_constant().value_or(0) != 0) return;
  e.emit(Token("selp.b", bits), {result, "0", result, e.compute(1, Token("setp.eq.b", bits), {sources[1], "0"})});
}

/// A 64-bit scalar that is the extension of a word.
struct Extended {
  AluSrc word;  ///< The word, or the low half of this.
  bool is_signed;
};

std::optional<uint64_t> constant_source(const Instr& alu, unsigned i) {
  return alu.src(i)->op == Op::load_const ? std::optional(alu.src(i)->value(alu.swizzle(i)[0])) : std::nullopt;
}

// LLVM writes the extension of a low half as a mask or as two shifts.
std::optional<Extended> as_extended(const Def& def) {
  if ((def.op == Op::i2i || def.op == Op::u2u) && def.src(0)->bit_size() == 32)
    return Extended{AluSrc::of(def, 0), def.op == Op::i2i};
  if (def.op == Op::iand && constant_source(def, 1) == UINT32_MAX) return Extended{AluSrc::of(def, 0), false};
  if (def.op == Op::ishr && constant_source(def, 1) == 32 && def.src(0)->op == Op::ishl &&
      constant_source(*def.src(0), 1) == 32)
    return Extended{AluSrc::of(*def.src(0), 0), true};
  return std::nullopt;
}

Operand word_of(Emitter& e, const Extended& extended) {
  const Operand whole = e.value(extended.word.def, extended.word.swizzle[0]);
  return extended.word.def->bit_size() == 32 ? whole : e.compute(32, "cvt.u32.u64", {whole});
}

// ptxas joins this and the addition to a pointer into one instruction, where it would otherwise take three.
bool emit_wide_product(Emitter& e, const Instr& alu) {
  if ((alu.op != Op::imul && alu.op != Op::ishl) || alu.bit_size() != 64) return false;
  const std::optional<Extended> first = as_extended(*alu.src(0));
  if (!first) return false;
  std::optional<uint64_t> factor = constant_source(alu, 1);
  if (factor && alu.op == Op::ishl) factor = uint64_t{1} << *factor % 64;
  const std::optional<Extended> second = alu.op == Op::imul ? as_extended(*alu.src(1)) : std::nullopt;
  if (factor ? *factor > INT32_MAX : !second || second->is_signed != first->is_signed) return false;
  e.emit(first->is_signed ? "mul.wide.s32" : "mul.wide.u32",
         {e.value(&alu), word_of(e, *first), factor ? Operand(*factor) : word_of(e, *second)});
  return true;
}

void emit_logic(Emitter& e, const Instr& alu) {
  const Operand result = e.value(&alu);
  const Operand first = e.source(alu, 0);
  if (alu.op == Op::inot) return e.emit("not.pred", {result, first});
  const Operand second = e.source(alu, 1);
  switch (alu.op) {
    case Op::iand: return e.emit("and.pred", {result, first, second});
    case Op::ior: return e.emit("or.pred", {result, first, second});
    case Op::ine:
    case Op::ixor: return e.emit("xor.pred", {result, first, second});
    case Op::ieq: return e.emit("not.pred", {result, e.compute(1, "xor.pred", {first, second})});
    default: refuse(alu.op, " on booleans");
  }
}

void emit_select(Emitter& e, const Instr& alu) {
  const Operand condition = e.source(alu, 0);
  if (alu.bit_size() != 1)
    return e.emit(Token("selp", register_type(alu.bit_size())),
                  {e.value(&alu), e.source(alu, 1), e.source(alu, 2), condition});
  const Operand if_true = e.compute(1, "and.pred", {condition, e.source(alu, 1)});
  const Operand if_false = e.compute(1, "and.pred", {e.compute(1, "not.pred", {condition}), e.source(alu, 2)});
  e.emit("or.pred", {e.value(&alu), if_true, if_false});
}

void emit_from_boolean(Emitter& e, const Instr& alu) {
  const uint64_t one = alu.op == Op::b2f ? encode_float(1, alu.bit_size()) : 1;
  e.emit(Token("selp", register_type(alu.bit_size())), {e.value(&alu), Operand(one), "0", e.source(alu, 0)});
}

Token conversion_of(const Instr& alu) {
  const unsigned to = alu.bit_size();
  const unsigned from = alu.src(0)->bit_size();
  if (to == 1 || from == 1) refuse(alu.op, " on booleans");
  const std::string_view sign = alu.op == Op::i2i || alu.op == Op::i2f || alu.op == Op::f2i ? ".s" : ".u";
  switch (alu.op) {
    case Op::i2i:
    case Op::u2u: return Token("cvt", sign, std::max(to, 16U), sign, from);
    case Op::i2f:
    case Op::u2f: return Token("cvt", rounding_of(alu), ".f", to, sign, from);
    case Op::f2f:
      return to == from ? Token("mov", register_type(to))
                        : Token("cvt", to < from ? rounding_of(alu) : "", ".f", to, ".f", from);
    default: return Token("cvt", alu.rounding == Rounding::none ? ".rz" : rounding_of(alu), "i", sign, to, ".f", from);
  }
}

void emit_conversion(Emitter& e, const Instr& alu) {
  const Operand result = e.value(&alu);
  const Operand source = e.source(alu, 0);
  e.emit(conversion_of(alu), {result, source});
  if (alu.op != Op::f2i && alu.op != Op::f2u) return;
  // cvt clamps, but with 64 bits on either side NaN gives the top bit. libclc needs zero even without saturation, since
  // it indexes tables with the result.
  if (!has(alu.flags, InstrFlags::saturate) && alu.bit_size() != 64 && alu.src(0)->bit_size() != 64) return;
  const Operand is_nan = e.compute(1, Token("setp.nan.f", alu.src(0)->bit_size()), {source, source});
  e.emit(Token("selp", register_type(alu.bit_size())), {result, "0", result, is_nan});
}

void emit_packing(Emitter& e, const Instr& alu) {
  const bool packs = alu.num_components() == 1;
  Operand parts;
  for (unsigned i = 0; i < (packs ? alu.components_read(0) : alu.num_components()); ++i)
    parts.add(i == 0 ? "{" : ", ", packs ? e.source(alu, 0, i) : e.value(&alu, i));
  parts.add("}");
  if (packs) return e.move(alu.bit_size(), e.value(&alu), parts);
  e.move(alu.src(0)->bit_size(), parts, e.source(alu, 0));
}

void emit_moves(Emitter& e, const Instr& alu) {
  for (unsigned i = 0; i < alu.num_components(); ++i) {
    const Operand from = alu.op == Op::vec ? e.source(alu, i) : e.source(alu, 0, i);
    e.move(alu.bit_size(), e.value(&alu, i), from);
  }
}

void emit_unary(Emitter& e, const Instr& alu) {
  const unsigned bits = alu.src(0)->bit_size();
  const Operand result = e.value(&alu);
  const Operand x = e.source(alu, 0);
  const auto convert = [&](std::string_view how) { e.emit(Token("cvt", how, ".f", bits, ".f", bits), {result, x}); };
  switch (alu.op) {
    case Op::fneg: return e.emit(Token("xor.b", bits), {result, x, Operand(bit_mask(bits - 1) + 1, "U")});
    case Op::fabs: return e.emit(Token("and.b", bits), {result, x, Operand(bit_mask(bits - 1))});
    case Op::fsat: return convert(".sat");
    case Op::ftrunc: return convert(".rzi");
    case Op::fceil: return convert(".rpi");
    case Op::ffloor: return convert(".rmi");
    case Op::fround_even: return convert(".rni");
    case Op::find_lsb:
      return e.emit(Token("bfind.shiftamt.u", bits), {result, e.compute(bits, Token("brev.b", bits), {x})});
    default: refuse(alu.op);
  }
}

}  // namespace

bool has_plain_instruction(Op op) {
  // That of frsq is only approximate, and a double needs more.
  return (rule_for(op) && op != Op::frsq) || op == Op::mov || op == Op::vec || op == Op::bcsel ||
         is_between(op, Op::i2i, Op::f2f);
}

void emit_alu(Emitter& e, const Instr& alu) {
  if (alu.op == Op::mov || alu.op == Op::vec) return emit_moves(e, alu);
  if (alu.op == Op::bcsel) return emit_select(e, alu);
  if (alu.op == Op::b2i || alu.op == Op::b2f) return emit_from_boolean(e, alu);
  if (is_between(alu.op, Op::i2i, Op::f2f)) return emit_conversion(e, alu);
  if (is_between(alu.op, Op::pack_64_2x32, Op::unpack_32_2x16)) return emit_packing(e, alu);
  if (alu.src(0)->bit_size() == 1) return emit_logic(e, alu);
  if (emit_wide_product(e, alu)) return;
  if (const Rule* rule = rule_for(alu.op)) return emit_by_rule(e, alu, *rule);
  emit_unary(e, alu);
}

}  // namespace spinir::backend::ptx
