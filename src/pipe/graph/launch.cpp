// All the payloads of a batch run in one launch, as one row of workgroups.
#include "pipe/graph/lower.h"
#include "pipe/graph/reserve.h"
#include "spinir/nir/rewrite.h"

namespace spinir::pipe::graph {
namespace {

using nir::BaseType;
using nir::Op;

constexpr unsigned kShortBits = 16;

Var triple(Builder& b, const Extent& value) {
  return {b, b.load_const({32, 3}, std::array<uint64_t, 3>{value[0], value[1], value[2]})};
}

Var triple(const Var& x, const Var& y, const Var& z) {
  return {x.builder(), x.builder().vec({x.src(), y.src(), z.src()})};
}

void set_workgroup_size(nir::Shader& shader, uint32_t width) {
  nir::EntryPoint& entry = shader.entry_point();
  const nir::Constant* one = shader.scalar_constant(BaseType::uint32, 1);
  std::erase_if(entry.modes,
                [](const nir::ModeSetting& other) { return other.mode == nir::ExecutionMode::local_size; });
  entry.modes.push_back({nir::ExecutionMode::local_size, {shader.scalar_constant(BaseType::uint32, width), one, one}});
}

void return_if(const Var& condition) {
  push_if(condition);
  condition.builder().jump_return();
  condition.builder().pop();
}

class Prologue {
 public:
  Prologue(nir::Function& function, const Frame& frame, const GroupState& state)
      : b_(function, nir::Cursor::after_phis(*function.first_block)), frame_(frame), state_(state) {}

  void emit() {
    const CompiledNode& node = frame_.node();
    Var group = Var(b_, b_.load_workgroup_id())[0];
    if (node.packing != 1) {
      group = iadd(imul(group, node.packing), Var(b_, b_.load_local_invocation_index()));
      return_if(uge(group, frame_.argument(b_, Argument::num_groups, 32)));
    }
    store(state_.num_inputs, number(b_, 1));
    if (node.launch == LaunchKind::coalescing) return take_batch(group, node.batch_size);
    if (node.launch == LaunchKind::dynamic) return find_grid(group);
    const Var from_first = iadd(group, frame_.argument(b_, Argument::first_group, 32));
    const Var payload = iadd(udiv(from_first, volume(node.grid)), frame_.argument(b_, Argument::first_payload, 32));
    if (can_run_uncounted()) return_if(uge(payload, count_payloads()));
    const Var grid = triple(b_, node.grid);
    take_place(payload, grid, umod(from_first, volume(node.grid)));
  }

 private:
  bool can_run_uncounted() const { return frame_.program.queues[frame_.node().queue].can_run_uncounted(); }

  Var count_payloads() {
    Var given = frame_.argument(b_, Argument::num_payloads, 32);
    if (!can_run_uncounted()) return given;
    push_if(ieq(given, 0));
    Def* filled = load_word(frame_.record(number(b_, frame_.node().queue)), offsetof(QueueRecord, filled)).def();
    b_.pop();
    return {b_, b_.if_phi(filled, given.def())};
  }

  void take_place(const Var& payload, const Var& grid, const Var& place) {
    // Dividing by a dynamic grid is slow, so it is left out along the axes that can only be 1.
    const Extent& most = frame_.node().grid;
    const Var row = most[1] == 1 && most[2] == 1 ? number(b_, 0) : Var(udiv(place, grid[0]));
    const Var x = isub(place, imul(row, grid[0]));
    const Var z = most[2] == 1 ? number(b_, 0) : Var(udiv(row, grid[1]));
    const Var y = isub(row, imul(z, grid[1]));
    store(frame_.payload, payload);
    store(frame_.group_id, triple(x, y, z));
    store(state_.grid, grid);
  }

  void take_batch(const Var& group, uint32_t size) {
    const Var first = iadd(imul(group, size), frame_.argument(b_, Argument::first_payload, 32));
    const Var count = count_payloads();
    if (can_run_uncounted()) return_if(uge(first, count));
    store(frame_.payload, first);
    store(frame_.group_id, triple(b_, {0, 0, 0}));
    store(state_.grid, triple(b_, {1, 1, 1}));
    store(state_.num_inputs, umin(isub(count, first), size));
  }

  void find_grid(const Var& group) {
    const Var first = frame_.argument(b_, Argument::first_group, 64);
    const Var wanted = iadd(first, resized(group, 64));
    const Var only_grid = frame_.argument(b_, Argument::only_grid, 64);
    const Var first_key = number(b_, 0, 64);
    push_if(ieq(only_grid, 0));
    const Var entry = search_list(wanted);
    Def* listed_key = load_word(entry, offsetof(GridEntry, key), 64).def();
    Def* listed_grid = load_word(entry, offsetof(GridEntry, x), 64).def();
    b_.pop();
    const Var key(b_, b_.if_phi(listed_key, first_key.def()));
    const Var halves(b_, b_.unpack_64_2x32(b_.if_phi(listed_grid, only_grid.def())));
    const Var y = halves[1] & UINT16_MAX;
    const Var grid = triple(halves[0], y, ushr(halves[1], kShortBits));
    const Var payload = resized(key, 32) & kMaxQueueCapacity;
    take_place(payload, grid, resized(isub(wanted, ushr(key, kPayloadBits)), 32));
  }

  /// The address of the last entry that starts at or before the workgroup. An empty grid starts where the next does.
  Var search_list(const Var& wanted) {
    const Var list = frame_.argument(b_, Argument::grids, 64);
    nir::Variable* low = b_.function().add_local(nir::scalar_type(BaseType::uint32));
    nir::Variable* length = b_.function().add_local(nir::scalar_type(BaseType::uint32));
    store(low, number(b_, 0));
    store(length, frame_.argument(b_, Argument::num_payloads, 32));
    nir::Construct* loop = b_.push_loop();
    const Var left = load(b_, length);
    push_if(ult(left, 2));
    b_.jump_break(loop);
    b_.pop();
    const Var half = ushr(left, 1);
    const Var start = load(b_, low);
    const Var middle = iadd(start, half);
    const Var tried = load_word(element_address(list, middle, sizeof(GridEntry)), 0, 64);
    store(low, bcsel(uge(wanted, ushr(tried, kPayloadBits)), middle, start));
    store(length, isub(left, half));
    b_.pop();
    return element_address(list, load(b_, low), sizeof(GridEntry));
  }

  Builder b_;
  const Frame& frame_;
  const GroupState& state_;
};

Def* lower_system_value(Builder& b, const nir::Instr& instr, const Frame& frame, const GroupState& state,
                        const nir::graph::Node& node) {
  const unsigned bits = instr.bit_size();
  switch (instr.op) {
    case Op::load_workgroup_id: return resized(load(b, frame.group_id), bits).def();
    case Op::load_num_workgroups: return resized(load(b, state.grid), bits).def();
    case Op::load_shader_index: return b.imm(bits, node.id.index);
    case Op::load_remaining_recursion_levels:
      return node.shares_input_with ? b.imm(bits, 0) : frame.argument(b, Argument::remaining_levels, bits).def();
    case Op::load_local_invocation_id:
    case Op::load_local_invocation_index: return frame.node().packing != 1 ? b.imm(instr.shape, 0) : nullptr;
    default: return nullptr;
  }
}

/// A grid past its limits is a fault, and counts as empty.
std::array<Var, 3> read_grid(Frame& frame, const Var& payload) {
  Builder& b = payload.builder();
  const nir::Shape shape = frame.node().grid_shape;
  std::array<Var, 3> grid;
  for (unsigned axis = 0; axis < 3; ++axis) {
    grid[axis] = number(b, 1);
    if (axis >= shape.components) continue;
    const Var size = resized(load_word(payload, frame.node().grid_offset + axis * shape.bits / 8, shape.bits), 32);
    const Var limit = number(b, frame.node().grid[axis]);
    const Var is_past = ult(limit, size);
    frame.fault_if(is_past, size, limit, [axis](uint32_t value, uint32_t most) {
      return concat("a payload asks for ", value, " workgroups along ", std::string(1, "xyz"[axis]),
                    ", and the node allows ", most);
    });
    grid[axis] = bcsel(is_past, 0, size);
  }
  return grid;
}

}  // namespace

GroupState lower_launch(nir::Shader& shader, Frame& frame, const nir::graph::Node& node) {
  const GroupState state{shader.add_variable(nir::Mode::shader_temp, nir::vector_type(BaseType::uint32, 3), "grid"),
                         shader.add_variable(nir::Mode::shader_temp, nir::scalar_type(BaseType::uint32), "num_inputs")};
  nir::rewrite(shader, [&](Builder& b, nir::Instr& instr) { return lower_system_value(b, instr, frame, state, node); });
  if (frame.node().packing != 1) set_workgroup_size(shader, frame.node().packing);
  Prologue(*shader.entry_point().function, frame, state).emit();
  return state;
}

// One atomic gives a payload both its place in the list and its first workgroup, so the two ascend together.
nir::ShaderPtr make_grid_lister(Program& program, uint32_t number_in_graph) {
  const uint32_t queue = program.nodes[number_in_graph].queue;
  nir::ShaderPtr shader = nir::Shader::create();
  nir::Function* function = shader->add_function("list_grids");
  shader->add_entry_point(function->name, nir::Stage::compute, function);
  set_workgroup_size(*shader, kListerSize);
  Frame frame(*shader, program, number_in_graph);
  Builder b(*function);
  const Var payload = Var(b, b.load_global_invocation_id())[0];
  return_if(uge(payload, frame.argument(b, Argument::num_payloads, 32)));
  store(frame.payload, payload);
  store(frame.group_id, triple(b, {0, 0, 0}));

  const Var address = element_address(frame.argument(b, Argument::payloads, 64), payload, program.queues[queue].stride);
  const auto [x, y, z] = read_grid(frame, address);
  const Var area = resized(imul(y, z), 64);
  const Var groups = imul(area, resized(x, 64));
  const Var zero = number(b, 0);
  frame.fault_if(ult(kMaxGridGroups, groups), zero, zero, [](uint32_t, uint32_t) {
    return concat("a payload asks for more workgroups than the limit of ", kMaxGridGroups);
  });

  Def* counter = word_at(frame.record(number(b, queue)), offsetof(QueueRecord, grids), 64);
  const Var ticket = add_for_subgroup(counter, nir::Scope::device, ishl(groups, kPayloadBits) | 1, UINT64_MAX);
  frame.fault_if(ult(kMaxWaitingGroups, iadd(ushr(ticket, kPayloadBits), groups)), zero, zero, [](uint32_t, uint32_t) {
    return concat("more workgroups wait for a node than the limit of ", kMaxWaitingGroups);
  });
  const Var place = ticket & kMaxQueueCapacity;
  const Var entry = element_address(frame.argument(b, Argument::grids, 64), place, sizeof(GridEntry));
  const auto put = [&](uint64_t offset, const Var& value) {
    Def* stored = value.def();
    b.store(word_at(entry, offset, value.bits()), stored);
  };
  put(offsetof(GridEntry, key), isub(ticket, place) | resized(payload, 64));
  put(offsetof(GridEntry, x), x);
  put(offsetof(GridEntry, y), y | ishl(z, kShortBits));
  b.jump_return();
  return shader;
}

}  // namespace spinir::pipe::graph
