#include "pipe/graph/graph.h"

#include <algorithm>

#include "pipe/graph/lower.h"
#include "spinir/nir/validate.h"

namespace spinir::pipe::graph {
namespace {

/// A dispatch asks for at most this part of a device's memory, unless it cannot do with less.
constexpr uint64_t kMemoryDivisor = 16;

void check_limits(const nir::graph::Node& node, const nir::graph::Payloads& payloads) {
  if (payloads.size > kMaxPayloadSize)
    fail(ErrorCode::limit, "a payload of the node ", node.id, " is past the limit of ", kMaxPayloadSize, " bytes");
  if (payloads.max_count > kMaxPayloadCount || uint64_t{payloads.max_count} * payloads.size > UINT32_MAX)
    fail(ErrorCode::limit, "an array of the node ", node.id, " is past the limit of ", kMaxPayloadCount,
         " payloads, or of 4 GiB");
}

void describe_grid(CompiledNode& compiled, const nir::graph::Node& node, const DeviceInfo& device) {
  if (!device.int64_atomics)
    fail(ErrorCode::unsupported, "the dynamic grid of the node ", node.id, " needs a device with 64-bit atomics");
  const auto [offset, type] = find_grid_member(node.input, std::pmr::new_delete_resource()).value();
  const nir::Shape shape = type->shape;
  require(type->is_scalar_or_vector() && shape.bits >= 8 && shape.bits <= 32 && shape.components <= 3,
          "a grid cannot be a ", type);
  compiled.grid_offset = offset;
  compiled.grid_shape = shape;
  std::fill(compiled.grid.begin() + shape.components, compiled.grid.end(), 1);
}

CompiledNode describe(const nir::graph::Node& node, const DeviceInfo& device) {
  check_limits(node, node.input);
  for (const nir::graph::Output& output : node.outputs) check_limits(node, output.payloads);
  CompiledNode compiled;
  compiled.name = node.id.name;
  compiled.index = node.id.index;
  compiled.title = concat(node.id);
  compiled.launch = node.launch;
  compiled.payload_size = node.input.size;
  compiled.is_api_entry = node.is_api_entry;
  compiled.local = node.entry->workgroup_size().value();
  if (std::ranges::max(compiled.local) > device.max_invocations || volume(compiled.local) > device.max_invocations)
    fail(ErrorCode::limit, "a workgroup of the node ", node.id, " has more than ", device.max_invocations,
         " invocations");
  // The Vulkan specification lets a workgroup take no more payloads than it has invocations.
  compiled.batch_size = std::min<uint64_t>(node.input.max_count, volume(compiled.local));
  for (unsigned i = 0; i < 3; ++i) compiled.grid[i] = std::min(node.grid.value_or(kMaxGrid)[i], kMaxGrid[i]);
  if (node.launch == LaunchKind::fixed && (compiled.grid != node.grid || volume(compiled.grid) > kMaxGridGroups))
    fail(ErrorCode::limit, "the grid of the node ", node.id, " is past the limit of ", kMaxGridGroups,
         " workgroups, or of ", kMaxGrid[1], " along y or z");
  if (node.launch == LaunchKind::dynamic) describe_grid(compiled, node, device);
  return compiled;
}

void mark_unbounded_targets(Program& program, const nir::graph::Graph& graph, const nir::graph::Node& node) {
  for (const nir::graph::Output& output : node.outputs) {
    if (!output.allocates() || !Site(output).may_repeat) continue;
    const nir::graph::NodeRange targets = graph.targets(output);
    for (uint32_t queue = targets.first; queue < targets.end; ++queue) program.queues[queue].is_bounded = false;
  }
}

void add_queues(Program& program, const nir::graph::Graph& graph) {
  program.queues.resize(graph.nodes.size());
  for (uint32_t i = 0; i < graph.nodes.size(); ++i) {
    const nir::graph::Node& node = graph.nodes[i];
    program.queues[i].stride = payload_stride(node.input.size);
    if (!node.shares_input_with) program.queues[i].levels += node.max_recursion;
    mark_unbounded_targets(program, graph, node);
    program.nodes[i].queue = node.shares_input_with ? graph.find(*node.shares_input_with).value() : i;
    PayloadQueue& input = program.queues[program.nodes[i].queue];
    input.nodes.push_back(i);
    input.has_grids |= node.launch == LaunchKind::dynamic;
    input.has_finish_counts |= node.finishes_writing;
  }
  for (PayloadQueue& queue : program.queues) {
    // The node that counts finished workgroups comes last, and a fixed grid is sure to have some.
    std::ranges::stable_sort(queue.nodes, {}, [&](uint32_t i) {
      return std::pair(graph.nodes[i].finishes_writing, graph.nodes[i].launch == LaunchKind::fixed);
    });
    if (queue.has_finish_counts) program.nodes[queue.nodes.back()].finishes_writing = true;
  }
}

/// Follows the lowering, which finds the flows and may add queues.
void settle_queues(Program& program) {
  for (uint32_t queue = program.order.size(); queue < program.queues.size(); ++queue) program.order.push_back(queue);
  std::vector<uint32_t> turn(program.order.size());
  for (uint32_t i = 0; i < turn.size(); ++i) turn[program.order[i]] = i;
  for (CompiledNode& node : program.nodes) {
    std::ranges::sort(node.flows, {}, [&](const Flow& flow) { return turn[flow.queue]; });
    for (const auto& [number, per_group] : node.flows) {
      PayloadQueue& queue = program.queues[number];
      if (per_group > kMaxQueueCapacity / queue.levels)
        fail(ErrorCode::limit, "one workgroup of the node ", node.title, " could fill a queue past the limit of ",
             kMaxQueueCapacity, " payloads");
      queue.least = std::max(queue.least, per_group);
    }
  }
}

class BoundDispatch final : public CompoundShader {
 public:
  BoundDispatch(Graph graph, Dispatch dispatch) : graph_(std::move(graph)), dispatch_(std::move(dispatch)) {}

  EntryInfo entry_info(uint32_t /*entry*/) const override { return {}; }
  void run(const Launch& launch, const Runner& runner) const override { graph_.run(launch, dispatch_, runner); }

 private:
  Graph graph_;
  Dispatch dispatch_;
};

}  // namespace

Graph::Graph(Device& device, std::vector<NodeSource> sources) {
  const DeviceInfo& info = device.info();
  Memory* memory = std::pmr::new_delete_resource();
  Vector<nir::graph::Node> nodes(memory);
  for (NodeSource& source : sources) {
    prepare_node(*source.shader);
    nir::graph::NodeId& id = nodes.emplace_back(*source.shader, source.shader->entry_point(), memory).id;
    if (source.name) id.name = *source.name;
    id.index = source.index.value_or(id.index);
  }
  const nir::graph::Graph graph(std::move(nodes));
  const Vector<uint32_t> order = graph.check();

  auto program = std::make_shared<Program>();
  program->order.assign(order.begin(), order.end());
  program->checks = info.checks;
  program->scratch_budget = std::min(info.max_buffer_size, info.memory_size / kMemoryDivisor);
  for (const nir::graph::Node& node : graph.nodes) program->nodes.push_back(describe(node, info));
  add_queues(*program, graph);

  // The description points into every shader, so the device gets none until all are lowered.
  std::vector<NodeSource*> by_number;
  for (uint32_t i = 0; i < graph.nodes.size(); ++i) {
    const nir::graph::Node& node = graph.nodes[i];
    const auto shader_of = [](const NodeSource& source) { return source.shader.get(); };
    by_number.push_back(&*std::ranges::find(sources, &node.entry->function->shader, shader_of));
    if (node.launch == LaunchKind::dynamic)
      program->nodes[i].grid_lister = device.create_shader(make_grid_lister(*program, i), {});
    lower_node(*by_number[i]->shader, graph, i, *program);
    nir::validate(*by_number[i]->shader);
  }
  settle_queues(*program);
  for (uint32_t i = 0; i < by_number.size(); ++i)
    program->nodes[i].shader = device.create_shader(std::move(by_number[i]->shader), by_number[i]->options);
  program_ = std::move(program);
}

std::optional<uint32_t> Graph::find(std::string_view name, uint32_t index) const {
  const auto found = std::ranges::find_if(
      program_->nodes, [&](const CompiledNode& node) { return node.name == name && node.index == index; });
  return found != program_->nodes.end() ? std::optional<uint32_t>(found - program_->nodes.begin()) : std::nullopt;
}

const std::string& Graph::title(uint32_t node) const { return program_->nodes[node].title; }

uint32_t Graph::entry_payload_size(uint32_t node) const {
  if (node >= program_->nodes.size()) fail(ErrorCode::not_found, "the graph has no node with the number ", node);
  require(program_->nodes[node].is_api_entry, "the node ", title(node), " sets IsApiEntryAMDX to false");
  require(!program_->queues[node].has_finish_counts, "the node ", title(node),
          " uses OpFinishWritingNodePayloadAMDX, so only another node can launch it");
  return program_->nodes[node].payload_size;
}

uint64_t Graph::min_scratch() const { return ScratchLayout(*program_, {}, 0).size; }

uint64_t Graph::ample_scratch(std::span<const Seed> seeds) const {
  return ScratchLayout(*program_, seeds, program_->scratch_budget).size;
}

void Graph::run(const Launch& state, const Dispatch& dispatch, const Runner& runner) const {
  for (const Seed& seed : dispatch.seeds) entry_payload_size(seed.node);
  schedule(*program_, state, dispatch, runner);
}

std::shared_ptr<Shader> Graph::bind(Dispatch dispatch) const {
  return std::make_shared<BoundDispatch>(*this, std::move(dispatch));
}

}  // namespace spinir::pipe::graph
