// Payloads become device memory: an allocation takes room in its target's queue, and is written in place.
#include "pipe/graph/lower.h"

#include <algorithm>
#include <map>

#include "nir/lower/derefs.h"
#include "pipe/graph/reserve.h"
#include "spinir/nir/rewrite.h"

namespace spinir::pipe::graph {
namespace {

using nir::Instr;
using nir::Mode;
using nir::Op;
using nir::graph::NodeRange;
using nir::graph::Output;

/// The workgroup size that nodes of a single invocation are packed into.
constexpr uint32_t kPacking = 128;

/// Where an output leads with some node index.
struct Target {
  Var queue;
  Var exists;
  Var is_too_deep;
};

/// A payload array, once it is a deref of device memory.
struct PayloadArray {
  Var address;
  Var length;
  uint32_t stride;
  std::optional<Request> when_enqueued{};  ///< Set if the payloads are not in their queue yet.
};

/// Takes the decorations of work graphs off structs, since a plain shader may not have them.
class PlainStructs final : public nir::Retyper {
 public:
  using Retyper::Retyper;

 private:
  const nir::Type* convert(const nir::Type* type) override {
    if (!type->is(nir::TypeKind::struct_)) return with_mapped_children(type);
    nir::Type plain = *with_mapped_children(type);
    std::vector<nir::Member> members(plain.members.begin(), plain.members.end());
    for (nir::Member& member : members) {
      auto* decorations = scratch_.make<nir::Decorations>(*member.decorations);
      decorations->qualifiers &= ~nir::Qualifier::payload_dispatch_indirect;
      member.decorations = decorations;
    }
    plain.members = members;
    plain.flags &= ~nir::TypeFlags::track_finish_writing;
    return shader_.types.intern(plain);
  }
};

uint32_t widest_output(const nir::graph::Graph& graph, const nir::graph::Node& node) {
  uint32_t widest = 1;
  for (const Output& output : node.outputs) widest = std::max(widest, graph.targets(output).size());
  return widest;
}

/// The builder of an instruction does not outlive the next block.
Var with(Builder& b, const Var& value) { return {b, value.src()}; }

class NodeLowering {
 public:
  NodeLowering(nir::Shader& shader, const nir::graph::Graph& graph, uint32_t number, Program& program)
      : shader_(shader),
        graph_(graph),
        node_(graph.nodes[number]),
        invocations_(volume(program.nodes[number].local)),
        talks_(talks_through_payloads(shader)),
        frame_(shader, program, number),
        team_(frame_, invocations_, widest_output(graph, node_)) {}

  void run() {
    CompiledNode& compiled = frame_.node();
    compiled.arguments_offset = frame_.arguments_offset;
    if (can_pack(shader_)) compiled.local[0] = compiled.packing = kPacking;
    for (const Output& output : node_.outputs) {
      outputs_.emplace(output.instr, &output);
      if (output.allocates()) sites_.emplace(output.instr, Site(output));
    }
    state_ = lower_launch(shader_, frame_, node_);
    nir::rewrite(shader_, [&](Builder& b, Instr& instr) { return lower(b, instr); });
    nir::remove_dead_derefs(shader_);
    remove_declarations();
    for (const auto& [queue, per_group] : flows_) {
      if (per_group != 0) compiled.flows.push_back({queue, per_group});
    }
  }

 private:
  bool checks() const { return frame_.program.checks; }

  Def* lower(Builder& b, Instr& instr) {
    switch (instr.op) {
      case Op::allocate_node_payloads: return allocate(b, instr.as<nir::AllocateNodePayloads>());
      case Op::enqueue_node_payloads: return enqueue(b, array_of(instr.src(0)));
      case Op::node_payload_array_length: return with(b, array_of(instr.src(0)).length).def();
      case Op::is_node_payload_valid: return is_valid(*outputs_.at(&instr), {b, instr.src(0)}).def();
      case Op::finish_writing_node_payload: return finish_writing(b);
      case Op::barrier: return order_payloads(instr);
      case Op::load_deref:
      case Op::store_deref: return lower_access(instr);
      default: return instr.shape == nir::Shape::pointer(Mode::node_payload) ? lower_pointer(b, instr) : nullptr;
    }
  }

  [[noreturn]] void refuse_pointer() const {
    fail(ErrorCode::unsupported, "the node ", node_.id,
         " chooses between payload arrays as it runs, or keeps a pointer to a payload in memory");
  }

  const PayloadArray& array_of(const Def* deref) const {
    const auto found = arrays_.find(deref);
    if (found == arrays_.end()) refuse_pointer();
    return found->second;
  }

  Def* define(const PayloadArray& array, const nir::Type* type) {
    const nir::Type* list = shader_.types.array(type->element, {}, {array.stride});
    Def* deref = memory_at(array.address, list, nir::align_after(kScratchAlignment, array.stride));
    arrays_.emplace(deref, array);
    return deref;
  }

  Def* lower_pointer(Builder& b, Instr& instr) {
    if (instr.op == Op::deref_var) {
      if (!instr.type()->is(nir::TypeKind::payload_array)) refuse_pointer();
      const Var batch = frame_.argument(b, Argument::payloads, 64);
      const uint32_t stride = payload_stride(node_.input.size);
      const Var address = element_address(batch, load(b, frame_.payload), stride);
      return define({address, load(b, state_.num_inputs), stride}, instr.type());
    }
    if (instr.is_deref() && instr.type()->is(nir::TypeKind::payload_array)) {
      if (instr.op != Op::deref_cast || !arrays_.contains(instr.src(0))) refuse_pointer();
      return instr.src(0);
    }
    if (instr.op == Op::load_param || instr.op == Op::call) refuse_pointer();
    if (instr.op == Op::deref_array && checks() && arrays_.contains(instr.src(0))) check_index(b, instr);
    instr.shape = nir::Shape::pointer(Mode::global);
    return &instr;
  }

  // To the device, all the queues are one buffer.
  void check_index(Builder& b, Instr& element) {
    const Var index(b, element.src(1));
    const Var length = with(b, array_of(element.src(0)).length);
    const Var wide = resized(index, 64);
    const Var is_outside = uge(wide, resized(length, 64));
    frame_.fault_if(is_outside, resized(index, 32), length, [](uint32_t value, uint32_t count) {
      return concat("out-of-bounds index ", value, " into an array of ", count, count == 1 ? " payload" : " payloads");
    });
    element.srcs()[1] = Var(bcsel(is_outside, 0, index)).def();
  }

  // No bit of a barrier's semantics names payloads, so any barrier must order them.
  Def* order_payloads(Instr& barrier) const {
    uint32_t& semantics = *barrier.find(nir::Index::semantics);
    if (!talks_ || semantics == 0) return nullptr;
    semantics |= static_cast<uint32_t>(nir::Semantics::buffer);
    return &barrier;
  }

  Def* lower_access(Instr& access) const {
    const Def* value = access.op == Op::load_deref ? &access : access.src(1);
    if (value->shape == nir::Shape::pointer(Mode::node_payload)) refuse_pointer();
    // Under the Vulkan memory model, barriers order only the accesses that are not private.
    if (!talks_ || !shader_.vulkan_memory_model || access.src(0)->mode() != Mode::global) return nullptr;
    *access.find(nir::Index::access) |= static_cast<uint32_t>(nir::Access::non_private);
    return &access;
  }

  // The indices of a sparse array come in runs, and the queues of one name have no gaps.
  Target find_target(const Output& output, const Var& index) const {
    Builder& b = index.builder();
    const NodeRange range = graph_.targets(output);
    const Var no(b, b.imm_bool(false));
    Target target{number(b, range.first), no, no};
    if (output.index) target.exists = {b, b.imm_bool(range.size() != 0)};
    for (uint32_t first = range.first, end = first; first < range.end && !output.index; first = end) {
      const uint32_t start = graph_.nodes[first].id.index;
      while (end < range.end && graph_.nodes[end].id.index - start == end - first) ++end;
      const Var place = isub(index, start - output.payloads.base.index);
      const Var is_in_run = ult(place, end - first);
      target.queue = bcsel(is_in_run, iadd(place, first), target.queue);
      target.exists = target.exists | is_in_run;
    }
    if (range.contains(frame_.node_number)) {
      const Var remaining = frame_.argument(b, Argument::remaining_levels, 32);
      target.is_too_deep = target.exists & ieq(target.queue, frame_.node_number) & ieq(remaining, 0);
    }
    return target;
  }

  Var is_valid(const Output& output, const Var& index) const {
    const Target target = find_target(output, index);
    return target.exists & ~target.is_too_deep;
  }

  /// Returns whether the payloads can be had. Asking for none is never a fault.
  Var check_request(const Site& site, const Target& target, const Var& index, const Var& count) {
    Builder& b = count.builder();
    const nir::graph::Payloads& payloads = site.output->payloads;
    const NodeRange range = graph_.targets(*site.output);
    const Var asks = ine(count, 0);
    Var is_refused(b, b.imm_bool(false));
    const auto refuse_if = [&](const Var& condition, const Var& value, uint32_t limit, Fault::Describe describe) {
      frame_.fault_if(condition, value, number(b, limit), std::move(describe));
      is_refused = is_refused | condition;
    };
    if (site.count_bits > payloads.max_count) {
      refuse_if(ult(payloads.max_count, count), count, payloads.max_count, [](uint32_t value, uint32_t most) {
        return concat("an allocation of ", value, " payloads is past its NodeMaxPayloadsAMDX of ", most);
      });
    }
    if (!site.output->index || range.size() == 0) {
      refuse_if(asks & ~target.exists, index, payloads.base.index,
                [name = std::string(payloads.base.name)](uint32_t value, uint32_t base) {
                  return concat("payloads are allocated for '", name, "'[", uint64_t{base} + value,
                                "], which is no node of their output");
                });
    }
    if (range.contains(frame_.node_number)) {
      refuse_if(asks & target.is_too_deep, count, node_.max_recursion, [](uint32_t, uint32_t most) {
        return concat("the node recurses past its MaxNodeRecursionAMDX of ", most);
      });
    }
    return ~is_refused;
  }

  /// A barrier in a function of its own, whose name is then in the device's message.
  void check_control_flow(Builder& b) {
    if (!checks() || invocations_ == 1) return;
    if (!uniformity_check_) {
      uniformity_check_ = shader_.add_function("allocating or enqueuing payloads, which needs uniform control flow");
      Builder body(*uniformity_check_);
      body.barrier({nir::Scope::workgroup, nir::Scope::none, nir::Semantics::none});
      body.jump_return();
    }
    b.call(uniformity_check_, {});
  }

  void check_uniform(const Var& value, const char* role) {
    const Var first = team_.broadcast(value);
    frame_.fault_if(ine(value, first), value, first, [role](uint32_t own, uint32_t other) {
      return concat("the ", role, " of payloads with workgroup visibility is not uniform: it is ", own, " here, and ",
                    other, " in invocation 0");
    });
  }

  /// The address of the room for a request. After a fault it is that of the spill area.
  Var take_room(const Request& request, uint32_t stride, const Var& is_granted) {
    Builder& b = request.count.builder();
    Var spill = frame_.argument(b, Argument::spill, 64);
    if (request.queues.size() == 0) return spill;
    const Var record = frame_.record(request.queue);
    Def* unchanging = word_at(record, offsetof(QueueRecord, address), 64);
    const Var start(b, b.load(unchanging, {.access = nir::Access::can_reorder}));
    const Var place = team_.reserve(request);
    const Var address = element_address(start, place, stride);
    const auto queues = std::span(frame_.program.queues).subspan(request.queues.first, request.queues.size());
    if (std::ranges::all_of(queues, &PayloadQueue::is_bounded)) return bcsel(is_granted, address, spill);
    const Var capacity = load_word(record, offsetof(QueueRecord, capacity));
    const Var overflows = ult(isub(capacity, request.count), place);
    frame_.fault_if(overflows, place, capacity, [](uint32_t, uint32_t most) {
      return concat("a queue of ", most, " payloads overflows: a workgroup sent more than NodeMaxPayloadsAMDX allows");
    });
    return bcsel(is_granted & ~overflows, address, spill);
  }

  void add_flows(NodeRange queues, uint64_t per_group) {
    for (uint32_t queue = queues.first; queue < queues.end; ++queue) flows_[queue] += per_group;
  }

  Def* allocate(Builder& b, const nir::AllocateNodePayloads& op) {
    const Site& site = sites_.at(&op);
    const Var count(b, op.count());
    const Var index(b, op.node());
    const bool is_for_workgroup = op.execution_scope() == nir::Scope::workgroup && invocations_ != 1;
    check_control_flow(b);
    if (checks() && is_for_workgroup) {
      check_uniform(count, "count");
      check_uniform(index, "node index");
    }
    const Target target = find_target(*site.output, index);
    const Var is_granted = check_request(site, target, index, count);
    const Request request{graph_.targets(*site.output), target.queue, bcsel(is_granted, count, 0), site.count_bits,
                          is_for_workgroup};

    Program& program = frame_.program;
    const uint32_t stride = payload_stride(site.output->payloads.size);
    const uint64_t per_group = uint64_t{site.most} * (is_for_workgroup ? 1 : invocations_);
    program.spill_size = std::max(program.spill_size, uint64_t{site.output->payloads.max_count} * stride);
    add_flows(request.queues, per_group);
    if (site.is_always_enqueued) return define({take_room(request, stride, is_granted), count, stride}, op.type());

    // Payloads that may never be enqueued must not be in their node's queue.
    const auto own_queue = static_cast<uint32_t>(program.queues.size());
    program.queues.push_back({.stride = stride, .is_bounded = !site.may_repeat});
    Request staging = request;
    staging.queues = {own_queue, own_queue + 1};
    staging.queue = number(b, own_queue);
    add_flows(staging.queues, per_group);
    return define({take_room(staging, stride, is_granted), count, stride, request}, op.type());
  }

  Def* enqueue(Builder& b, const PayloadArray& array) {
    check_control_flow(b);
    if (!array.when_enqueued) return nir::removed(b);
    Request request = *array.when_enqueued;
    request.queue = with(b, request.queue);
    request.count = with(b, request.count);
    const Var source = with(b, array.address);
    const Var dest = take_room(request, array.stride, {b, b.imm_bool(true)});
    const auto copy_word = [&](const Var& i) {
      Def* word = load_word(element_address(source, i, sizeof(uint32_t)), 0).def();
      b.store(word_at(element_address(dest, i, sizeof(uint32_t)), 0), word);
    };
    const Var words = imul(request.count, array.stride / sizeof(uint32_t));
    if (request.is_for_workgroup) {
      team_.share_payloads(b, nir::Scope::workgroup);
      team_.for_each(words, copy_word);
    } else {
      b.for_range(words.def(), [&](Def* i) { copy_word({b, i}); });
    }
    return nir::removed(b);
  }

  // The nodes that share a payload run one after another, so only a workgroup of the last of them can be the last.
  Def* finish_writing(Builder& b) {
    using nir::Semantics;
    if (!frame_.node().finishes_writing) return b.imm_bool(false);
    team_.share_payloads(b, nir::Scope::device);
    const Var earlier = team_.from_leader(b, [&]() -> Var {
      const Var counts = frame_.argument(b, Argument::finish_counts, 64);
      Def* counter = word_at(element_address(counts, load(b, frame_.payload), sizeof(uint32_t)), 0);
      return {b, b.deref_atomic(counter, b.imm32(1),
                                {.atomic_op = nir::AtomicOp::iadd,
                                 .memory_scope = nir::Scope::device,
                                 .semantics = Semantics::acquire | Semantics::release | Semantics::buffer})};
    });
    team_.share_payloads(b, nir::Scope::device);
    const Var grid = load(b, state_.grid);
    return Var(ieq(iadd(earlier, 1), imul(imul(grid[0], grid[1]), grid[2]))).def();
  }

  void remove_declarations() {
    shader_.remove_variables([](const nir::Variable* variable) {
      const nir::Builtin builtin = variable->decorations.builtin;
      return variable->mode == Mode::node_payload || builtin == nir::Builtin::remaining_recursion_levels ||
             builtin == nir::Builtin::shader_index;
    });
    Arena scratch(shader_.memory());
    PlainStructs(shader_, scratch).retype(nir::Modes::all());
    std::erase_if(shader_.entry_point().modes,
                  [](const nir::ModeSetting& setting) { return nir::graph::is_node_mode(setting.mode); });
  }

  nir::Shader& shader_;
  const nir::graph::Graph& graph_;
  const nir::graph::Node& node_;
  uint32_t invocations_;  ///< Of the node's own workgroup.
  bool talks_;
  Frame frame_;
  Teamwork team_;
  GroupState state_{};
  std::map<const Instr*, const Output*> outputs_;
  std::map<const Instr*, Site> sites_;
  std::map<const Def*, PayloadArray> arrays_;
  std::map<uint32_t, uint64_t> flows_;
  nir::Function* uniformity_check_ = nullptr;
};

}  // namespace

void lower_node(nir::Shader& shader, const nir::graph::Graph& graph, uint32_t number, Program& program) {
  NodeLowering(shader, graph, number, program).run();
}

}  // namespace spinir::pipe::graph
