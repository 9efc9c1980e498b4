#include "tools/spinir-run/graph.h"

#include <algorithm>
#include <cstdio>

#include "pipe/graph/graph.h"
#include "spinir/nir/clone.h"
#include "spinir/nir/specialize.h"

namespace spinir::run {
namespace {

using nir::graph::Node;

/// The payloads are uploaded as the buffer of a set that no shader has.
constexpr uint32_t kPayloadSet = UINT32_MAX;

/// Without a choice, it is the one that the host may launch and no other node feeds.
const Node& first_node(const nir::graph::Graph& graph, const std::optional<std::string>& choice) {
  std::vector<bool> is_fed(graph.nodes.size());
  for (uint32_t from = 0; from < graph.nodes.size(); ++from) {
    for (const nir::graph::Output& output : graph.nodes[from].outputs) {
      const nir::graph::NodeRange range = graph.targets(output);
      for (uint32_t to = range.first; to < range.end; ++to) is_fed[to] = is_fed[to] || to != from;
    }
  }
  std::vector<const Node*> found;
  std::string listing;
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    const Node& node = graph.nodes[i];
    const std::string full_name = concat(node.id.name, "[", node.id.index, "]");
    if (choice ? *choice == node.entry->name || *choice == node.id.name || *choice == full_name
               : node.is_api_entry && !is_fed[i])
      found.push_back(&node);
    if (node.is_api_entry) listing += concat("\n  ", full_name);
  }
  if (found.size() != 1) {
    fail(ErrorCode::not_found, "--entry must name the one node to start from; the host may launch",
         listing.empty() ? " none" : listing);
  }
  return *found[0];
}

pipe::graph::NodeSource source_of(const nir::Shader& shader, const Node& node, const Arguments& arguments) {
  nir::ShaderPtr copy = nir::clone(shader);
  nir::prune(*copy,
             *copy->entry_points[std::ranges::find(shader.entry_points, node.entry) - shader.entry_points.begin()]);
  return {std::move(copy), std::string(node.id.name), node.id.index, arguments.options};
}

pipe::graph::Seed take_seed(pipe::Launch& launch, uint32_t node, uint32_t payload_size) {
  if (payload_size == 0) return {node, 1};
  const auto binding = std::ranges::find(launch.bindings, kPayloadSet, &pipe::Binding::set);
  const auto range = std::get<pipe::BufferRange>(binding->resource);
  launch.bindings.erase(binding);
  require(range.size % payload_size == 0 && range.size / payload_size <= UINT32_MAX, "the ", range.size,
          " bytes of 'payloads' are no whole number of payloads of ", payload_size, " bytes");
  return {node, static_cast<uint32_t>(range.size / payload_size), {range.buffer}, payload_size};
}

}  // namespace

std::vector<Slot> list_graph_slots(nir::Shader& shader, const Arguments& arguments) {
  require(arguments.groups.empty() && arguments.global.empty() && arguments.local.empty() && arguments.offset.empty(),
          "a work graph takes its grids from its nodes and payloads, and none from the command line");
  const nir::graph::Graph graph = tools::make_graph(shader, arguments.nodes);
  graph.check();
  std::vector<Slot> slots = list_slots(shader);
  const nir::graph::Payloads& input = first_node(graph, arguments.entry).input;
  if (input.size == 0) return slots;
  Slot& payloads = slots.emplace_back(Slot{.key = "payloads", .set = kPayloadSet});
  payloads.type = shader.types.array(input.element, {}, {input.size});
  payloads.noun = "slot";
  return slots;
}

void bind_graph(pipe::Launch& launch, pipe::Device& device, const nir::Shader& shader, const nir::PassQueue& passes,
                const Arguments& arguments) {
  const nir::graph::Graph description = tools::make_graph(shader, arguments.nodes);
  std::vector<pipe::graph::NodeSource> sources;
  sources.reserve(description.nodes.size());
  for (const Node& node : description.nodes)
    passes.run(*sources.emplace_back(source_of(shader, node, arguments)).shader);
  const pipe::graph::Graph graph(device, std::move(sources));

  const auto [name, index] = first_node(description, arguments.entry).id;
  const uint32_t first = graph.find(name, index).value();
  pipe::graph::Dispatch dispatch{{take_seed(launch, first, graph.entry_payload_size(first))}, {}};
  const uint64_t size = arguments.scratch.value_or(graph.ample_scratch(dispatch.seeds));
  dispatch.scratch = {device.create_buffer(std::max<uint64_t>(size, 1), pipe::Placement::device), 0, size};
  if (arguments.trace) {
    dispatch.trace = [graph](const pipe::graph::Step& step) {
      std::fputs(
          concat(graph.title(step.node), ": ", step.payloads, " payloads, ", step.groups, " workgroups\n").c_str(),
          stderr);
    };
  }
  launch.shader = graph.bind(std::move(dispatch));
}

}  // namespace spinir::run
