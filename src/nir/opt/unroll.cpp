#include <algorithm>
#include <optional>

#include "nir/opt/edit_flow.h"
#include "nir/opt/passes.h"
#include "nir/opt/trip_count.h"
#include "nir/opt/turn_copier.h"

namespace spinir::nir::opt {
namespace {

// Factors on the limits: for a loop that asks to be unrolled, and for one that keeps an array out of registers.
constexpr uint64_t kLeewayOfHint = 8;
constexpr uint64_t kLeewayOfArray = 4;

bool indexes_local(const Instr& instr) {
  return instr.op == Op::deref_array && instr.mode() == Mode::function_temp && instr.src(1)->op != Op::load_const;
}

struct Candidate {
  Construct* loop;
  uint32_t copies;  ///< Of the body. The last one only runs as far as the exit.
  bool is_refused = false;
};

/// Lays copies of the body end to end in a scope, which their breaks leave.
class Unroller {
 public:
  Unroller(Optimizer& optimizer, Function& function)
      : options_(optimizer.options),
        function_(function),
        scratch_(optimizer.fresh_scratch()),
        candidates_(&scratch_),
        exits_(&scratch_),
        turns_(&scratch_) {}

  bool run() {
    function_.renumber_blocks();
    for (Block& block : function_.blocks()) {
      if (block.exit == Exit::enter && block.target->is(ConstructKind::loop)) consider(*block.target);
    }
    if (candidates_.empty()) return false;
    close_values();
    std::erase_if(candidates_, [](const Candidate& candidate) { return candidate.is_refused; });
    TurnCopier copier(function_, scratch_);
    // The later ones first, so that no loop uses a def that the copier has mapped for another.
    for (auto it = candidates_.rbegin(); it != candidates_.rend(); ++it) unroll(copier, *it->loop, it->copies);
    function_.resolve_aliases();
    return !candidates_.empty();
  }

 private:
  void consider(Construct& loop) {
    if (has(loop.control, Control::dont_unroll) || loop.arms[0]->num_preds != 2) return;
    const bool is_hinted = has(loop.control, Control::unroll);
    uint64_t leeway = is_hinted ? kLeewayOfHint : 1;
    uint64_t size = 0;
    for (const Block* block = loop.arms[0]; block != loop.merge; block = block->next) {
      const Block* to = block->successor();
      if (block->loop() != &loop || (to && to->index > loop.merge->index)) return;
      for (const Instr* instr = block->first; instr; instr = instr->next) {
        size += instr->num_components() / 8 + 1;
        if (indexes_local(*instr)) leeway = std::max(leeway, kLeewayOfArray);
      }
      ++size;
    }
    const uint64_t most = std::min({(is_hinted ? kLeewayOfHint : 1) * options_.max_unroll_iterations,
                                    leeway * options_.max_unroll_size / size, uint64_t{UINT32_MAX}});
    const std::optional<uint32_t> turns = trip_count(loop, most);
    if (!turns || (growth_ += size * *turns) > kMaxInlineGrowth) return;
    candidates_.push_back({&loop, *turns + 1});
  }

  // Makes what follows a loop use its values through phis in the merge, where each copy can add its own.
  void close_values() {
    const std::span<Candidate*> owners = scratch_.array<Candidate*>(function_.num_instrs);
    const std::span<Def*> closed = scratch_.array<Def*>(function_.num_instrs);
    for (Candidate& candidate : candidates_) {
      for (Block* block = candidate.loop->arms[0]; block != candidate.loop->merge; block = block->next) {
        for (const Instr& instr : block->instrs()) owners[instr.index] = &candidate;
      }
    }
    const auto close = [&](Def*& use, const Block& where) {
      Candidate* owner = use->index < owners.size() ? owners[use->index] : nullptr;
      if (!owner || where.loop() == owner->loop) return;
      // A logical pointer may not go through a phi.
      owner->is_refused |= use->shape.is_pointer();
      if (owner->is_refused) return;
      Def*& phi = closed[use->index];
      if (!phi) {
        Block& merge = *owner->loop->merge;
        phi = function_.add_phi(merge, use->shape, merge.num_preds);
        std::ranges::fill(phi->srcs(), use);
      }
      use = phi;
    };
    for (Block& block : function_.blocks()) {
      for (Instr& instr : block.instrs()) {
        for (uint32_t i = 0; i < instr.num_srcs; ++i)
          close(instr.srcs()[i], instr.op == Op::phi ? *block.preds()[i] : block);
      }
      if (block.operand) close(block.operand, block);
    }
  }

  void unroll(TurnCopier& copier, Construct& loop, uint32_t copies) {
    Block& header = *loop.arms[0];
    Builder b(function_, Cursor::end_of(*loop.head));
    Construct* whole = b.push_scope();
    exits_.clear();
    const auto leave = [&](const Block& block) {
      if (block.exit == Exit::return_) return b.jump_return(block.operand ? copier.mapped(block.operand) : nullptr);
      if (block.exit == Exit::unreachable) return b.jump_unreachable();
      copier.note_arrival(block, exits_);
      b.jump_break(whole);
    };

    turns_.clear();
    for (const Instr* phi = header.first; phi && phi->op == Op::phi; phi = phi->next) turns_.push_back(phi->src(0));
    for (uint32_t i = 0; i < copies; ++i) copier.copy_turn(b, loop, turns_, leave);
    b.jump_unreachable();
    b.pop();

    copier.map_phis(b, *loop.merge, exits_, whole->merge->num_preds);
    while (has_phis(*loop.merge)) replace(*loop.merge, *loop.merge->first, copier.mapped(loop.merge->first));
    remove_construct(function_, loop);
  }

  const OptimizeOptions& options_;
  Function& function_;
  Arena& scratch_;
  Vector<Candidate> candidates_;
  Vector<Def*> exits_;  // For each jump that has been emitted, a value for each phi of the block that it led to.
  Vector<Def*> turns_;
  uint64_t growth_ = 0;
};

}  // namespace

bool unroll_loops(Optimizer& optimizer, Function& function) {
  const bool progress = Unroller(optimizer, function).run();
  optimizer.changed |= progress;
  return progress;
}

}  // namespace spinir::nir::opt
