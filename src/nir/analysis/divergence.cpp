// Every fact is a node of a graph whose edges say "if this diverges, so does that", and one search marks them all.

#include "spinir/nir/divergence.h"

#include <algorithm>

#include "nir/analysis/nesting.h"
#include "nir/lower/derefs.h"
#include "nir/lower/memory_access.h"
#include "nir/node_map.h"
#include "nir/op_ranges.h"
#include "spinir/nir/shader.h"

namespace spinir::nir {
namespace {

enum class Rule : uint8_t { uniform, like_sources, like_lane, divergent };

bool is_uniform(Builtin builtin) {
  using enum Builtin;
  constexpr std::array kUniform = {base_vertex,    base_instance,
                                   draw_index,     device_index,
                                   patch_vertices, work_dim,
                                   subgroup_size,  subgroup_max_size,
                                   num_subgroups,  num_enqueued_subgroups,
                                   subgroup_id,    num_workgroups,
                                   workgroup_size, enqueued_workgroup_size,
                                   workgroup_id,   global_size,
                                   global_offset,  launch_size,
                                   core_count,     core_max_id,
                                   warp_max_id,    warps_per_sm,
                                   sm_count,       shader_index};
  return std::ranges::find(kUniform, builtin) != kUniform.end();
}

Rule like_sources_if(bool condition) { return condition ? Rule::like_sources : Rule::divergent; }

// Where the invocations of a subgroup need not run in lockstep, another's write may come between their reads.
bool sees_others(Access access) { return has(access, Access::volatile_ | Access::coherent | Access::visible); }

Rule load_rule(const LoadDeref& load) {
  constexpr Modes kCommon = {Mode::uniform, Mode::ubo,      Mode::ssbo,         Mode::push_const,
                             Mode::shared,  Mode::constant, Mode::task_payload, Mode::global};
  if (load.deref()->mode() != Mode::system)
    return like_sources_if(kCommon.contains(load.deref()->mode()) && !sees_others(load.access()));
  const Def* root = load.deref()->op == Op::deref_array ? load.deref()->src(0) : load.deref();
  return like_sources_if(root->op == Op::deref_var && is_uniform(root->as<DerefVar>().variable()->decorations.builtin));
}

Rule group_rule(const Instr& instr) {
  switch (instr.op) {
    case Op::vote_any:
    case Op::vote_all:
    case Op::vote_ieq:
    case Op::vote_feq:
    case Op::ballot:
    case Op::read_first_invocation: return Rule::uniform;
    case Op::read_invocation:
    case Op::shuffle: return Rule::like_lane;
    case Op::reduce: return instr.as<Reduce>().cluster_size() == 0 ? Rule::uniform : Rule::divergent;
    case Op::ballot_bitfield_extract:
    case Op::ballot_bit_count_reduce:
    case Op::ballot_find_lsb:
    case Op::ballot_find_msb: return Rule::like_sources;
    default: return Rule::divergent;
  }
}

// A launch gives every invocation the same arguments, but another kernel's call need not.
bool has_uniform_params(const Function& function) {
  const Shader& shader = function.shader;
  if (function.params.empty() || std::ranges::count(shader.entry_points, &function, &EntryPoint::function) == 0)
    return false;
  bool is_called = false;
  for_each_instr(shader, [&](const Instr& instr) { is_called |= callee_of(instr) == &function; });
  return !is_called;
}

Rule rule_of(const Instr& instr, bool params_are_uniform) {
  const Op op = instr.op;
  if (instr.kind() == OpKind::tex) return like_sources_if(!instr.is(OpProperty::convergent));
  if (instr.kind() != OpKind::intrinsic) return like_sources_if(op != Op::call);
  if (instr.is(OpProperty::system_value)) return like_sources_if(is_uniform(system_value_of(op)));
  if (op == Op::load_param) return like_sources_if(params_are_uniform);
  if (op == Op::load_deref) return load_rule(instr.as<LoadDeref>());
  if (is_between(op, Op::elect, Op::exclusive_scan)) return group_rule(instr);
  if (const auto access = LoweredAccess::of(instr)) {
    const bool may_change = sees_others(static_cast<Access>(*instr.find(Index::access)));
    return like_sources_if(access->kind == AccessKind::load && access->space != Space::scratch && !may_change);
  }
  return like_sources_if(op == Op::load_spec_constant || op == Op::cmat_length ||
                         is_between(op, Op::deref_buffer_array_length, Op::buffer_pointer) ||
                         is_between(op, Op::image_deref_size, Op::is_sparse_texels_resident) ||
                         is_between(op, Op::image_size, Op::image_order) ||
                         is_between(op, Op::vulkan_resource_index, Op::load_variable_address));
}

}  // namespace

class Divergence::Solver {
 public:
  Solver(Function& function, Arena& scratch)
      : function_(function),
        scratch_(scratch),
        marked_(scratch.array<bool>(function.num_instrs + size_t{kNumFacts} * function.num_blocks)),
        edges_(scratch.array<const Edge*>(marked_.size())),
        homes_(scratch.array<const Block*>(function.num_instrs)),
        reaches_(scratch.array<uint32_t>(function.num_blocks)),
        loops_(scratch),
        has_uniform_params_(has_uniform_params(function)) {
    std::ranges::fill(reaches_, UINT32_MAX);
  }

  void solve(Divergence& result) {
    for (const Block& block : function_.blocks()) visit(block);
    while (!waiting_.empty()) {
      const Edge* edge = edges_[waiting_.back()];
      waiting_.pop_back();
      for (; edge; edge = edge->next) mark(edge->to);
    }
    result.defs_ = marked_.first(function_.num_instrs);
    result.constructs_ = marked_.subspan(function_.num_instrs, function_.num_blocks);
  }

 private:
  /// What can be said of a construct.
  enum Fact : uint8_t {
    splits,       // Its own condition diverges, or for a loop, its exit.
    is_split,     // Invocations that entered it together are apart at some place directly inside.
    holds_split,  // It is, or it holds, a loop that splits.
    kNumFacts,
  };

  struct Edge {
    uint32_t to;
    const Edge* next;
  };

  uint32_t node(Fact fact, const Construct& construct) const {
    return function_.num_instrs + fact * function_.num_blocks + construct.merge->index;
  }
  void link(uint32_t from, uint32_t to) { edges_[from] = scratch_.make<Edge>(Edge{to, edges_[from]}); }
  void mark(uint32_t at) {
    if (!std::exchange(marked_[at], true)) waiting_.push_back(at);
  }

  void link_use(const Def& def, uint32_t user) {
    link(def.index, user);
    if (def.op == Op::load_const || def.op == Op::undefined) return;
    if (const Construct* left = loops_.around(*homes_[def.index])) link(node(holds_split, *left), user);
  }

  void visit(const Block& block) {
    if (Construct* construct = construct_before(block)) close(*construct);
    for (const Instr& instr : block.instrs()) {
      homes_[instr.index] = &block;
      if (instr.op == Op::phi) {
        link_phi(instr, block);
      } else if (!instr.shape.empty()) {
        link_result(instr);
      }
    }
    if (block.exit == Exit::enter && block.operand) link_use(*block.operand, node(splits, *block.target));
    if (const Block* successor = block.successor()) link_edge(*successor, block.slot);
    if (block.exit == Exit::enter) {
      const Construct& entered = *block.target;
      for (const Block* arm : entered.is(ConstructKind::loop) ? entered.arms.first(1) : entered.arms)
        link_edge(*arm, 0);
    }
    // Invocations that return never meet the others again, so nothing that follows can tell.
    if (block.exit == Exit::break_ || block.exit == Exit::continue_) {
      uint32_t& reach = reaches_[block.parent->merge->index];
      reach = std::min(reach, block.target->head->index);
      if (block.exit == Exit::break_ && block.target->is(ConstructKind::loop))
        link(node(is_split, *block.target), node(splits, *block.target));
    }
  }

  void link_edge(const Block& to, uint32_t slot) {
    for (const Instr* phi = to.first; phi && phi->op == Op::phi; phi = phi->next) link_use(*phi->src(slot), phi->index);
  }

  void link_result(const Instr& instr) {
    const Rule rule = rule_of(instr, has_uniform_params_);
    if (rule == Rule::divergent) mark(instr.index);
    if (rule == Rule::like_lane) link_use(*instr.src(1), instr.index);
    if (rule != Rule::like_sources) return;
    for (const Def* src : instr.srcs()) link_use(*src, instr.index);
  }

  void link_phi(const Instr& phi, const Block& block) {
    if (block.is_loop_header()) return;
    const Construct* closed = construct_before(block);
    if (!closed) return link(node(is_split, *block.parent), phi.index);
    link(node(splits, *closed), phi.index);
    if (has_breaks_) link(node(is_split, *closed), phi.index);
  }

  void close(Construct& construct) {
    const uint32_t reach = reaches_[construct.merge->index];
    const bool is_loop = construct.is(ConstructKind::loop);
    has_breaks_ = std::ranges::count(construct.merge->preds(), Exit::break_, &Block::exit) != 0;
    link(node(splits, construct), node(is_split, construct));
    if (is_loop) {
      loops_.add(construct);
      link(node(splits, construct), node(holds_split, construct));
    }
    const Construct* parent = construct.parent();
    if (!parent) return;
    link(node(holds_split, construct), node(holds_split, *parent));
    if (reach >= construct.head->index) return;
    // A jump leaves it, so some invocations may miss its merge.
    link(node(is_split, construct), node(is_split, *parent));
    if (is_loop) link(node(is_split, construct), node(splits, construct));
    reaches_[parent->merge->index] = std::min(reaches_[parent->merge->index], reach);
  }

  Function& function_;
  Arena& scratch_;
  std::span<bool> marked_;
  std::span<const Edge*> edges_;
  std::span<const Block*> homes_;
  std::span<uint32_t> reaches_;  // By merge: the index of the head of the outermost target of the jumps inside.
  Outermost loops_;
  Vector<uint32_t> waiting_{&scratch_};
  bool has_uniform_params_;
  bool has_breaks_ = false;  // Of the construct that was closed last.
};

Divergence::Divergence(Function& function, Arena& scratch) {
  function.renumber_blocks();
  Solver(function, scratch).solve(*this);
}

}  // namespace spinir::nir
