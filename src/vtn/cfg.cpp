#include "vtn/cfg.h"

#include <algorithm>

namespace spinir::vtn {
namespace {

void set_edges(Translator& t, Node& node, std::span<Node* const> targets) {
  node.edges = t.scratch.array<Edge>(targets.size());
  for (size_t i = 0; i < targets.size(); ++i) node.edges[i] = {&node, targets[i], targets[i], nullptr};
}

[[gnu::noinline]] void connect_switch(Translator& t, Cfg& cfg, Node& node, spv::Switch op) {
  const Id selector_type = t.module.definition(op.selector()).result_type_id();
  require(selector_type != 0 && t.type(selector_type)->is(TypeKind::scalar), "the selector must be an integer scalar");
  const unsigned bits = t.type(selector_type)->shape.bits;
  Node& fallback = node_of(t, cfg, op.default_());
  Vector<Node*> targets(&t.scratch);
  Vector<nir::SwitchCase> cases(&t.scratch);
  for (spv::Operands operands(op.target()); !operands.empty();) {
    const uint64_t value = operands.number(bits) & nir::bit_mask(bits);
    Node& target = node_of(t, cfg, operands.next());
    if (&target != &fallback && std::exchange(target.mark, node.number + 1) != node.number + 1) {
      target.scratch = targets.size();
      targets.push_back(&target);
    }
    cases.push_back({value, &target == &fallback ? UINT32_MAX : target.scratch});
  }
  targets.push_back(&fallback);
  set_edges(t, node, targets);

  std::ranges::sort(cases, {}, &nir::SwitchCase::value);
  require(std::ranges::adjacent_find(cases, {}, &nir::SwitchCase::value) == cases.end(),
          "two cases have the same value");
  std::erase_if(cases, [](const nir::SwitchCase& one) { return one.arm == UINT32_MAX; });
  node.cases = t.scratch.copy(std::span(cases));
}

// A depth-first walk without recursion. `scratch` counts the edges that a node has left.
void find_order(Cfg& cfg, Arena& scratch) {
  for (Node* node : cfg.nodes) {
    node->order = Node::kUnreachable;
    node->incoming = nullptr;
    node->scratch = node->edges.size();
  }
  cfg.ordered.clear();
  cfg.ordered.reserve(cfg.nodes.size());
  const std::span<Node*> path = scratch.array<Node*>(cfg.nodes.size());
  size_t depth = 0;
  (path[depth++] = cfg.nodes[0])->order = 0;
  while (depth != 0) {
    Node& node = *path[depth - 1];
    if (node.scratch == 0) {
      cfg.ordered.push_back(path[--depth]);
      continue;
    }
    // Taking the last edge first leaves the targets in their own order.
    Edge& edge = node.edges[--node.scratch];
    edge.next_incoming = std::exchange(edge.to->incoming, &edge);
    if (!edge.to->is_reachable()) (path[depth++] = edge.to)->order = 0;
  }
  std::ranges::reverse(cfg.ordered);
  for (uint32_t order = 0; order < cfg.ordered.size(); ++order) cfg.ordered[order]->order = order;
}

}  // namespace

Node& node_of(Translator& t, const Cfg& cfg, Id id) {
  const Slot* slot = t.slot(id);
  auto* node = slot && slot->kind == Slot::label ? static_cast<Node*>(slot->object) : nullptr;
  require(node && node->number < cfg.nodes.size() && cfg.nodes[node->number] == node, "%", id,
          " is not a block of this function");
  return *node;
}

void connect_blocks(Translator& t, Cfg& cfg) {
  for (Node* node : cfg.nodes) {
    const spv::Instruction op = t.current = node->terminator;
    if (op.is<spv::Branch>()) {
      set_edges(t, *node, std::array{&node_of(t, cfg, op.as<spv::Branch>().target_label())});
    } else if (op.is<spv::BranchConditional>()) {
      const auto branch = op.as<spv::BranchConditional>();
      const std::array targets = {&node_of(t, cfg, branch.true_label()), &node_of(t, cfg, branch.false_label())};
      set_edges(t, *node, std::span(targets).first(targets[0] == targets[1] ? 1 : 2));
    } else if (op.is<spv::Switch>()) {
      connect_switch(t, cfg, *node, op.as<spv::Switch>());
    }
    for (const Edge& edge : node->edges)
      require(edge.to != cfg.nodes[0], "a function's first block cannot be a branch's target");
  }
}

bool order_nodes(Cfg& cfg, Arena& scratch) {
  find_order(cfg, scratch);
  DominatorTree& tree = cfg.dominators = DominatorTree(scratch, cfg.ordered.size());
  for (const Node* node : std::span(cfg.ordered).subspan(1)) {
    uint32_t dominator = Node::kUnreachable;
    for (const Edge* edge = node->incoming; edge; edge = edge->next_incoming) {
      const uint32_t from = edge->from->order;
      if (from < node->order)
        dominator = dominator == Node::kUnreachable ? from : tree.common_ancestor(dominator, from);
    }
    tree.set_parent(node->order, dominator);
  }
  return std::ranges::all_of(cfg.ordered, [&](const Node* node) {
    return std::ranges::all_of(node->edges, [&](const Edge& edge) {
      return edge.to->order > node->order || tree.dominates(edge.to->order, node->order);
    });
  });
}

}  // namespace spinir::vtn
