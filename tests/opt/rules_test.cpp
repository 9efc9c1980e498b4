// Evaluates both sides of every algebraic rule, at every bit size that it allows.

#include "nir/opt/rules.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>

#include "spinir/nir/evaluate.h"
#include "spinir/util/error.h"

namespace spinir::nir::opt {
namespace {

constexpr unsigned kTrials = 200;
constexpr InstrFlags kInexact = InstrFlags::arcp | InstrFlags::contract | InstrFlags::reassoc;

using Sizes = std::array<uint8_t, kMaxSizeClasses>;

std::span<const Term> terms_from(uint16_t first) {
  size_t count = 0;
  for (size_t open = 1; open != 0; --open, ++count) {
    const Term& term = kTerms[first + count];
    if (term.kind == TermKind::op) open += op_info(term.op).num_srcs;
  }
  return {&kTerms[first], count};
}

std::string describe(std::span<const Term> terms, const Sizes& sizes) {
  std::string text;
  for (const Term& term : terms) {
    if (term.kind == TermKind::op) text += concat(term.op, ":", sizes[term.size_class], " ");
    if (term.kind == TermKind::variable) text += concat("v", term.index, " ");
    if (term.kind == TermKind::literal) text += concat(literal_bits(term, sizes[term.size_class]), " ");
  }
  return text;
}

std::vector<Sizes> all_sizes(const Rule& rule) {
  std::vector<Sizes> all(1);
  for (const uint16_t side : {rule.pattern, rule.replacement}) {
    for (const Term& term : terms_from(side)) {
      if (all[0][term.size_class] != 0) continue;
      std::vector<Sizes> more;
      for (const uint8_t bits : {1, 8, 16, 32, 64}) {
        if ((term.sizes & bits) == 0) continue;
        for (const Sizes& sizes : all) more.emplace_back(sizes)[term.size_class] = bits;
      }
      all = more;
    }
  }
  return all;
}

/// One rule at one choice of bit sizes.
class Trial {
 public:
  Trial(const Rule& rule, const Sizes& sizes) : rule_(rule), sizes_(sizes) {
    for (const uint16_t side : {rule.pattern, rule.replacement}) {
      for (const Term& term : terms_from(side))
        has_floats_ |= term.kind == TermKind::op && has(op_info(term.op).flags, kFastMath);
    }
  }

  /// Empty if the sides agree, and on enough inputs that the rule's freedoms do not excuse.
  std::string fault() {
    unsigned compared = 0;
    for (unsigned i = 0; i < kTrials; ++i) {
      choose_values();
      is_excused_ = false;
      largest_ = 0;
      const Term* term = &kTerms[rule_.pattern];
      const uint64_t before = value_of(term, true);
      const uint64_t after = value_of(term, false);
      if (is_excused_) continue;
      ++compared;
      if (!agree(before, after))
        return concat("v0=", values_[0], " v1=", values_[1], " v2=", values_[2], " give ", before, " and ", after);
    }
    return compared < kTrials / 10 ? "too few inputs were compared" : "";
  }

  /// Whether the matcher takes an instance of the pattern that has just these flags.
  const Rule* match(InstrFlags flags) {
    choose_values();
    b_.flags = flags;
    variables_ = {};
    const Term* term = &kTerms[rule_.pattern];
    Match match;
    Instr& root = *instance(term);
    return may_match(root) ? find_rule(root, match) : nullptr;
  }

 private:
  uint64_t random_value(unsigned bits) {
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    static constexpr std::array kSpecial = {
        0.0,  -0.0,  1.0, -1.0, 0.5,       2.0,        -4.0,
        1e-7, 1e-40, 6e4, 3e38, kInfinity, -kInfinity, std::numeric_limits<double>::quiet_NaN()};
    const uint64_t noise = random_();
    const uint64_t small = noise % 9 - 3;
    if (has_floats_ && bits >= 16) {
      const double tame = static_cast<double>(noise % 129) / 16 - 4;
      if (has(rule_.needs, kInexact) || random_() % 3 == 0) return encode_float(tame, bits);
      if (random_() % 4 != 0) return encode_float(kSpecial[noise % kSpecial.size()], bits);
    }
    const uint64_t power = uint64_t{1} << (noise >> 8) % bits;
    return std::array{noise, small, small, power, power - 1, uint64_t{1} << (bits - 1)}[random_() % 6] & bit_mask(bits);
  }

  void choose_values() {
    for (const Term& term : terms_from(rule_.pattern)) {
      if (term.kind != TermKind::variable) continue;
      const unsigned bits = sizes_[term.size_class];
      do values_[term.index] = random_value(bits);
      while (!meets(term.demand, values_[term.index], bits));
    }
  }

  // Notes what the rule's freedoms say of a float in the pattern.
  void inspect(uint64_t bits, unsigned size) {
    const double value = decode_float(bits, size);
    is_excused_ |= std::isnan(value) && has(rule_.needs, InstrFlags::nnan);
    is_excused_ |= std::isinf(value) && has(rule_.needs, InstrFlags::ninf);
    if (std::isfinite(value)) largest_ = std::max(largest_, std::abs(value));
  }

  uint64_t value_of(const Term*& next, bool is_pattern) {
    const Term& term = *next++;
    const unsigned bits = sizes_[term.size_class];
    if (term.kind != TermKind::op)
      return term.kind == TermKind::variable ? values_[term.index] : literal_bits(term, bits);
    const OpInfo& info = op_info(term.op);
    std::array<uint64_t, kMaxRuleSrcs> values{};
    std::array<const uint64_t*, kMaxRuleSrcs> pointers{};
    std::array<AluSrc, kMaxRuleSrcs> srcs{};
    for (unsigned i = 0; i < info.num_srcs; ++i) {
      srcs[i] = b_.undef(sizes_[next->size_class]);
      pointers[i] = &(values[i] = value_of(next, is_pattern));
      if (is_pattern && info.srcs[i].kind == OperandKind::float_) inspect(values[i], srcs[i].def->bit_size());
    }
    is_excused_ |= is_pattern && term.op == Op::fpow && std::signbit(decode_float(values[0], bits));
    uint64_t result = 0;
    evaluate(*b_.alu(term.op, std::span(srcs).first(info.num_srcs), bits), std::span(pointers).first(info.num_srcs),
             &result);
    if (is_pattern && info.dest.kind == OperandKind::float_) inspect(result, bits);
    return result;
  }

  bool agree(uint64_t before, uint64_t after) const {
    if (before == after) return true;
    const auto yields_float = [](const Term& term) {
      return term.kind == TermKind::op && op_info(term.op).dest.kind == OperandKind::float_;
    };
    if (!yields_float(kTerms[rule_.pattern]) && !yields_float(kTerms[rule_.replacement])) return false;
    const unsigned bits = sizes_[kTerms[rule_.pattern].size_class];
    const double a = decode_float(before, bits);
    const double b = decode_float(after, bits);
    if (std::isnan(a) || std::isnan(b)) return std::isnan(a) && std::isnan(b);
    if (a == b) return has(rule_.needs, InstrFlags::nsz);
    return has(rule_.needs, kInexact) && std::abs(a - b) <= std::max(largest_, 1.0) * (bits == 16 ? 1e-2 : 1e-5);
  }

  Def* instance(const Term*& next) {
    const Term& term = *next++;
    const unsigned bits = sizes_[term.size_class];
    if (term.kind == TermKind::literal) return b_.imm(bits, literal_bits(term, bits));
    if (term.kind == TermKind::variable) {
      Def*& def = variables_[term.index];
      if (!def) def = term.demand == Demand::any ? b_.undef(bits) : b_.imm(bits, values_[term.index]);
      return def;
    }
    std::array<AluSrc, kMaxRuleSrcs> srcs{};
    const auto used = std::span(srcs).first(op_info(term.op).num_srcs);
    for (AluSrc& src : used) src = instance(next);
    return b_.alu(term.op, used, bits);
  }

  const Rule& rule_;
  Sizes sizes_;
  ShaderPtr shader_ = Shader::create();
  Builder b_{*shader_->add_function("trial")};
  std::mt19937_64 random_{1};  // NOLINT(cert-msc51-cpp,cert-msc32-c)
  std::array<uint64_t, kMaxRuleVariables> values_{};
  std::array<Def*, kMaxRuleVariables> variables_{};
  bool has_floats_ = false;
  bool is_excused_ = false;
  double largest_ = 0;
};

std::span<const Rule> all_rules() {
  return {&kRules[0], size_t{kRuleSets[kNumOps - 1].first} + kRuleSets[kNumOps - 1].count};
}

TEST(Rules, BothSidesAgree) {
  ASSERT_GT(all_rules().size(), 400U);
  for (const Rule& rule : all_rules()) {
    for (const Sizes& sizes : all_sizes(rule)) {
      EXPECT_EQ(Trial(rule, sizes).fault(), "")
          << describe(terms_from(rule.pattern), sizes) << "-> " << describe(terms_from(rule.replacement), sizes);
    }
  }
}

TEST(Rules, MatchOnlyWithTheirFreedoms) {
  for (const Rule& rule : all_rules()) {
    for (const Sizes& sizes : all_sizes(rule)) {
      Trial trial(rule, sizes);
      const std::string pattern = describe(terms_from(rule.pattern), sizes);
      EXPECT_NE(trial.match(rule.needs), nullptr) << pattern;
      const Rule* exact = trial.match(InstrFlags::none);
      EXPECT_TRUE(!exact || exact->needs == InstrFlags::none) << pattern;
    }
  }
}

TEST(Rules, AreFoundWrongWithoutAFreedom) {
  unsigned caught = 0;
  unsigned inexact = 0;
  for (Rule rule : all_rules()) {
    if (std::exchange(rule.needs, InstrFlags::none) == InstrFlags::none) continue;
    ++inexact;
    caught += Trial(rule, all_sizes(rule).back()).fault().empty() ? 0 : 1;
  }
  EXPECT_GT(caught, inexact * 3 / 4);
}

}  // namespace
}  // namespace spinir::nir::opt
