#pragma once

#include <span>

#include "spinir/nir/function.h"

namespace spinir::nir {

/// Which values may differ between the invocations of a subgroup that compute them together. It errs towards
/// divergent, and holds until the function changes. Making one renumbers the blocks.
class Divergence {
 public:
  Divergence(Function& function, Arena& scratch);

  /// Where it is defined. Outside a divergent loop, each invocation holds the value of its own last turn; the results
  /// of what uses it there are divergent.
  bool is_divergent(const Def& def) const { return defs_[def.index]; }
  /// Whether invocations that enter together may take different arms, or leave a loop in different turns.
  bool is_divergent(const Construct& construct) const { return constructs_[construct.merge->index]; }

 private:
  class Solver;

  std::span<bool> defs_;
  std::span<bool> constructs_;  // By the index of the merge.
};

}  // namespace spinir::nir
