#include <algorithm>
#include <array>

#include "nir/opt/sweep.h"

namespace spinir::nir::opt {
namespace {

// How many writes a read looks back over.
constexpr uint32_t kMaxLookBack = 96;
// Deeper loops count as writing all that the loop at this depth does, so that no block is scanned more often.
constexpr size_t kMaxScannedDepth = 4;
constexpr unsigned kMaxForwardedSteps = 16;

/// A leaf in memory, and the components of it that a deref names.
struct Slice {
  explicit Slice(const Def* deref) : leaf(deref) {
    if (deref->op != Op::deref_array || !deref->src(0)->type()->is(TypeKind::vector)) return;
    const uint64_t component = deref->src(1)->as_constant().value_or(UINT64_MAX);
    if (component >= deref->src(0)->type()->length.value) return;
    leaf = deref->src(0);
    first = component;
  }

  const Def* leaf;
  unsigned first = 0;
};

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

bool is_plain(Access access, const Def* deref) { return !has(access | origin_of(deref).access, kOrderedAccess); }

// The part of an initializer that a deref with a constant path names. It is a zero of a larger type within one.
const Constant* constant_at(const Def* deref, const Constant* initializer) {
  std::array<uint32_t, kMaxForwardedSteps> path;
  unsigned size = 0;
  for (; is_step(*deref); deref = deref->src(0)) {
    if (size == path.size()) return nullptr;
    path[size++] = deref->op == Op::deref_struct ? deref->as<DerefStruct>().member() : deref->src(1)->value();
  }
  while (size != 0 && !initializer->elements.empty() && !initializer->is_open()) {
    const uint32_t index = path[--size];
    initializer = initializer->elements[initializer->kind == ConstantKind::splat ? 0 : index];
  }
  return size == 0 || initializer->kind == ConstantKind::zero ? initializer : nullptr;
}

}  // namespace

struct Sweep::Gathered {
  /// Takes those of the `present` components of the leaf that are still missing, from a def that starts at `first`.
  void take(Def* value, unsigned first, unsigned present) {
    for (unsigned lane = first; (missing & present) >> lane != 0; ++lane) {
      if (((missing & present) >> lane & 1) != 0) parts[lane] = AluSrc(value, lane - first);
    }
    missing &= ~present;
  }

  unsigned missing;
  std::array<AluSrc, kMaxComponents> parts;
};

void Sweep::visit_deref(Instr& deref) {
  if (deref.op == Op::deref_cast) {
    simplify_cast(deref);
    if (deref.op == Op::alias) return;
  } else if (deref.op == Op::deref_ptr_as_array && deref.src(1)->as_constant() == 0U) {
    if (deref.mode() == Mode::function_temp) optimizer_.triggers |= Trigger::variables;
    return replace(deref, deref.src(0));
  }
  share(deref);
}

void Sweep::simplify_cast(Instr& cast) {
  const Def* parent = cast.src(0);
  if (parent->op == Op::deref_cast && parent->as<DerefCast>().align() == 0 &&
      (parent->src(0)->shape == parent->shape || parent->src(0)->shape == cast.shape)) {
    cast.flags |= parent->flags & InstrFlags::non_uniform;
    cast.srcs()[0] = resolve(parent->src(0));
    optimizer_.changed = true;
  }
  if (!is_trivial_cast(cast)) return;
  if ((modes_of(cast.mode()) & kPrivateModes) != 0) optimizer_.triggers |= Trigger::variables;
  replace(cast, cast.src(0));
}

bool Sweep::is_constant_memory(Mode mode, Origin origin) const {
  if ((modes_of(mode) & kConstantModes) != 0) return true;
  if (mode != Mode::system) return false;
  // Ray stages change subgroups and hits as they run, and a demotion makes a helper.
  const auto is_ray_stage = [](const EntryPoint* entry) {
    return entry->stage >= Stage::raygen && entry->stage <= Stage::callable;
  };
  const auto& entries = optimizer_.shader.entry_points;
  return origin.variable && origin.variable->decorations.builtin != Builtin::helper_invocation && entries.size() == 1 &&
         !is_ray_stage(entries[0]);
}

void Sweep::visit_load(LoadDeref& load) {
  const Def* deref = load.deref();
  const Origin origin = origin_of(deref);
  if (has(load.access() | origin.access, kOrderedAccess)) return log_write(nullptr, overlapping_modes(deref->mode()));
  if (!does(Step::forward)) return;
  const bool is_constant = is_constant_memory(deref->mode(), origin);
  if (forward(load, origin, is_constant)) return;
  facts(load).time = writes_.size();
  facts(*deref).last_load = &load;
  if (is_constant && !loops_.empty()) hoist(load);
}

// Says whether the load has been dealt with.
bool Sweep::forward(LoadDeref& load, Origin origin, bool is_constant) {
  const Def* deref = load.deref();
  if (deref->mode() == Mode::constant && origin.variable && fold_load(load, *origin.variable)) return true;
  const Slice slice(deref);
  const bool is_written = !is_constant && (modes_written_ & modes_of(deref->mode())) != 0;
  if (!is_written && !facts(*deref).last_load && !facts(*slice.leaf).last_load) return false;

  Gathered gathered;
  gathered.missing = lanes_of(load.shape) << slice.first;
  for (uint32_t before = writes_.size(); gathered.missing != 0;) {
    const std::optional<uint32_t> found = is_written ? last_write(deref, before, 0) : std::nullopt;
    if (gather_load(deref, found ? *found + 1 : 0, is_constant, gathered)) break;
    if (!found) return false;
    const Write& write = writes_[*found];
    if (!write.instr || !still_holds(write.block->index, modes_of(deref->mode()))) return false;
    if (write.instr->op == Op::copy_deref) {
      if (before != writes_.size() || !read_from_source(load, 0, *found)) return false;
      ++depth_;
      visit_load(load);
      --depth_;
      return true;
    }
    const auto& store = write.instr->as<StoreDeref>();
    const Slice stored(store.deref());
    if (stored.leaf != slice.leaf) return false;
    gathered.take(resolve(store.value()), stored.first, store.write_mask() << stored.first);
    before = *found;
  }

  const auto parts = std::span(gathered.parts).subspan(slice.first, load.num_components());
  Def* value = parts[0].def;
  if (has(load.access(), Access::non_uniform)) load.flags |= InstrFlags::non_uniform;
  bool is_whole = value->shape == load.shape;
  for (unsigned i = 0; i < parts.size(); ++i) is_whole &= parts[i].def == value && parts[i].swizzle[0] == i;
  replace(load, is_whole ? value : add(builder(load).vec(parts)));
  return true;
}

// Takes the missing components from an earlier load, if there is one from `floor` on.
bool Sweep::gather_load(const Def* deref, uint32_t floor, bool is_constant, Gathered& gathered) {
  const Slice slice(deref);
  for (const Def* place : {deref, slice.leaf}) {
    Instr* earlier = facts(*place).last_load;
    if (!earlier || earlier->op != Op::load_deref || facts(*earlier).time < floor) continue;
    const uint32_t block = facts(*earlier).block;
    if (is_constant ? !dominates_here(block) : !still_holds(block, modes_of(deref->mode()))) continue;
    gathered.take(earlier, place == deref ? slice.first : 0, gathered.missing);
    return true;
  }
  return false;
}

bool Sweep::fold_load(LoadDeref& load, const Variable& variable) {
  if (!variable.initializer || load.shape.is_pointer() || !has_constant_path(load.deref())) return false;
  const Constant* value = constant_at(load.deref(), variable.initializer);
  if (!value) return false;
  std::array<uint64_t, kMaxComponents> components;
  for (unsigned i = 0; i < load.num_components(); ++i) {
    const bool has_parts = value->kind == ConstantKind::composite || value->kind == ConstantKind::splat;
    const Constant& part = has_parts ? *value->elements[value->kind == ConstantKind::splat ? 0 : i] : *value;
    if (part.kind != ConstantKind::scalar && part.kind != ConstantKind::zero) return false;
    components[i] = part.value;
  }
  replace(load, add_constant(load.shape, components));
  return true;
}

// Points source `src` of a load or a copy at the memory that the copy at `time` took its value from.
bool Sweep::read_from_source(Instr& reader, unsigned src, uint32_t time) {
  const auto& copy = writes_[time].instr->as<CopyDeref>();
  Def* source = copy.source();
  if (depth_ >= kMaxDepth || copy.src_align() != 0 ||
      overlap(function_, copy.dest(), reader.src(src)) != Overlap::covers)
    return false;
  if (has(source->type()->flags, TypeFlags::packed) || !is_plain(copy.src_access(), source)) return false;
  if (!is_constant_memory(source->mode(), origin_of(source)) &&
      (last_write(source, writes_.size(), time) || !still_holds(writes_[time].block->index, modes_of(source->mode()))))
    return false;

  std::array<const Def*, kMaxForwardedSteps> steps;
  unsigned size = 0;
  for (const Def* step = reader.src(src); step->type() != copy.dest()->type(); step = step->src(0)) {
    if (size == steps.size()) return false;
    steps[size++] = step;
  }
  Builder b = builder(reader);
  while (size != 0) {
    const Def& step = *steps[--size];
    const InstrFlags non_uniform = source->flags & InstrFlags::non_uniform;
    source = step.op == Op::deref_array ? b.deref_array(source, step.src(1))
                                        : b.deref_struct(source, step.as<DerefStruct>().member());
    source->flags |= non_uniform;
    source = add(source);
  }
  reader.srcs()[src] = source;
  *reader.find(src == 0 ? Index::access : Index::src_access) = static_cast<uint32_t>(copy.src_access());
  *reader.find(src == 0 ? Index::align : Index::src_align) = 0;
  optimizer_.changed = true;
  return true;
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

void Sweep::visit_store(StoreDeref& store) {
  const Def* deref = store.deref();
  const Def* value = store.value();
  const Modes modes = overlapping_modes(deref->mode());
  if (!is_plain(store.access(), deref)) return log_write(nullptr, modes);
  if (does(Step::dead_stores)) {
    if (value->op == Op::undefined) return remove(store);
    if (value == facts(*deref).last_load && !last_write(deref, writes_.size(), facts(*value).time) &&
        still_holds(facts(*value).block, modes))
      return remove(store);
  }
  log_write(&store, modes);
}

void Sweep::visit_copy(CopyDeref& copy) {
  const bool reads_plainly = is_plain(copy.src_access(), copy.source());
  if (!reads_plainly || !is_plain(copy.access(), copy.dest())) return log_write(nullptr, modes_written(copy));
  if (does(Step::forward)) {
    const std::optional<uint32_t> found = last_write(copy.source(), writes_.size(), 0);
    const Write* write = found ? &writes_[*found] : nullptr;
    if (write && write->instr && write->instr->op == Op::copy_deref &&
        still_holds(write->block->index, modes_of(copy.source()->mode())))
      read_from_source(copy, 1, *found);
  }
  if (copy.dest() == copy.source() && does(Step::dead_stores)) return remove(copy);
  log_write(&copy, modes_written(copy));
}

void Sweep::log_write(Instr* instr, Modes modes) {
  constexpr size_t kUsualWrites = 16;
  if (modes == 0) return;
  if (writes_.empty()) writes_.reserve(kUsualWrites);
  writes_.push_back({instr, modes, block_});
  modes_written_ |= modes;
}

}  // namespace spinir::nir::opt
