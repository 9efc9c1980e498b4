#include <algorithm>
#include <optional>

#include "nir/opt/copier.h"
#include "nir/opt/edit_flow.h"
#include "nir/opt/passes.h"
#include "nir/opt/trip_count.h"

namespace spinir::nir::opt {
namespace {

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
    Copier copier(scratch_, function_.num_instrs, function_.num_blocks);
    // The later ones first, so that no loop uses a def that the copier has mapped for another.
    for (auto it = candidates_.rbegin(); it != candidates_.rend(); ++it) unroll(copier, *it->loop, it->copies);
    function_.resolve_aliases();
    return !candidates_.empty();
  }

 private:
  void consider(Construct& loop) {
    if (has(loop.control, Control::dont_unroll) || loop.arms[0]->num_preds != 2) return;
    uint64_t size = 0;
    for (const Block* block = loop.arms[0]; block != loop.merge; block = block->next) {
      const Block* to = block->successor();
      if (block->loop() != &loop || (to && to->index > loop.merge->index)) return;
      for (const Instr* instr = block->first; instr; instr = instr->next) ++size;
      ++size;
    }
    const uint64_t most = std::min<uint64_t>(options_.max_unroll_iterations, options_.max_unroll_size / size);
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

  void unroll(Copier& copier, Construct& loop, uint32_t copies) {
    Block& header = *loop.arms[0];
    Builder b(function_, Cursor::end_of(*loop.head));
    Construct* whole = b.push_scope();
    exits_.clear();
    const auto leave = [&](const Block& block) {
      if (block.exit == Exit::return_) return b.jump_return(block.operand ? copier.mapped(block.operand) : nullptr);
      if (block.exit == Exit::unreachable) return b.jump_unreachable();
      note_arrival(copier, block, exits_);
      b.jump_break(whole);
    };

    turns_.clear();
    for (const Instr* phi = header.first; phi && phi->op == Op::phi; phi = phi->next) turns_.push_back(phi->src(0));
    for (uint32_t i = 0; i < copies; ++i) {
      map_phis(copier, b, header, turns_, 1);
      Construct* turn = b.push_scope();
      copier.copy_arm(b, function_, header, [&](const Block& block) {
        if (block.successor() != loop.arms[1]) return leave(block);
        note_arrival(copier, block, turns_);
        b.jump_break(turn);
      });
      b.pop();
      map_phis(copier, b, *loop.arms[1], turns_, turn->merge->num_preds);
      copier.copy_arm(b, function_, *loop.arms[1], [&](const Block& block) {
        block.successor() == &header ? note_arrival(copier, block, turns_) : leave(block);
      });
    }
    b.jump_unreachable();
    b.pop();

    map_phis(copier, b, *loop.merge, exits_, whole->merge->num_preds);
    while (has_phis(*loop.merge)) replace(*loop.merge, *loop.merge->first, copier.mapped(loop.merge->first));
    remove_construct(function_, loop);
  }

  static void note_arrival(const Copier& copier, const Block& from, Vector<Def*>& values) {
    for (const Instr* phi = from.successor()->first; phi && phi->op == Op::phi; phi = phi->next)
      values.push_back(copier.mapped(phi->src(from.slot)));
  }

  // Maps the phis of `block` to the values of `count` arrivals at the cursor, and forgets those.
  void map_phis(Copier& copier, Builder& b, const Block& block, Vector<Def*>& values, uint32_t count) {
    const size_t num_phis = values.size() / count;
    const Instr* phi = block.first;
    for (size_t i = 0; i < num_phis; ++i, phi = phi->next) {
      Def* value = count == 1 ? values[i] : function_.add_phi(*b.cursor.block, phi->shape, count);
      for (uint32_t src = 0; count != 1 && src < count; ++src) value->srcs()[src] = values[src * num_phis + i];
      copier.map(*phi, value);
    }
    values.clear();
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
