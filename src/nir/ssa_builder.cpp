#include "spinir/nir/ssa_builder.h"

#include <algorithm>
#include <unordered_map>

#include "spinir/nir/dominance.h"

namespace spinir::nir {
namespace {

// Whether every path to `block` passes `earlier` in the same turn of any loop. It may say no when unsure.
bool plainly_precedes(const Block& earlier, const Block* block) {
  constexpr unsigned kLevelsTried = 4;
  for (unsigned level = 0; level < kLevelsTried; ++level) {
    if (block->parent == earlier.parent) return block->arm == earlier.arm;
    if (!block->parent || block->parent->is(ConstructKind::loop)) return false;
    block = block->parent->head;
  }
  return false;
}

void remove_if_trivial(Block& block, Def* phi) {
  Def* only = nullptr;
  for (Def* src : phi->srcs()) {
    src = resolve(src);
    if (src == phi || src == only) continue;
    if (only) return;
    only = src;
  }
  if (only) block.replace(phi, only);
}

}  // namespace

/// Finds the value of a slot at the top of a block. The writes are sorted, so it leaps over all the control flow that
/// has none, and its work follows the number of phis instead of slots times blocks.
class SsaBuilder::Resolver {
 public:
  explicit Resolver(SsaBuilder& builder)
      : function_(builder.function_),
        dominance_(function_, builder.scratch_),
        starts_(builder.scratch_.array<uint32_t>(builder.slots_.size() + 2)),
        writes_(builder.scratch_.array<Event>(builder.writes_.size())),
        known_(&builder.scratch_),
        phis_(&builder.scratch_) {
    for (const Event& write : builder.writes_) ++starts_[write.slot + 2];
    for (size_t i = 1; i < starts_.size(); ++i) starts_[i] += starts_[i - 1];
    for (const Event& write : builder.writes_) writes_[starts_[write.slot + 1]++] = write;
  }

  /// The value when the blocks before `end` have run, on the way into or through `block`.
  Def* value_in(uint32_t slot, Block* block, uint32_t end, Shape shape) {
    const auto writes = writes_.subspan(starts_[slot], starts_[slot + 1] - starts_[slot]);
    Def** memo = nullptr;
    for (;;) {
      const auto next =
          std::ranges::lower_bound(writes, end, {}, [](const Event& write) { return write.block->index; });
      const Event* last = next == writes.begin() ? nullptr : &next[-1];
      Block* join = next == writes.end() ? nullptr : carrying_header(*block, last, *next);
      Def* value = nullptr;
      if (!join && !last) {
        value = undef(shape);
      } else if (!join && dominance_.dominates(*last->block, *block)) {
        value = last->value;
      } else {
        if (!join) join = &dominance_.first_dominator_after(*block, *last->block);
        Def*& known = known_[uint64_t{slot} << 32 | join->index];
        if (!known && join->num_preds == 1) {
          // The last write is in an arm beside this one.
          if (!memo) memo = &known;
          block = join->preds()[0];
          end = block->index + 1;
          continue;
        }
        value = known = known ? known : new_phi(slot, *join, shape);
      }
      if (memo) *memo = value;
      return value;
    }
  }

  void complete_phis() {
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows as sources ask for more phis.
    for (size_t i = 0; i < phis_.size(); ++i) {
      const auto [slot, block, phi] = phis_[i];
      for (uint32_t src = 0; src < block->num_preds; ++src) {
        Block* pred = block->preds()[src];
        phi->srcs()[src] = value_in(slot, pred, pred->index + 1, phi->shape);
      }
    }
    for (auto phi = phis_.rbegin(); phi != phis_.rend(); ++phi) remove_if_trivial(*phi->block, phi->value);
  }

 private:
  // The header of the innermost loop that starts after `last` and carries `next` back round to `block`.
  static Block* carrying_header(const Block& block, const Event* last, const Event& next) {
    for (const Construct* loop = block.loop(); loop; loop = loop->head->loop()) {
      Block* header = loop->arms[0];
      if (last && header->index <= last->block->index) break;
      if (next.block->index < loop->merge->index && header->num_preds == 2) return header;
    }
    return nullptr;
  }

  Def* new_phi(uint32_t slot, Block& block, Shape shape) {
    Def* phi = function_.add_phi(block, shape, block.num_preds);
    phis_.push_back({slot, &block, phi});
    return phi;
  }

  Def* undef(Shape shape) {
    if (!undef_ || undef_->shape != shape) undef_ = function_.add_undef(shape);
    return undef_;
  }

  Function& function_;
  Dominance dominance_;
  std::span<uint32_t> starts_;  // Of each slot's writes.
  std::span<Event> writes_;
  std::pmr::unordered_map<uint64_t, Def*> known_;  // By slot and block.
  Vector<Event> phis_;
  Def* undef_ = nullptr;
};

uint32_t SsaBuilder::add_slots(uint32_t count) {
  if (slots_.empty()) {
    constexpr size_t kTypical = 16;
    slots_.reserve(kTypical);
    writes_.reserve(kTypical);
  }
  slots_.resize(slots_.size() + count);
  return slots_.size() - count;
}

void SsaBuilder::write(uint32_t slot, Block& block, Def* value) {
  Slot& state = slots_[slot];
  if (state.block == &block && state.write != kNoWrite) {
    writes_[state.write].value = state.value = value;
    return;
  }
  state = {&block, value, static_cast<uint32_t>(writes_.size())};
  writes_.push_back({slot, &block, value});
}

Def* SsaBuilder::read_earlier(uint32_t slot, Block& block, Shape shape) {
  Slot& state = slots_[slot];
  if (state.block && plainly_precedes(*state.block, &block)) return state.value;
  state = {&block, function_.create_instr(Op::undefined, shape, 0, 0), kNoWrite};
  reads_.push_back({slot, &block, state.value});
  return state.value;
}

bool SsaBuilder::finish() {
  if (reads_.empty()) return false;
  Resolver resolver(*this);
  for (const auto& [slot, block, stand_in] : reads_)
    stand_in->alias(resolver.value_in(slot, block, block->index, stand_in->shape));
  resolver.complete_phis();
  function_.resolve_aliases();
  return true;
}

}  // namespace spinir::nir
