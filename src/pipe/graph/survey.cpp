// What can be known of a node's code before it is lowered.
#include <algorithm>
#include <bit>

#include "nir/lower/derefs.h"
#include "nir/op_ranges.h"
#include "pipe/graph/lower.h"
#include "spinir/nir/lower_interface.h"
#include "spinir/nir/optimize.h"
#include "spinir/nir/specialize.h"

namespace spinir::pipe::graph {
namespace {

using nir::Instr;
using nir::Mode;
using nir::Op;

constexpr unsigned kDeepestCount = 4;
constexpr unsigned kWidestPhi = 4;

bool is_lowered_pointer(const Def* def) {
  constexpr nir::Modes kLowered = {Mode::node_payload, Mode::system, Mode::push_const};
  return def->shape.is_pointer() && kLowered.contains(def->mode());
}

bool hides_pointers(const nir::Shader& shader) {
  bool found = false;
  nir::for_each_instr(shader, [&](const Instr& instr) {
    if (instr.op == Op::call) found |= std::ranges::any_of(instr.srcs(), is_lowered_pointer);
    if (instr.op == Op::call || instr.op == Op::load_deref || instr.op == Op::phi) found |= is_lowered_pointer(&instr);
    if (instr.op == Op::store_deref) found |= is_lowered_pointer(instr.src(1));
  });
  return found;
}

const Def* root_of(const Def* pointer) {
  while (pointer->is_deref() && pointer->op != Op::deref_var) pointer = pointer->src(0);
  return pointer;
}

uint32_t possible_bits(const Def* def, unsigned depth) {
  if (const std::optional<uint64_t> known = def->as_constant()) return *known;
  if (depth == 0 || def->shape != nir::Shape(32)) return UINT32_MAX;
  const auto of = [&](unsigned src) { return possible_bits(def->src(src), depth - 1); };
  const auto up_to = [](uint64_t most) { return static_cast<uint32_t>(nir::bit_mask(std::bit_width(most))); };
  switch (def->op) {
    case Op::b2i: return 1;
    case Op::bcsel: return of(1) | of(2);
    case Op::iand: return of(0) & of(1);
    case Op::iadd: return up_to(uint64_t{of(0)} + of(1));
    case Op::umin: return up_to(std::min(of(0), of(1)));
    default: break;
  }
  if (def->op != Op::phi || def->num_srcs > kWidestPhi) return UINT32_MAX;
  uint32_t bits = 0;
  for (unsigned i = 0; i < def->num_srcs; ++i) bits |= of(i);
  return bits;
}

const nir::Block& block_of(const nir::graph::Output& output) {
  const nir::Block* block = output.function->first_block;
  const Instr* last = output.instr;
  while (last->next) last = last->next;
  while (block->last != last) block = block->next;
  return *block;
}

/// Whether every path from an allocation leads to its enqueueing. The blocks are numbered in order.
bool leads_to_enqueue(const nir::Block& home, const Instr& allocation) {
  for (const nir::Block* block = &home; block; block = block->next) {
    const bool is_on_every_path = block->parent == home.parent;
    for (const Instr* instr = block == &home ? &allocation : block->first; instr; instr = instr->next) {
      if (instr->op == Op::enqueue_node_payloads && root_of(instr->src(0)) == &allocation) return is_on_every_path;
    }
    const bool jumps = block->exit == nir::Exit::break_ || block->exit == nir::Exit::continue_;
    if (block->exit == nir::Exit::return_ || (jumps && block->target->head->index < home.index)) return false;
    if (is_on_every_path && block->exit != nir::Exit::enter) return false;
  }
  return false;
}

bool sees_its_group(const Instr& instr) {
  if (instr.op == Op::allocate_node_payloads || instr.op == Op::enqueue_node_payloads || instr.op == Op::call)
    return false;
  if (instr.is(nir::OpProperty::convergent) || nir::is_between(instr.op, Op::elect, Op::exclusive_scan)) return true;
  return nir::is_between(instr.op, Op::load_subgroup_size, Op::load_subgroup_local_invocation_id) ||
         nir::is_between(instr.op, Op::load_subgroup_eq_mask, Op::load_subgroup_lt_mask);
}

}  // namespace

void prepare_node(nir::Shader& shader) {
  using nir::Step;
  const nir::EntryPoint& entry = shader.entry_point();
  if (entry.stage != nir::Stage::compute)
    fail(ErrorCode::unsupported, "only compute nodes can run, and '", entry.name, "' is of the ", entry.stage,
         " stage");
  nir::specialize(shader, {.close_rest = true});
  nir::prune(shader, entry);
  require(entry.workgroup_size().has_value(), "the node '", entry.name, "' has no workgroup size");
  if (hides_pointers(shader))
    nir::optimize(shader, {.steps = Step::inline_calls | Step::variables | Step::dead_code | Step::dead_variables,
                           .inline_all = true});
  nir::lower_system_values(shader, {.global_invocation_id = true});
  for (nir::Function* function : shader.functions) function->renumber_blocks();
}

Site::Site(const nir::graph::Output& allocation)
    : output(&allocation), count_bits(possible_bits(allocation.instr->src(0), kDeepestCount)) {
  const nir::Block& home = block_of(allocation);
  may_repeat = home.loop() || allocation.function != allocation.function->shader.entry_point().function;
  is_always_enqueued = leads_to_enqueue(home, *allocation.instr);
  most = std::min(may_repeat ? UINT32_MAX : count_bits, allocation.payloads.max_count);
}

bool talks_through_payloads(const nir::Shader& shader) {
  bool talks = false;
  nir::for_each_instr(shader, [&](const Instr& instr) {
    if (instr.is_deref() || nir::is_between(instr.op, Op::enqueue_node_payloads, Op::node_payload_array_length)) return;
    for (unsigned i = 0; i < instr.num_srcs; ++i) {
      if (instr.src(i)->shape != nir::Shape::pointer(Mode::node_payload)) continue;
      const bool only_reads = instr.op == Op::load_deref || (instr.op == Op::copy_deref && i == 1);
      const bool only_writes = (instr.op == Op::store_deref || instr.op == Op::copy_deref) && i == 0;
      const Op root = root_of(instr.src(i))->op;
      talks |= !(only_reads && root == Op::deref_var) && !(only_writes && root == Op::allocate_node_payloads);
    }
  });
  return talks;
}

bool can_pack(const nir::Shader& shader) {
  const nir::EntryPoint& entry = shader.entry_point();
  bool is_alone = entry.workgroup_size() == Extent{1, 1, 1} && !entry.find(nir::ExecutionMode::subgroup_size) &&
                  std::ranges::count(shader.variables, Mode::shared, &nir::Variable::mode) == 0;
  nir::for_each_instr(shader, [&](const Instr& instr) { is_alone &= !sees_its_group(instr); });
  return is_alone;
}

}  // namespace spinir::pipe::graph
