#include <algorithm>
#include <array>

#include "nir/opt/sweep.h"

namespace spinir::nir::opt {
namespace {

constexpr unsigned kMaxForwardedSteps = 16;

// The part of an initializer that a deref with a constant path names. It is a zero of a larger type within one.
const Constant* constant_at(const Def* deref, const Constant* initializer) {
  std::array<uint32_t, kMaxForwardedSteps> path;
  unsigned size = 0;
  for (; is_step(*deref); deref = deref->src(0)) {
    if (size == path.size()) return nullptr;
    path[size++] = deref->op == Op::deref_struct ? deref->as<DerefStruct>().member() : deref->src(1)->value();
  }
  while (size != 0 && !initializer->elements.empty() && !initializer->is_open())
    initializer = initializer->element(path[--size]);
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
  if (has(load.access() | origin.access, kOrderedAccess)) return log_effect(overlapping_modes(deref->mode()));
  const bool is_constant = is_constant_memory(deref->mode(), origin);
  if (does(Step::forward) && forward(load, origin, is_constant)) return;
  note_load(load);
  if (is_constant && !loops_.empty()) hoist(load);
}

void Sweep::note_load(Instr& load) {
  facts(load).time = writes_.size();
  facts(*load.src(0)).last_load = &load;
  note_read(load.src(0)->mode());
}

// Says whether the load has been dealt with.
bool Sweep::forward(LoadDeref& load, Origin origin, bool is_constant) {
  const Def* deref = load.deref();
  if (deref->mode() == Mode::constant && origin.variable && fold_load(load, *origin.variable)) return true;
  const Slice slice(deref);
  const bool is_written = !is_constant && (modes_written_ & modes_of(deref->mode())) != 0;
  if (!is_written && !facts(*deref).last_load && !facts(*slice.leaf).last_load) return false;

  const unsigned wanted = lanes_of(load.shape) << slice.first;
  Gathered gathered;
  gathered.missing = wanted;
  for (uint32_t before = writes_.size(); gathered.missing != 0;) {
    const std::optional<uint32_t> found = is_written ? last_write(deref, before, 0) : std::nullopt;
    if (gather_load(deref, found ? *found + 1 : 0, is_constant, gathered) || !found) break;
    const Write& write = writes_[*found];
    if (!write.is_plain || !still_holds(write.block->index, modes_of(deref->mode()))) break;
    const auto* store = write.instr->try_as<StoreDeref>();
    if (!store && before == writes_.size() && read_from_source(load, 0, *found)) {
      add(&load);
      return true;
    }
    if (!store || Slice(store->deref()).leaf != slice.leaf) break;
    const unsigned first = Slice(store->deref()).first;
    gathered.take(resolve(store->value()), first, store->write_mask() << first);
    before = *found;
  }
  if (gathered.missing == wanted) return false;
  if (gathered.missing != 0) {
    // This one goes too if nothing uses the components that only it can give.
    Instr* rest = builder(load).insert(function_.copy_instr(load));
    make_room();
    facts(*rest) = facts(load);
    note_load(*rest);
    gathered.take(rest, 0, gathered.missing);
  }

  const auto parts = std::span(gathered.parts).subspan(slice.first, load.num_components());
  Def* value = parts[0].def;
  if (has(load.access(), Access::non_uniform)) load.flags |= InstrFlags::non_uniform;
  bool is_whole = value->shape == load.shape;
  for (unsigned i = 0; i < parts.size(); ++i) is_whole &= parts[i].def == value && parts[i].swizzle[0] == i;
  replace(load, is_whole ? value : add_vec(load, parts));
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
    const Constant& part = has_parts ? *value->element(i) : *value;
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

}  // namespace spinir::nir::opt
