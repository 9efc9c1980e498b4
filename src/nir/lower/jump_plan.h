#pragma once

#include <cstdint>
#include <span>

#include "nir/analysis/nesting.h"
#include "spinir/nir/shader.h"

namespace spinir::nir {

/// Whether a construct can be left by a break once it is lowered, without any help.
inline bool takes_breaks(const Construct& construct, bool keep_switches) {
  return construct.is(ConstructKind::loop) || (keep_switches && construct.is(ConstructKind::switch_));
}

/// How each jump of a function is made with plain control flow. The cheapest way that works is chosen:
///
/// 1. A jump that passes over nothing just falls. To make that so, an empty merge is bypassed, and a merge with one way
///    in is sunk to that place, as in `if (c) break; rest` to `if (c) {} else { rest }`.
/// 2. Otherwise its target is wrapped in a construct that runs once and takes breaks.
/// 3. A jump out of several such constructs breaks from one after the other, each of which is followed by a test.
class JumpPlan {
 public:
  /// A way to `dest`, which is a merge, a continue arm or a loop's header.
  struct Route {
    Block* dest = nullptr;
    bool falls = false;  ///< Whether falling off the ends of arms leads there.
  };

  /// What becomes of a block's fall, break or continue.
  struct Edge {
    Route route;
    Construct* via = nullptr;  ///< The outermost construct that it must break from first. The route starts after that.
    std::span<Def*> values;    ///< For the phis of the destination.
    Block* next = nullptr;     ///< Another block with the same destination.
  };

  /// One of the routes that start after a construct.
  struct Escape {
    Route route;
    const Escape* next;
  };

  /// What becomes of a construct and its merge.
  struct Region {
    bool wrapped = false;
    bool bypassed = false;
    bool entered = false;   ///< Whether any edge still leads to the merge.
    bool sunk = false;      ///< The merge stands at its only edge, or in the else arm of the test for escapes.
    int32_t crossings = 0;  ///< How many jumps would fall past the merge if it were out of their way.
    const Escape* escapes = nullptr;

    bool merge_follows() const { return entered && !sunk; }
  };

  /// Renumbers the blocks. Constants in bypassed merges move to the top of the function.
  JumpPlan(Function& function, bool keep_switches, Arena& scratch);

  const Edge& edge(const Block& block) const { return edges_[block.index]; }
  const Region& region(const Construct& construct) const { return regions_[construct.merge->index]; }
  /// Whether an edge to this block has a `via`.
  bool is_escaped_to(const Block& block) const { return escaped_to_[block.index]; }
  bool has_escapes() const { return has_escapes_; }

 private:
  struct Arrivals {
    uint32_t count = 0;
    bool all_fall = true;
  };

  Region& region_of(const Construct& construct) { return regions_[construct.merge->index]; }
  void count_crossings();
  void find_destinations();
  void follow_edge(Block& block);
  void try_bypass(Block& merge, Region& region);
  Arrivals route_edges(Block& dest, bool belongs_to_loop);
  void decide(Construct& construct);

  Function& function_;
  bool keep_switches_;
  bool has_escapes_ = false;
  Arena& scratch_;
  std::span<Edge> edges_;
  std::span<Region> regions_;     // By the index of the merge.
  std::span<Block*> first_edge_;  // By the index of the destination.
  std::span<bool> escaped_to_;
  std::span<Block*> phi_homes_;  // For the phis of bypassed merges.
  Outermost loops_;
  Outermost breakables_;
  Outermost followed_;  // Those whose merge follows them.
};

/// Builds the function's control flow anew, by its plan.
void rebuild_control_flow(Function& function, bool keep_switches);

}  // namespace spinir::nir
