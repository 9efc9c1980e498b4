// Generated from src/nir/opt/rules.
<%
    from opt.rules import RULES
    from opt.rules.compile import compile_rules

    tables = compile_rules(RULES)
%>\
#include "nir/opt/rules.h"

namespace spinir::nir::opt {
namespace {

template <unsigned kLimit>
consteval uint8_t checked(uint8_t value) {
  if (value >= kLimit) throw "a rule is too large";
  return value;
}

}  // namespace

constexpr Term kTerms[] = {
% for row in tables.terms:
    {${row}},
% endfor
};

constexpr std::array<uint64_t, 3> kLiterals[] = {
% for row in tables.literals:
    {${", ".join(map(hex, row))}},
% endfor
};

constexpr Rule kRules[] = {
% for row in tables.rules:
    {${row}},
% endfor
};

constexpr RuleSet kRuleSets[kNumOps] = {
% for row in tables.sets:
    {${row}},
% endfor
};

}  // namespace spinir::nir::opt
