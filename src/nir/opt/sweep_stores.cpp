#include <algorithm>
#include <array>
#include <bit>

#include "nir/opt/sweep.h"

namespace spinir::nir::opt {
namespace {

// How many writes a read looks back over.
constexpr uint32_t kMaxLookBack = 64;
// Deeper loops count as writing all that the loop at this depth does, so that no block is scanned more often.
constexpr size_t kMaxScannedDepth = 4;

Modes modes_written_in(const Construct& loop) {
  Modes modes = 0;
  for (const Block* block = loop.arms[0]; block != loop.merge; block = block->next) {
    for (const Instr& instr : block->instrs()) {
      if (!instr.is(OpProperty::can_eliminate)) {
        modes |= modes_written(instr);
      } else if (const uint32_t* access = instr.find(Index::access); access && has(Access(*access), kOrderedAccess)) {
        modes |= ~kPrivateModes;
      }
    }
  }
  return modes;
}

// Whether `write` is in another arm of a branch around `here`. It only looks a few levels up.
bool is_beside(const Block* write, const Block& here) {
  constexpr unsigned kLevels = 3;
  for (unsigned i = 0; i < kLevels && write->parent; ++i, write = write->parent->head) {
    const Block* other = &here;
    for (unsigned j = 0; j < kLevels && other->parent; ++j, other = other->parent->head) {
      if (other->parent == write->parent) return other->arm != write->arm && !other->parent->is(ConstructKind::loop);
    }
  }
  return false;
}

// Component `lane` of a value, from wherever it was made.
AluSrc lane_of(Def* value, unsigned lane) {
  if (value->op == Op::vec) return AluSrc::of(*value, lane);
  return value->op == Op::mov ? AluSrc(value->src(0), value->swizzle(0)[lane]) : AluSrc(value, lane);
}

}  // namespace

void Sweep::visit_store(StoreDeref& store) {
  const bool plain = is_plain(store.access(), store.deref());
  if (plain && does(Step::dead_stores)) {
    const Op made_by = store.value()->op;
    if (made_by == Op::undefined || ((made_by == Op::vec || facts(*store.deref()).last_load) && trim(store)))
      return remove(store);
    if (first_unread_ != writes_.size()) combine(store);
  }
  log_write(store, overlapping_modes(store.deref()->mode()), plain);
}

// Masks out the components that are undefined, or that memory holds already. Says whether that is all of them.
bool Sweep::trim(StoreDeref& store) {
  const Def* deref = store.deref();
  const Instr* loaded = facts(*deref).last_load;
  unsigned undefined = 0;
  unsigned unchanged = 0;
  for (unsigned i = 0; i < store.value()->num_components(); ++i) {
    const AluSrc lane = lane_of(store.value(), i);
    undefined |= lane.def->op == Op::undefined ? 1U << i : 0;
    unchanged |= lane.def == loaded && lane.swizzle[0] == i ? 1U << i : 0;
  }
  if (unchanged != 0 && (last_write(deref, writes_.size(), facts(*loaded).time) ||
                         !still_holds(facts(*loaded).block, modes_of(deref->mode()))))
    unchanged = 0;
  // Where a part has to be written anyway, an undefined rest is not worth a mask.
  const unsigned needed = store.write_mask() & ~unchanged;
  if ((needed & ~undefined) == 0) return true;
  if (needed == store.write_mask()) return false;
  *store.find(Index::write_mask) = needed;
  std::array<AluSrc, kMaxComponents> parts;
  const unsigned count = store.value()->num_components();
  for (unsigned i = 0; i < count; ++i)
    parts[i] = {store.value(), (needed >> i & 1) != 0 ? i : std::countr_zero(needed)};
  store.srcs()[1] = add_vec(store, std::span(parts).first(count));
  optimizer_.changed = true;
  return false;
}

// Takes over what the last store to the same vector wrote, if nothing can have seen that.
void Sweep::combine(StoreDeref& store) {
  const Slice slice(store.deref());
  const Shape shape = slice.leaf->type()->shape;
  const unsigned own = store.write_mask() << slice.first;
  if (own == lanes_of(shape)) return;
  const std::optional<uint32_t> found = last_write(slice.leaf, writes_.size(), first_unread_);
  if (!found || !writes_[*found].is_plain || writes_[*found].block != block_) return;
  auto* earlier = writes_[*found].instr->try_as<StoreDeref>();
  if (!earlier || earlier->access() != store.access() || (earlier->align() | store.align()) != 0) return;
  const Slice other(earlier->deref());
  if (other.leaf != slice.leaf) return;

  const unsigned others = earlier->write_mask() << other.first;
  std::array<AluSrc, kMaxComponents> parts;
  for (unsigned i = 0; i < shape.components; ++i) {
    const unsigned lane = ((own | others) >> i & 1) != 0 ? i : std::countr_zero(own);
    parts[i] = (own >> lane & 1) != 0 ? AluSrc(store.value(), lane - slice.first)
                                      : AluSrc(earlier->value(), lane - other.first);
  }
  store.srcs()[1] = add_vec(store, std::span(parts).first(shape.components));
  const InstrFlags non_uniform = (store.deref()->flags | earlier->deref()->flags) & InstrFlags::non_uniform;
  store.srcs()[0] = const_cast<Def*>(slice.leaf);
  store.deref()->flags |= non_uniform;
  *store.find(Index::write_mask) = own | others;
  writes_[*found].modes = 0;
  writes_[*found].is_plain = false;
  remove(*earlier);
}

void Sweep::visit_copy(CopyDeref& copy) {
  const bool reads_plainly = is_plain(copy.src_access(), copy.source());
  const bool plain = reads_plainly && is_plain(copy.access(), copy.dest());
  if (plain && does(Step::forward)) {
    const std::optional<uint32_t> found = last_write(copy.source(), writes_.size(), 0);
    const Write* write = found ? &writes_[*found] : nullptr;
    if (write && write->is_plain && write->instr->op == Op::copy_deref &&
        still_holds(write->block->index, modes_of(copy.source()->mode())))
      read_from_source(copy, 1, *found);
  }
  if (plain && copy.dest() == copy.source() && does(Step::dead_stores)) return remove(copy);
  note_read(copy.source()->mode());
  if (!reads_plainly) log_effect(overlapping_modes(copy.source()->mode()));
  log_write(copy, overlapping_modes(copy.dest()->mode()), plain);
}

void Sweep::log_write(Instr& write, Modes modes, bool plain) {
  log({&write, block_, modes, plain});
  if (!plain) first_unread_ = writes_.size();
}

void Sweep::log_effect(Modes modes) {
  if (modes == 0) return;
  log({nullptr, block_, modes, false});
  first_unread_ = writes_.size();
}

void Sweep::log(const Write& write) {
  constexpr size_t kUsualWrites = 16;
  if (writes_.empty()) writes_.reserve(kUsualWrites);
  writes_.push_back(write);
  modes_written_ |= write.modes;
}

// The time of the latest write in [floor, before) that may have changed what `deref` names, on the way here.
// At the limit of the search it is that of any write.
std::optional<uint32_t> Sweep::last_write(const Def* deref, uint32_t before, uint32_t floor) {
  const Modes mode = modes_of(deref->mode());
  const Variable* local = deref->mode() == Mode::function_temp ? origin_of(deref).variable : nullptr;
  const bool is_contained = local && optimizer_.facts(*local).contained;
  for (uint32_t time = before; time-- > floor;) {
    const Write& write = writes_[time];
    if (writes_.size() - time > kMaxLookBack) return time;
    if ((write.modes & mode) == 0 || (!write.instr && is_contained)) continue;
    if (write.instr && overlap(function_, write.instr->src(0), deref) == Overlap::none) continue;
    if (write.block == block_ || !is_beside(write.block, *block_)) return time;
  }
  return std::nullopt;
}

// Whether every path here passes `block`, and then enters no loop that writes to `modes`.
bool Sweep::still_holds(uint32_t block, Modes modes) {
  if (!dominates_here(block)) return false;
  const auto header = [](const OpenLoop& open) { return open.loop->arms[0]->index; };
  const size_t entered = std::ranges::upper_bound(loops_, block, {}, header) - loops_.begin();
  if (entered == loops_.size()) return true;
  OpenLoop& open = loops_[std::min(entered, kMaxScannedDepth - 1)];
  if (!open.written) open.written = modes_written_in(*open.loop);
  return (*open.written & modes) == 0;
}

}  // namespace spinir::nir::opt
