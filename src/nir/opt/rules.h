#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "spinir/nir/builder.h"

namespace spinir::nir::opt {

// The tables are generated from the rules/ directory.

constexpr unsigned kMaxRuleSrcs = 3;
constexpr unsigned kMaxRuleVariables = 6;
constexpr unsigned kMaxSizeClasses = 8;

enum class TermKind : uint8_t { op, variable, literal };

/// What a variable asks of each component. All but `any` need a constant.
enum class Demand : uint8_t { any, constant, power_of_two, float_power_of_two, normal };

/// A node of a pattern or a replacement. The terms of an op's sources follow it.
struct Term {
  TermKind kind;
  uint8_t size_class;  ///< The terms of a rule that share one have the same bit size.
  uint8_t sizes;       ///< The bit sizes that it may have, or'ed together.
  uint8_t index;       ///< Of the variable, or into kLiterals.
  Demand demand;
  Op op;  ///< That of the instruction that it matches, or Op::alias for any.
};

/// A summary of an instruction's sources that tells most rules apart. It has two bytes for each: the low byte of its
/// op, and that of its own last source or, for a 32-bit constant, a hash of the first value that is read.
using Signature = uint64_t;
/// Set if the first source is the second too.
constexpr Signature kEqualSrcs = Signature{1} << (16 * kMaxRuleSrcs);

constexpr Signature op_byte(Op op) { return static_cast<uint8_t>(op); }
constexpr Signature value_byte(uint32_t value) { return value * 0x9e3779b1U >> 24; }

struct Rule {
  Signature signature;
  Signature mask;  ///< The part of the signature that the pattern decides.
  InstrFlags needs;
  uint16_t pattern;  ///< Into kTerms.
  uint16_t replacement;
};

/// The rules for one op.
struct RuleSet {
  /// A rule that names no constant, and no equal sources, needs a source whose op has its bit here, modulo 64.
  uint64_t src_filter;
  uint16_t first;  ///< Into kRules.
  uint16_t count;
};

extern const Term kTerms[];
extern const std::array<uint64_t, 3> kLiterals[];  ///< For up to 16 bits, for 32 and for 64.
extern const Rule kRules[];
extern const RuleSet kRuleSets[kNumOps];

inline uint64_t literal_bits(const Term& literal, unsigned bits) {
  return kLiterals[literal.index][bits / 32] & bit_mask(bits);
}

bool meets(Demand demand, uint64_t value, unsigned bits);

struct Match {
  std::array<AluSrc, kMaxRuleVariables> variables;
  std::array<uint8_t, kMaxSizeClasses> sizes;
  InstrFlags flags;  ///< Those that every matched op has.
};

/// A quick test that most instructions fail.
inline bool may_match(const Instr& alu) {
  const RuleSet& set = kRuleSets[static_cast<unsigned>(alu.op)];
  if (set.count == 0) return false;
  for (const Def* src : alu.srcs()) {
    if (src->op == Op::load_const || (set.src_filter >> static_cast<unsigned>(src->op) % 64 & 1) != 0) return true;
    if (src->num_srcs > 1 && src->srcs().back()->op == Op::load_const) return true;
  }
  return alu.num_srcs > 1 && alu.src(0) == alu.src(1);
}

/// The first rule that applies, or null.
const Rule* find_rule(Instr& alu, Match& match);

}  // namespace spinir::nir::opt
