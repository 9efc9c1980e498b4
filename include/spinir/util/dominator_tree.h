#pragma once

#include <cstdint>
#include <span>
#include <utility>

#include "spinir/util/arena.h"

namespace spinir {

/// A tree over nodes that are numbered so that a parent comes before its children, with node 0 the root.
/// Each node also links to a far ancestor, spaced as in a skew-binary number, so queries take logarithmic time.
class DominatorTree {
 public:
  DominatorTree() = default;
  DominatorTree(Arena& arena, uint32_t size) : nodes_(arena.array<Node>(size)) {}

  /// Set the nodes in ascending order.
  void set_parent(uint32_t node, uint32_t parent) {
    const Node& above = nodes_[parent];
    const Node& far = nodes_[above.far];
    const bool doubles = above.depth - far.depth == far.depth - nodes_[far.far].depth;
    nodes_[node] = {parent, doubles ? far.far : parent, above.depth + 1};
  }

  uint32_t parent(uint32_t node) const { return nodes_[node].parent; }
  uint32_t depth(uint32_t node) const { return nodes_[node].depth; }

  /// The ancestor nearest the root whose number is above `floor`. The node's own number must be.
  uint32_t highest_above(uint32_t node, uint32_t floor) const {
    while (nodes_[node].parent > floor) node = nodes_[node].far > floor ? nodes_[node].far : nodes_[node].parent;
    return node;
  }

  /// A node dominates itself.
  bool dominates(uint32_t a, uint32_t b) const { return a == b || (a < b && parent(highest_above(b, a)) == a); }

  uint32_t common_ancestor(uint32_t a, uint32_t b) const {
    if (depth(a) < depth(b)) std::swap(a, b);
    while (depth(a) > depth(b)) a = depth(nodes_[a].far) >= depth(b) ? nodes_[a].far : parent(a);
    while (a != b) {
      const bool leap = nodes_[a].far != nodes_[b].far;
      a = leap ? nodes_[a].far : parent(a);
      b = leap ? nodes_[b].far : parent(b);
    }
    return a;
  }

 private:
  struct Node {
    uint32_t parent;
    uint32_t far;
    uint32_t depth;
  };

  std::span<Node> nodes_;
};

}  // namespace spinir
