// Decides where in the tree of constructs each node of a reducible graph goes.
#include "vtn/cfg.h"

namespace spinir::vtn {
namespace {

bool joins_forward_edges(const Node& node) {
  unsigned count = 0;
  for (const Edge* edge = node.incoming; edge; edge = edge->next_incoming)
    count += edge->from->order < node.order ? 1 : 0;
  return count > 1;
}

Node& dominator_of(const Cfg& cfg, const Node& node) { return *cfg.ordered[cfg.dominators.parent(node.order)]; }

void add_follower(Node*& followers, Node& node) {
  node.is_follower = true;
  node.next_follower = std::exchange(followers, &node);
}

// Where two constructs name one block, the outer one has it.
Node* claim(Translator& t, const Cfg& cfg, const Node& header, Id id) {
  Node& node = node_of(t, cfg, id);
  if (!node.is_reachable() || node.is_follower || node.order <= header.order) return nullptr;
  node.is_follower = true;
  return &node;
}

// `mark` leads towards the header of the outermost loop that is known to hold a node.
Node& outermost(const Cfg& cfg, Node& node) {
  Node* top = &node;
  while (top->mark != top->order) {
    top->mark = cfg.ordered[top->mark]->mark;
    top = cfg.ordered[top->mark];
  }
  return *top;
}

// Walks back from the latches. Inner loops are found first, and then count as one node.
void find_loop(const Cfg& cfg, Node& header, Vector<Node*>& work) {
  for (const Edge* edge = header.incoming; edge; edge = edge->next_incoming) {
    if (edge->from->order >= header.order) work.push_back(edge->from);
  }
  header.is_header = !work.empty();
  while (!work.empty()) {
    Node& member = outermost(cfg, *work.back());
    work.pop_back();
    if (&member == &header) continue;
    member.loop = &header;
    member.mark = header.order;
    for (const Edge* edge = member.incoming; edge; edge = edge->next_incoming) work.push_back(edge->from);
  }
}

}  // namespace

void place_by_declarations(Translator& t, Cfg& cfg) {
  const std::span<Node*> merges = t.scratch.array<Node*>(cfg.ordered.size());
  for (Node* node : cfg.ordered) {
    // Such as a case that another falls into.
    if (!node->is_follower && joins_forward_edges(*node))
      add_follower(dominator_of(cfg, *node).branch_followers, *node);
    if (!node->merge) continue;
    t.current = node->merge;
    merges[node->order] = claim(t, cfg, *node, node->merge.as<spv::SelectionMerge>().merge_block());
    node->is_header = node->merge.is<spv::LoopMerge>();
    if (node->is_header)
      node->continue_target = claim(t, cfg, *node, node->merge.as<spv::LoopMerge>().continue_target());
  }
  for (Node* node : cfg.ordered) {
    if (Node* merge = merges[node->order])
      add_follower(node->is_header ? node->loop_followers : node->branch_followers, *merge);
  }
}

void place_by_graph(Cfg& cfg) {
  for (Node* node : cfg.ordered) node->mark = node->order;
  Vector<Node*> work(cfg.nodes.get_allocator());
  for (auto node = cfg.ordered.rbegin(); node != cfg.ordered.rend(); ++node) find_loop(cfg, **node, work);

  for (Node* node : std::span(cfg.ordered).subspan(1)) {
    node->scratch = node->loop ? node->loop->scratch + 1 : 0;
    if (node->scratch > kMaxNesting) refuse_nesting();
    Node& dominator = dominator_of(cfg, *node);
    // What a loop exits to stands after the loop, where the invocations meet again.
    Node* left = nullptr;
    for (Node* loop = dominator.is_header ? &dominator : dominator.loop; loop != node->loop; loop = loop->loop)
      left = loop;
    if (left) {
      add_follower(left->loop_followers, *node);
    } else if (joins_forward_edges(*node)) {
      add_follower(dominator.branch_followers, *node);
    }
  }
}

}  // namespace spinir::vtn
