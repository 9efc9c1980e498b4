// Every edge into a cycle's entries is sent through one new node, which switches on where the edge meant to go.
// Splitting nodes instead can take exponential space, and would duplicate barriers.
#include <algorithm>

#include "vtn/cfg.h"

namespace spinir::vtn {
namespace {

/// Takes the graph apart from the outside in: the strongly connected components of a region are its outermost cycles,
/// and a cycle without its header is a region again.
class Reducer {
 public:
  Reducer(Cfg& cfg, Arena& scratch)
      : cfg_(cfg),
        arena_(scratch),
        states_(scratch.array<State>(cfg.nodes.size())),
        regions_(&scratch),
        path_(&scratch),
        open_(&scratch),
        roots_(&scratch),
        entries_(&scratch) {}

  void run() {
    regions_.push_back({arena_.copy(std::span(cfg_.ordered)), 0});
    while (!regions_.empty()) {
      const Region region = regions_.back();
      regions_.pop_back();
      if (region.depth > kMaxNesting) refuse_nesting();
      split(region);
    }
  }

 private:
  struct Region {
    std::span<Node*> nodes;
    uint32_t depth;
  };
  struct State {
    uint32_t group;     // The region, and then the component, that the node is in.
    uint32_t position;  // One more than its place in open_; 0 before the walk finds it.
    uint32_t next_edge;
  };

  bool is_in(const Node* node, uint32_t group) const { return node->label && states_[node->number].group == group; }

  // The path-based algorithm for strong components. Each one found is packed into the front of the region's storage.
  void split(const Region& region) {
    const uint32_t group = ++num_groups_;
    const Vector<Node*> nodes(region.nodes.begin(), region.nodes.end(), arena_.upstream());
    for (const Node* node : nodes) states_[node->number] = {group, 0, 0};
    auto free = region.nodes.begin();
    for (Node* start : nodes) {
      if (is_in(start, group)) visit(start);
      while (!path_.empty()) {
        Node* node = path_.back();
        State& state = states_[node->number];
        if (state.next_edge < node->edges.size()) {
          if (Node* to = node->edges[state.next_edge++].to; is_in(to, group)) visit(to);
          continue;
        }
        path_.pop_back();
        if (roots_.back() != state.position) continue;
        roots_.pop_back();
        const auto first = free;
        free = std::copy(open_.begin() + state.position - 1, open_.end(), free);
        open_.resize(state.position - 1);
        close_component({{first, free}, region.depth + 1});
      }
    }
  }

  void visit(Node* node) {
    State& state = states_[node->number];
    if (state.position != 0) {
      while (roots_.back() > state.position) roots_.pop_back();
      return;
    }
    path_.push_back(node);
    open_.push_back(node);
    roots_.push_back(state.position = open_.size());
  }

  void close_component(Region component) {
    const uint32_t group = ++num_groups_;
    for (const Node* node : component.nodes) states_[node->number].group = group;
    if (component.nodes.size() == 1) return;
    entries_.clear();
    for (Node* node : component.nodes) {
      const Edge* edge = node->incoming;
      while (edge && is_in(edge->from, group)) edge = edge->next_incoming;
      if (edge) entries_.push_back(node);
    }
    if (entries_.size() == 1) {
      std::iter_swap(component.nodes.begin(), std::ranges::find(component.nodes, entries_[0]));
      component.nodes = component.nodes.subspan(1);
    } else {
      add_dispatch();
    }
    regions_.push_back(component);
  }

  void add_dispatch() {
    Node& dispatch = cfg_.add_node(arena_);
    dispatch.edges = arena_.array<Edge>(entries_.size());
    dispatch.cases = arena_.array<nir::SwitchCase>(entries_.size() - 1);
    for (uint32_t arm = 0; arm < entries_.size(); ++arm) {
      Node* entry = entries_[arm];
      for (Edge* edge = entry->incoming; edge; edge = edge->next_incoming) edge->to = &dispatch;
      entry->incoming = &(dispatch.edges[arm] = {&dispatch, entry, entry, nullptr});
      if (arm < dispatch.cases.size()) dispatch.cases[arm] = {entry->number, arm};
    }
  }

  Cfg& cfg_;
  Arena& arena_;
  std::span<State> states_;  // Of the blocks; a dispatch node is in no region.
  Vector<Region> regions_;
  Vector<Node*> path_;
  Vector<Node*> open_;  // Found, but in no component yet.
  Vector<uint32_t> roots_;
  Vector<Node*> entries_;
  uint32_t num_groups_ = 0;
};

}  // namespace

void make_reducible(Cfg& cfg, Arena& scratch) {
  Reducer(cfg, scratch).run();
  order_nodes(cfg, scratch);
}

}  // namespace spinir::vtn
