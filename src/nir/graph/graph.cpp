// The rules that hold between nodes, from the chapter "Execution Graphs" of the Vulkan specification.
#include "nir/graph/graph.h"

#include <algorithm>

#include "spinir/util/error.h"

namespace spinir::nir::graph {
namespace {

constexpr uint64_t kNumIndices = uint64_t{1} << 32;

void check_node(const Node& node, Memory* memory) {
  require(!node.grid || std::ranges::min(*node.grid) != 0, "the grid of the node ", node.id, " is empty");
  require(node.input.max_count != 0, "the input of the node ", node.id, " has room for no payload");
  require(
      node.launch != LaunchKind::dynamic || find_grid_member(node.input, memory), "the node ", node.id,
      " has no grid: it needs StaticNumWorkgroupsAMDX, CoalescingAMDX or a payload with PayloadDispatchIndirectAMDX");
}

void check_payloads(const Node& sender, const Payloads& sent, const Node& receiver) {
  require(sent.size == receiver.input.size, "the payloads of the node ", sender.id, " have ", sent.size,
          " bytes, and the node ", receiver.id, " takes ", receiver.input.size);
  require(sent.tracks_finishing == receiver.input.tracks_finishing, "the nodes ", sender.id, " and ", receiver.id,
          " disagree on TrackFinishWritingAMDX");
}

/// A node that lies on a cycle, given how many edges still lead to each node that could not be ordered.
uint32_t find_cycle(const Vector<Vector<uint32_t>>& successors, std::span<const uint32_t> waiting) {
  Vector<uint32_t> predecessor(waiting.size(), successors.get_allocator());
  uint32_t node = 0;
  for (uint32_t from = 0; from < waiting.size(); ++from) {
    if (waiting[from] == 0) continue;
    node = from;
    for (const uint32_t to : successors[from]) predecessor[to] = from;
  }
  for (size_t step = 0; step < waiting.size(); ++step) node = predecessor[node];
  return node;
}

}  // namespace

Graph::Graph(Vector<Node> list) : nodes(std::move(list)) {
  if (nodes.size() > kMaxNodes) fail(ErrorCode::limit, "a graph has more nodes than the limit of ", kMaxNodes);
  std::ranges::sort(nodes, {}, &Node::id);
  for (const Node& node : nodes) {
    Vector<bool> is_reached(nodes.size(), nodes.get_allocator());
    for (const Output& output : node.outputs) {
      const NodeRange range = targets(output);
      std::fill_n(is_reached.begin() + range.first, range.size(), true);
    }
    if (std::ranges::count(is_reached, true) > kMaxOutputs)
      fail(ErrorCode::limit, "the node ", node.id, " reaches more nodes than the limit of ", kMaxOutputs);
  }
}

NodeRange Graph::between(const NodeId& first, uint64_t end_index) const {
  const auto start = std::ranges::lower_bound(nodes, first, {}, &Node::id);
  const auto stop = std::partition_point(
      start, nodes.end(), [&](const Node& node) { return node.id.name == first.name && node.id.index < end_index; });
  return {static_cast<uint32_t>(start - nodes.begin()), static_cast<uint32_t>(stop - nodes.begin())};
}

std::optional<uint32_t> Graph::find(const NodeId& id) const {
  const NodeRange found = between(id, id.index + uint64_t{1});
  return found.size() != 0 ? std::optional(found.first) : std::nullopt;
}

NodeRange Graph::targets(const Output& output) const {
  const auto& [name, base] = output.payloads.base;
  const uint64_t end = output.payloads.end ? *output.payloads.end : kNumIndices;
  if (!output.index) return between({name, base}, end);
  const uint64_t index = uint64_t{base} + *output.index;
  return index < end ? between({name, static_cast<uint32_t>(index)}, index + 1) : NodeRange{};
}

void Graph::check_name(uint32_t number) const {
  if (number == 0 || nodes[number - 1].id.name != nodes[number].id.name) return;
  const Node& a = nodes[number - 1];
  const Node& b = nodes[number];
  require(a.id != b.id, "two nodes are called ", a.id);
  const auto agree = [&](const auto& one, const auto& other, std::string_view what) {
    require(one == other, "the nodes ", a.id, " and ", b.id, " differ in ", what, ": ", one, " and ", other);
  };
  agree(a.entry->stage, b.entry->stage, "their execution model");
  agree(a.input.size, b.input.size, "the size of their payloads");
  agree(a.launch, b.launch, "how they are launched");
}

void Graph::check_sharing(const Node& node) const {
  if (!node.shares_input_with) return;
  const std::optional<uint32_t> owner = find(*node.shares_input_with);
  require(owner.has_value(), "the node ", node.id, " shares the input of ", *node.shares_input_with,
          ", which is not in the graph");
  require(!nodes[*owner].shares_input_with, "the node ", node.id, " shares the input of ", nodes[*owner].id,
          ", which has none of its own");
  check_payloads(nodes[*owner], nodes[*owner].input, node);
}

void Graph::check_output(const Node& node, const Output& output) const {
  const Payloads& payloads = output.payloads;
  if (!payloads.is_sparse && payloads.end) {
    const NodeRange all = between(payloads.base, *payloads.end);
    NodeId wanted = payloads.base;
    for (uint32_t i = all.first; i < all.end && nodes[i].id == wanted; ++i) ++wanted.index;
    require(wanted.index >= *payloads.end, "an output of the node ", node.id, " is not sparse, and there is no node ",
            wanted);
  }
  const NodeRange range = targets(output);
  for (uint32_t i = range.first; i < range.end; ++i) {
    check_payloads(node, payloads, nodes[i]);
    require(!nodes[i].shares_input_with, "the node ", node.id, " has an output to ", nodes[i].id,
            ", which only shares another's input");
    require(&nodes[i] != &node || range.size() > 1 || !output.allocates() ||
                node.entry->find(ExecutionMode::max_node_recursion),
            "the node ", node.id, " has an output to itself, and lacks MaxNodeRecursionAMDX");
  }
}

Vector<Vector<uint32_t>> Graph::successors() const {
  Vector<Vector<uint32_t>> lists(nodes.size(), nodes.get_allocator());
  Vector<uint32_t> listed_by(nodes.size(), UINT32_MAX, nodes.get_allocator());
  for (uint32_t from = 0; from < nodes.size(); ++from) {
    if (const auto& owner = nodes[from].shares_input_with) lists[find(*owner).value_or(from)].push_back(from);
    for (const Output& output : nodes[from].outputs) {
      const NodeRange range = output.allocates() ? targets(output) : NodeRange{};
      for (uint32_t to = range.first; to < range.end; ++to) {
        if (to != from && std::exchange(listed_by[to], from) != from) lists[from].push_back(to);
      }
    }
  }
  return lists;
}

Vector<uint32_t> Graph::check() const {
  Memory* memory = nodes.get_allocator().resource();
  for (uint32_t i = 0; i < nodes.size(); ++i) check_name(i);
  for (const Node& node : nodes) {
    check_node(node, memory);
    check_sharing(node);
    for (const Output& output : node.outputs) check_output(node, output);
  }

  const Vector<Vector<uint32_t>> edges = successors();
  Vector<uint32_t> waiting(nodes.size(), memory);
  for (const Vector<uint32_t>& list : edges) {
    for (const uint32_t to : list) ++waiting[to];
  }
  Vector<uint32_t> order(memory);
  for (uint32_t i = 0; i < nodes.size(); ++i) {
    if (waiting[i] == 0) order.push_back(i);
  }
  Vector<uint64_t> depths(nodes.size(), memory);
  for (size_t done = 0; done < order.size(); ++done) {
    const uint32_t from = order[done];
    const Node& node = nodes[from];
    const uint64_t depth = depths[from] + (node.shares_input_with ? 0 : uint64_t{1} + node.max_recursion);
    if (depth > kMaxDepth)
      fail(ErrorCode::limit, "the node ", node.id, " can be ", depth, " deep, which is past the limit of ", kMaxDepth);
    for (const uint32_t to : edges[from]) {
      depths[to] = std::max(depths[to], depth);
      if (--waiting[to] == 0) order.push_back(to);
    }
  }
  if (order.size() != nodes.size()) {
    fail(ErrorCode::invalid, "the node ", nodes[find_cycle(edges, waiting)].id,
         " is on a cycle; a node may only recurse by sending payloads straight to itself");
  }
  return order;
}

}  // namespace spinir::nir::graph
