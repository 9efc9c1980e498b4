#include "nir/graph/print.h"

#include <map>
#include <set>

#include "nir/text/dot_string.h"
#include "nir/text/syntax.h"
#include "spinir/util/error.h"

namespace spinir::nir::graph {
namespace {

/// One output type of a node, towards one node.
struct Edge {
  uint32_t from;
  NodeId to;
  const Payloads* payloads;
};

/// An output that reaches no node of the graph has one edge, to the first node that it names.
Vector<Edge> list_edges(const Graph& graph) {
  Memory* memory = graph.nodes.get_allocator().resource();
  Vector<Edge> edges(memory);
  for (uint32_t from = 0; from < graph.nodes.size(); ++from) {
    std::pmr::set<std::pair<const Type*, uint32_t>> seen(memory);
    for (const Output& output : graph.nodes[from].outputs) {
      if (!output.allocates()) continue;
      const auto add = [&](uint32_t index) {
        if (seen.emplace(output.instr->type(), index).second)
          edges.push_back({from, {output.payloads.base.name, index}, &output.payloads});
      };
      const NodeRange range = graph.targets(output);
      if (range.size() == 0) add(output.payloads.base.index + output.index.value_or(0));
      for (uint32_t to = range.first; to < range.end; ++to) add(graph.nodes[to].id.index);
    }
  }
  return edges;
}

std::string join(const std::array<uint32_t, 3>& size, std::string_view between) {
  return concat(size[0], between, size[1], between, size[2]);
}

void write_id(JsonWriter& json, const NodeId& id) {
  json.key("name").string(id.name);
  json.key("index").number(id.index);
}

void write_id(JsonWriter& json, std::string_view key, const NodeId& id) {
  json.key(key).open_object();
  write_id(json, id);
  json.close_object();
}

void write_payloads(JsonWriter& json, const Payloads& payloads) {
  json.key("payload_size").number(payloads.size);
  json.key("max_payloads").number(payloads.max_count);
  json.key("track_finish_writing").boolean(payloads.tracks_finishing);
}

void write_node(JsonWriter& json, const Node& node) {
  write_id(json, node.id);
  json.key("entry_point").string(node.entry->name);
  if (const auto size = node.entry->workgroup_size()) json.key("workgroup_size").literal("[" + join(*size, ", ") + "]");
  json.key("launch").string(name_of(node.launch));
  if (node.grid)
    json.key(node.launch == LaunchKind::fixed ? "grid" : "max_grid").literal("[" + join(*node.grid, ", ") + "]");
  json.key("api_entry").boolean(node.is_api_entry);
  json.key("max_recursion").number(node.max_recursion);
  if (node.shares_input_with) write_id(json, "shares_input_with", *node.shares_input_with);
  write_payloads(json, node.input);
}

void write_edge(JsonWriter& json, const Graph& graph, const Edge& edge) {
  write_id(json, "from", graph.nodes[edge.from].id);
  write_id(json, "to", edge.to);
  json.key("resolved").boolean(graph.find(edge.to).has_value());
  write_payloads(json, *edge.payloads);
  json.key("base_index").number(edge.payloads->base.index);
  if (edge.payloads->end) json.key("array_size").number(*edge.payloads->end);
  json.key("sparse").boolean(edge.payloads->is_sparse);
}

std::string title_of(const NodeId& id) { return concat(text::spell_name(id.name), "[", id.index, "]\n"); }

std::string label_of(const Node& node) {
  std::string label = concat(title_of(node.id), node.launch);
  if (node.grid) label += concat(node.launch == LaunchKind::fixed ? " " : ", up to ", join(*node.grid, "x"));
  if (node.launch == LaunchKind::coalescing) label += concat(", up to ", node.input.max_count);
  if (node.max_recursion != 0) label += concat("\nrecursion up to ", node.max_recursion);
  return text::dot_string(label + "\n");
}

}  // namespace

void write_json(JsonWriter& json, const Graph& graph) {
  json.key("nodes").open_array();
  for (const Node& node : graph.nodes) {
    json.open_object();
    write_node(json, node);
    json.close_object();
  }
  json.close_array();
  json.key("edges").open_array();
  for (const Edge& edge : list_edges(graph)) {
    json.open_object();
    write_edge(json, graph, edge);
    json.close_object();
  }
  json.close_array();
}

std::string to_json(const Graph& graph) {
  JsonWriter json;
  json.open_object();
  write_json(json, graph);
  json.close_object();
  return json.text() + "\n";
}

std::string print_dot(const Graph& graph) {
  std::string out = "digraph work_graph {\n  node [shape=box, fontname=monospace];\n";
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    const Node& node = graph.nodes[i];
    out += concat("  n", i, " [label=", label_of(node), node.is_api_entry ? ", style=bold" : "", "];\n");
  }
  std::pmr::map<NodeId, size_t> absent(graph.nodes.get_allocator().resource());
  const auto number_of = [&](const NodeId& id) -> size_t {
    if (const std::optional<uint32_t> found = graph.find(id)) return *found;
    const auto [entry, is_new] = absent.emplace(id, graph.nodes.size() + absent.size());
    if (is_new) out += concat("  n", entry->second, " [label=", text::dot_string(title_of(id)), ", style=dotted];\n");
    return entry->second;
  };
  for (const Edge& edge : list_edges(graph)) {
    const size_t to = number_of(edge.to);
    out += concat("  n", edge.from, " -> n", to, " [label=\"", edge.payloads->max_count, " x ", edge.payloads->size,
                  " bytes\"];\n");
  }
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    const std::optional<NodeId>& owner = graph.nodes[i].shares_input_with;
    if (!owner) continue;
    const size_t from = number_of(*owner);
    out += concat("  n", from, " -> n", i, " [label=\"shared input\", style=dashed];\n");
  }
  return out + "}\n";
}

}  // namespace spinir::nir::graph
