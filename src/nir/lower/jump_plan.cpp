#include "nir/lower/jump_plan.h"

#include <algorithm>

namespace spinir::nir {
namespace {

// Each break that becomes an else nests the rest one level deeper, so a target of more than these is wrapped.
constexpr uint32_t kMaxSunkBreaks = 32;

bool has_phis(const Block& block) { return block.first && block.first->op == Op::phi; }

bool does_nothing(const Block& block) {
  for (const Instr& instr : block.instrs()) {
    if (instr.op != Op::phi && instr.op != Op::load_const && instr.op != Op::undefined) return false;
  }
  return true;
}

}  // namespace

JumpPlan::JumpPlan(Function& function, bool keep_switches, Arena& scratch)
    : function_(function),
      keep_switches_(keep_switches),
      scratch_(scratch),
      loops_(scratch),
      breakables_(scratch),
      followed_(scratch) {
  function.renumber_blocks();
  edges_ = scratch.array<Edge>(function.num_blocks);
  regions_ = scratch.array<Region>(function.num_blocks);
  first_edge_ = scratch.array<Block*>(function.num_blocks);
  escaped_to_ = scratch.array<bool>(function.num_blocks);
  phi_homes_ = scratch.array<Block*>(function.num_instrs);

  count_crossings();
  find_destinations();
  for (Block& block : function.blocks()) {
    if (Construct* construct = construct_before(block)) {
      decide(*construct);
    } else if (block.parent && block.parent->is(ConstructKind::loop) && block.arm == 1) {
      route_edges(block, true);
    }
  }
}

// Each break adds one to the constructs from where it could start to fall up to its target. The two ends are marked,
// and sums over subtrees do the rest.
void JumpPlan::count_crossings() {
  Vector<Construct*> breakables(&scratch_);
  const std::span<uint32_t> levels = scratch_.array<uint32_t>(function_.num_blocks);
  for (Block& block : function_.blocks()) {
    if (!breakables.empty() && breakables.back()->merge == &block) breakables.pop_back();
    Construct* target = block.target;
    if (block.exit == Exit::enter && takes_breaks(*target, keep_switches_)) {
      breakables.push_back(target);
    } else if (block.exit == Exit::enter) {
      levels[target->merge->index] = breakables.size();
      const auto breaks = std::ranges::count(target->merge->preds(), Exit::break_, &Block::exit);
      region_of(*target).wrapped = breaks > kMaxSunkBreaks && breaks > std::ssize(target->arms);
    } else if (block.exit == Exit::break_ && !takes_breaks(*target, keep_switches_) && !region(*target).wrapped) {
      const uint32_t level = levels[target->merge->index];
      ++region_of(level < breakables.size() ? *breakables[level] : *block.parent).crossings;
      --region_of(*target).crossings;
    }
  }
  for (Block& block : function_.blocks()) {
    if (block.parent && construct_before(block)) region_of(*block.parent).crossings += regions_[block.index].crossings;
  }
}

void JumpPlan::find_destinations() {
  for (Block& block : function_.blocks_reversed()) {
    if (!block.successor() && block.exit != Exit::enter) continue;
    follow_edge(block);
    if (block.exit == Exit::enter) continue;
    const Construct* construct = construct_before(block);
    if (construct && !takes_breaks(*construct, keep_switches_)) try_bypass(block, regions_[block.index]);
    Edge& edge = edges_[block.index];
    if (!regions_[block.index].bypassed) edge.next = std::exchange(first_edge_[edge.route.dest->index], &block);
  }
}

void JumpPlan::follow_edge(Block& block) {
  Edge& edge = edges_[block.index];
  const bool enters = block.exit == Exit::enter;
  Block& successor = enters ? *block.target->arms[0] : *block.successor();
  if (regions_[successor.index].bypassed) {
    const Edge& onward = edges_[successor.index];
    edge.route.dest = onward.route.dest;
    edge.values = scratch_.copy(onward.values);
    for (Def*& value : edge.values) {
      if (phi_homes_[value->index] == &successor) value = value->src(block.slot);
    }
    return;
  }
  size_t count = 0;
  for (const Instr* phi = successor.first; phi && phi->op == Op::phi; phi = phi->next) ++count;
  edge.route = {&successor, successor.is_loop_header()};
  edge.values = scratch_.array<Def*>(count);
  const Instr* phi = successor.first;
  for (Def*& value : edge.values) value = std::exchange(phi, phi->next)->src(enters ? 0 : block.slot);
}

void JumpPlan::try_bypass(Block& merge, Region& region) {
  const Block& dest = *edges_[merge.index].route.dest;
  if (region.crossings == 0 || region.wrapped || dest.is_loop_header() || !does_nothing(merge)) return;
  // A merge that dominates its destination may have phis that are used there.
  if (has_phis(merge) && dest.num_preds == 1) return;
  region.bypassed = true;
  for (Instr& instr : merge.instrs()) {
    if (instr.op == Op::phi) {
      phi_homes_[instr.index] = &merge;
    } else {
      merge.remove(&instr);
      function_.first_block->insert(&instr, function_.first_block->first);
    }
  }
}

JumpPlan::Arrivals JumpPlan::route_edges(Block& dest, bool belongs_to_loop) {
  Arrivals arrivals;
  for (Block* source = first_edge_[dest.index]; source; source = edges_[source->index].next) {
    Edge& edge = edges_[source->index];
    Construct* breakable = breakables_.around(*source);
    // A loop's own jumps may pass through switches.
    edge.via = belongs_to_loop ? loops_.around(*source) : breakable;
    const Construct* in_the_way = followed_.around(*source);
    if (in_the_way && edge.via && in_the_way->head->index > edge.via->head->index) in_the_way = nullptr;
    edge.route.falls = !in_the_way && breakable == edge.via;
    arrivals.all_fall &= edge.route.falls;
    if (edge.via) {
      const Escape*& escapes = region_of(*edge.via).escapes;
      if (escapes && escapes->route.dest == &dest) continue;
      escapes = scratch_.make<Escape>(Escape{edge.route, escapes});
      escaped_to_[dest.index] = has_escapes_ = true;
    }
    ++arrivals.count;
  }
  return arrivals;
}

void JumpPlan::decide(Construct& construct) {
  Region& region = region_of(construct);
  const bool is_loop = construct.is(ConstructKind::loop);
  const Arrivals arrivals = route_edges(*construct.merge, is_loop);
  const bool is_native = takes_breaks(construct, keep_switches_);
  region.wrapped = !is_native && !arrivals.all_fall;
  region.entered = arrivals.count != 0;
  const bool is_breakable = is_native || region.wrapped;
  region.sunk = region.entered && region.crossings != 0 && (is_breakable || arrivals.count == 1);

  if (is_loop || (region.wrapped && !keep_switches_)) loops_.add(construct);
  if (is_breakable) breakables_.add(construct);
  if (region.merge_follows()) followed_.add(construct);
}

}  // namespace spinir::nir
