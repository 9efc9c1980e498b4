#pragma once

#include "vtn/translator.h"

namespace spinir::vtn {

struct Node;
struct PhiSource;

struct Edge {
  Node* from;
  Node* to;
  Node* original;  ///< The block that the module names. If it is not `to`, that is a dispatch node.
  Edge* next_incoming;
};

/// A block of a SPIR-V function, or a dispatch node that was added as the one header of a cycle with several entries.
///
/// A node that one forward edge reaches is emitted in place of that edge. Any other is a *follower*: it stands after a
/// construct, which the edges to it leave. Of the followers of one branch or loop, the first gets the merge of that
/// construct itself, and each later one a scope around it.
struct Node {
  static constexpr uint32_t kUnreachable = UINT32_MAX;

  bool is_reachable() const { return order != kUnreachable; }

  spv::Instruction label;  ///< Null for a dispatch node.
  spv::Instruction merge;  ///< OpSelectionMerge, OpLoopMerge or null.
  spv::Instruction terminator;
  std::span<Edge> edges;  ///< To distinct blocks: true and false, or the cases and then the default.
  std::span<nir::SwitchCase> cases;
  Edge* incoming = nullptr;          ///< From reachable nodes.
  PhiSource* phi_sources = nullptr;  ///< What this block hands to the phis of its successors.
  uint32_t number = 0;               ///< In order of creation.
  uint32_t order = kUnreachable;     ///< In reverse postorder.
  uint32_t mark = 0;                 ///< For the algorithm at work.
  uint32_t scratch = 0;              ///< Likewise.

  Node* loop = nullptr;              ///< In unstructured code, the header of the innermost loop besides the node's own.
  Node* continue_target = nullptr;   ///< Of a header, unless it is its own.
  Node* branch_followers = nullptr;  ///< From the last to the first.
  Node* loop_followers = nullptr;
  Node* next_follower = nullptr;
  bool is_header = false;
  bool is_follower = false;  ///< Continue targets count too.

  // Set while the function is emitted.
  bool is_emitted = false;
  nir::Exit jump = nir::Exit::open;  ///< How to get here from inside `construct`, while that is open.
  nir::Construct* construct = nullptr;
};

/// The control-flow graph of one function.
struct Cfg {
  explicit Cfg(Arena& arena) : nodes(&arena), ordered(&arena) { nodes.reserve(16); }

  Node& add_node(Arena& arena) {
    Node& node = *nodes.emplace_back(arena.make<Node>());
    node.number = nodes.size() - 1;
    return node;
  }

  Vector<Node*> nodes;       ///< By number.
  Vector<Node*> ordered;     ///< The reachable ones, by order.
  DominatorTree dominators;  ///< Over orders.
};

/// The block that an id labels, in the current function.
Node& node_of(Translator& t, const Cfg& cfg, Id id);

/// Reads the terminators into edges.
void connect_blocks(Translator& t, Cfg& cfg);

/// Finds the order and the dominators. Returns false if the graph is irreducible; the dominators are then wrong.
bool order_nodes(Cfg& cfg, Arena& scratch);

/// Gives each cycle with several entries a dispatch node as its header. No block loses a dominator.
void make_reducible(Cfg& cfg, Arena& scratch);

/// Finds the loops and the followers, from the merge instructions or from the graph alone.
void place_by_declarations(Translator& t, Cfg& cfg);
void place_by_graph(Cfg& cfg);

[[noreturn]] inline void refuse_nesting() {
  fail(ErrorCode::limit, "control flow nests deeper than the limit of ", kMaxNesting);
}

}  // namespace spinir::vtn
