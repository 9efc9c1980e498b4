#pragma once

#include "spinir/nir/builder.h"

namespace spinir::nir {

/// The conditions of the ifs that stand for a switch: a chain for a small one, and a balanced tree for a large one.
class SwitchTests {
 public:
  /// Emits what the tests share.
  SwitchTests(Builder& b, const Construct& construct, Arena& scratch);

  /// Where to divide the arms from `first` up to `end`.
  uint32_t split(uint32_t first, uint32_t end) const { return arm_ ? first + (end - first) / 2 : first + 1; }
  /// Emits the test for the lower part of such a division.
  Def* is_below(Builder& b, uint32_t split) const;

 private:
  Def* search(Builder& b, std::span<const SwitchCase> cases, uint32_t default_arm) const;

  Def* selector_;
  Def* arm_ = nullptr;  // The number of the chosen arm, in a large switch.
  std::span<SwitchCase> cases_;
};

}  // namespace spinir::nir
