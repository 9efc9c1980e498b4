#include <algorithm>

#include "nir/analysis/reach.h"
#include "nir/graph/graph.h"
#include "nir/lower/derefs.h"
#include "nir/op_ranges.h"
#include "spinir/util/error.h"

namespace spinir::nir::graph {
namespace {

uint32_t number_of(const Constant* constant) { return static_cast<uint32_t>(constant->value); }

void read_mode(Node& node, const ModeSetting& setting) {
  const auto& [first, second, third] = setting.operands;
  switch (setting.mode) {
    case ExecutionMode::coalescing: node.launch = LaunchKind::coalescing; break;
    case ExecutionMode::static_num_workgroups: node.launch = LaunchKind::fixed; [[fallthrough]];
    case ExecutionMode::max_num_workgroups: node.grid = {number_of(first), number_of(second), number_of(third)}; break;
    case ExecutionMode::is_api_entry: node.is_api_entry = first->value != 0; break;
    case ExecutionMode::max_node_recursion: node.max_recursion = number_of(first); break;
    case ExecutionMode::shader_index: node.id.index = number_of(first); break;
    case ExecutionMode::shares_input_with: node.shares_input_with = {first->text, number_of(second)}; break;
    default: break;
  }
}

void read_body(Node& node, const Function& function) {
  for (const Block& block : function.blocks()) {
    for (const Instr& instr : block.instrs()) {
      node.finishes_writing |= instr.op == Op::finish_writing_node_payload;
      if (instr.op != Op::allocate_node_payloads && instr.op != Op::is_node_payload_valid) continue;
      if (node.outputs.size() == kMaxOutputs)
        fail(ErrorCode::limit, "the node ", node.id, " has more outputs than the limit of ", kMaxOutputs);
      node.outputs.push_back({&function, &instr, Payloads::of(*instr.type()), instr.srcs().back()->as_constant()});
    }
  }
}

bool is_grid(const Member& member) { return has(member.decorations->qualifiers, Qualifier::payload_dispatch_indirect); }

bool declares_grid(const Type& type) { return std::ranges::any_of(type.members, is_grid); }

}  // namespace

void append(std::string& text, const NodeId& id) { text += concat("'", id.name, "'[", id.index, "]"); }

std::string_view name_of(LaunchKind kind) {
  constexpr std::array<std::string_view, 3> kNames = {"fixed", "dynamic", "coalescing"};
  return kNames[static_cast<unsigned>(kind)];
}

Payloads Payloads::of(const Type& array) {
  Payloads payloads{.element = array.element,
                    .size = array.element->size,
                    .tracks_finishing = has(array.element->flags, TypeFlags::track_finish_writing)};
  for (const auto& [key, value] : array.attributes) {
    if (key == AttributeKey::node_max_payloads) payloads.max_count = number_of(value);
    if (key == AttributeKey::node_name) payloads.base.name = value->text;
    if (key == AttributeKey::node_base_index) payloads.base.index = number_of(value);
    if (key == AttributeKey::node_array_size) payloads.end = number_of(value);
    payloads.is_sparse |= key == AttributeKey::node_sparse;
  }
  return payloads;
}

Node::Node(const Shader& shader, const EntryPoint& entry_point, Memory* memory)
    : entry(&entry_point), id{entry_point.name}, outputs(memory) {
  for (const ModeSetting& setting : entry->modes) read_mode(*this, setting);
  Arena scratch(memory);
  const Reach reach(shader, entry_point, scratch);
  for (const Variable* variable : shader.variables) {
    if (variable->type->is(TypeKind::payload_array) && reach.has(variable)) input = Payloads::of(*variable->type);
  }
  for (const Function* function : shader.functions) {
    if (reach.has(function)) read_body(*this, *function);
  }
}

bool has_nodes(const Shader& shader) {
  const auto has_node_mode = [](const EntryPoint* entry) {
    return std::ranges::any_of(entry->modes, is_node_mode, &ModeSetting::mode);
  };
  const auto is_input = [](const Variable* variable) { return variable->mode == Mode::node_payload; };
  bool found =
      std::ranges::any_of(shader.entry_points, has_node_mode) || std::ranges::any_of(shader.variables, is_input);
  for_each_instr(shader, [&](const Instr& instr) {
    found |= is_between(instr.op, Op::allocate_node_payloads, Op::finish_writing_node_payload);
  });
  return found;
}

std::optional<GridMember> find_grid_member(const Payloads& payloads, Memory* memory) {
  Arena scratch(memory);
  TypeSearch holds_grid(scratch, declares_grid);
  const auto leads_to_grid = [&](const Member& member) { return is_grid(member) || holds_grid(member.type); };
  uint32_t offset = 0;
  for (const Type* type = payloads.element; type;) {
    const auto member = std::ranges::find_if(type->members, leads_to_grid);
    if (member == type->members.end()) break;
    offset += member->offset.value;
    if (is_grid(*member)) return GridMember{offset, member->type};
    type = member->type;
  }
  if (payloads.size < 3 * sizeof(uint32_t)) return std::nullopt;
  return GridMember{0, vector_type(BaseType::uint32, 3)};
}

Vector<Node> list_nodes(const Shader& shader, Memory* memory) {
  if (shader.entry_points.size() > kMaxNodes)
    fail(ErrorCode::limit, "a graph has more nodes than the limit of ", kMaxNodes);
  Vector<Node> nodes(memory);
  for (const EntryPoint* entry : shader.entry_points) {
    if (entry->stage == Stage::compute || entry->stage == Stage::mesh) nodes.emplace_back(shader, *entry, memory);
  }
  return nodes;
}

}  // namespace spinir::nir::graph
