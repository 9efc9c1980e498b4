#include "nir/opt/rules.h"

#include <bit>

#include "nir/opt/passes.h"

namespace spinir::nir::opt {
namespace {

class Matcher {
 public:
  Matcher(const Rule& rule, unsigned count, Match& match) : term_(&kTerms[rule.pattern]), count_(count), match_(match) {
    match.sizes = {};
    match.flags = kFastMath | InstrFlags::relaxed_precision;
  }

  /// The recursion is as deep as a pattern.
  bool matches(Def* def, Swizzle swizzle) {
    const Term& term = *term_++;
    if (term.op != Op::alias && term.op != def->op) return false;
    uint8_t& size = match_.sizes[term.size_class];
    if (size == 0 ? (term.sizes & def->bit_size()) == 0 : size != def->bit_size()) return false;
    size = def->bit_size();
    if (term.kind == TermKind::op) return matches_op(*def, swizzle);
    if (term.op == Op::load_const && !matches_constant(term, *def, swizzle)) return false;
    if (term.kind == TermKind::literal) return true;

    AluSrc& variable = match_.variables[term.index];
    if ((bound_ >> term.index & 1) != 0) return variable.def == def && variable.swizzle == swizzle;
    bound_ |= 1U << term.index;
    variable = {def, swizzle, count_};
    return true;
  }

  bool has_float_op() const { return has_float_op_; }

 private:
  bool matches_op(const Instr& alu, Swizzle swizzle) {
    if (has(alu.info().flags, kFastMath)) {
      if (alu.rounding > Rounding::rtne || has(alu.flags, InstrFlags::flush_denorms | InstrFlags::saturate))
        return false;
      match_.flags &= alu.flags;
      has_float_op_ = true;
    } else {
      match_.flags &= alu.flags | kFastMath;
    }
    for (unsigned i = 0; i < alu.num_srcs; ++i) {
      if (!matches(alu.src(i), compose(alu.swizzle(i), swizzle, count_))) return false;
    }
    return true;
  }

  bool matches_constant(const Term& term, const Def& constant, Swizzle swizzle) const {
    for (unsigned i = 0; i < count_; ++i) {
      const uint64_t value = constant.value(swizzle[i]);
      if (term.kind == TermKind::literal ? value != literal_bits(term, constant.bit_size())
                                         : !meets(term.demand, value, constant.bit_size()))
        return false;
    }
    return true;
  }

  const Term* term_;
  unsigned count_;
  Match& match_;
  unsigned bound_ = 0;
  bool has_float_op_ = false;
};

[[gnu::noinline]] bool applies(const Rule& rule, Instr& alu, Match& match) {
  Matcher matcher(rule, alu.num_components(), match);
  if (!matcher.matches(&alu, Swizzle::identity().first(alu.num_components()))) return false;
  if (!matcher.has_float_op()) match.flags &= ~kFastMath;
  return has_all(match.flags, rule.needs);
}

}  // namespace

bool meets(Demand demand, uint64_t value, unsigned bits) {
  if (demand <= Demand::constant) return true;
  if (demand == Demand::power_of_two) return std::has_single_bit(value);
  const unsigned fraction_bits = bits == 16 ? 10 : bits == 32 ? 23 : 52;
  const uint64_t infinite = bit_mask(bits - 1 - fraction_bits);
  const uint64_t exponent = value >> fraction_bits & infinite;
  // The reciprocal must be normal too.
  if (exponent == 0 || exponent >= infinite - 2) return false;
  return demand == Demand::normal || (value & bit_mask(fraction_bits)) == 0;
}

const Rule* find_rule(Instr& alu, Match& match) {
  const RuleSet set = kRuleSets[static_cast<unsigned>(alu.op)];
  if (alu.shape.is_pointer()) return nullptr;
  Signature signature = alu.num_srcs > 1 && alu.src(0) == alu.src(1) ? kEqualSrcs : 0;
  Signature known = ~Signature{0};
  for (unsigned i = 0; i < alu.num_srcs; ++i) {
    const Def& src = *alu.src(i);
    Signature detail = 0;
    if (src.num_srcs != 0) {
      detail = op_byte(src.srcs().back()->op);
    } else if (src.op == Op::load_const && src.bit_size() == 32) {
      detail = value_byte(src.value(alu.swizzle(i)[0]));
    } else {
      known &= ~(Signature{0xff00} << (16 * i));
    }
    signature |= (detail << 8 | op_byte(src.op)) << (16 * i);
  }
  for (const Rule& rule : std::span(&kRules[set.first], set.count)) {
    if (((signature ^ rule.signature) & rule.mask & known) == 0 && applies(rule, alu, match)) return &rule;
  }
  return nullptr;
}

}  // namespace spinir::nir::opt
