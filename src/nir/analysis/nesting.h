#pragma once

#include <algorithm>

#include "spinir/nir/control_flow.h"
#include "spinir/util/arena.h"

namespace spinir::nir {

/// The construct whose merge this block is, or null.
inline Construct* construct_before(const Block& block) {
  Construct* construct = block.prev ? block.prev->parent : nullptr;
  return construct && construct->merge == &block ? construct : nullptr;
}

/// The outermost of the constructs that a walk in program order has added, each on reaching its merge.
/// The blocks must be numbered in that order.
class Outermost {
 public:
  explicit Outermost(Arena& scratch) : constructs_(&scratch) {}

  void add(Construct& construct) {
    while (!constructs_.empty() && constructs_.back()->head->index > construct.head->index) constructs_.pop_back();
    constructs_.push_back(&construct);
  }

  /// Null if none encloses the block.
  Construct* around(const Block& block) const {
    const auto end_of = [](const Construct* construct) { return construct->merge->index; };
    const auto found = std::ranges::upper_bound(constructs_, block.index, {}, end_of);
    return found != constructs_.end() && (*found)->head->index < block.index ? *found : nullptr;
  }

 private:
  Vector<Construct*> constructs_;
};

}  // namespace spinir::nir
