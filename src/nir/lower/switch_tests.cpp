#include "nir/lower/switch_tests.h"

#include <algorithm>

namespace spinir::nir {
namespace {

constexpr size_t kLongestChain = 64;
// A range takes two operations, and each value tested alone takes two as well, but for the first.
constexpr size_t kShortestRange = 2;

}  // namespace

SwitchTests::SwitchTests(Builder& b, const Construct& construct, Arena& scratch)
    : selector_(construct.head->operand), cases_(scratch.copy(construct.cases)) {
  const bool is_large = construct.arms.size() > kLongestChain;
  std::ranges::sort(cases_, {}, [&](const SwitchCase& each) { return std::pair(is_large ? 0 : each.arm, each.value); });
  if (is_large) arm_ = search(b, cases_, construct.arms.size() - 1);
}

Def* SwitchTests::search(Builder& b, std::span<const SwitchCase> cases, uint32_t default_arm) const {
  if (cases.size() <= 2) {
    Def* arm = b.imm32(default_arm);
    for (const SwitchCase& each : cases) {
      Def* matches = b.ieq(selector_, b.imm(selector_->shape, each.value));
      arm = b.bcsel(matches, b.imm32(each.arm), arm);
    }
    return arm;
  }
  const size_t half = cases.size() / 2;
  b.push_if(b.ult(selector_, b.imm(selector_->shape, cases[half].value)));
  Def* low = search(b, cases.first(half), default_arm);
  b.next_arm();
  Def* high = search(b, cases.subspan(half), default_arm);
  b.pop();
  return b.if_phi(low, high);
}

Def* SwitchTests::is_below(Builder& b, uint32_t split) const {
  if (arm_) return b.ult(arm_, b.imm32(split));
  const Shape shape = selector_->shape;
  Def* any = nullptr;
  auto first = std::ranges::lower_bound(cases_, split - 1, {}, &SwitchCase::arm);
  while (first != cases_.end() && first->arm < split) {
    auto end = first + 1;
    while (end != cases_.end() && end->arm == first->arm && end->value == end[-1].value + 1) ++end;
    const size_t count = end - first;
    Def* lowest = b.imm(shape, first->value);
    Def* matches = nullptr;
    if (count >= kShortestRange) {
      Def* distance = first->value == 0 ? selector_ : b.isub(selector_, lowest);
      matches = b.uge(b.imm(shape, count - 1), distance);
    } else {
      matches = b.ieq(selector_, lowest);
    }
    any = any ? b.ior(any, matches) : matches;
    first = end;
  }
  return any ? any : b.imm_bool(false);
}

}  // namespace spinir::nir
