#include <algorithm>

#include "backend/spirv/emitter.h"

namespace spinir::backend::spirv {
namespace {

// Keeps the constituents of a merged value well within one instruction.
constexpr uint32_t kMostChildren = 1024;

bool is_merged_in(Mode mode) {
  return mode == Mode::function_temp || mode == Mode::shader_temp || mode == Mode::shader_out ||
         (mode >= Mode::ray_payload && mode <= Mode::ray_hit_attrib);
}

// Which child of an aggregate a deref is, if that is known.
std::optional<uint64_t> place_of(const Def* deref) {
  // Compilers never store a whole interface block, so drivers may not expect it.
  if (const auto* member = deref->try_as<nir::DerefStruct>())
    return has(member->parent()->type()->flags, nir::TypeFlags::block) ? std::nullopt : std::optional(member->member());
  if (deref->op != Op::deref_array) return std::nullopt;
  const Type* whole = deref->src(0)->type();
  return whole->length.open || whole->length.value > kMostChildren ? std::nullopt : deref->src(1)->as_constant();
}

bool lies_within(const Def* deref, const Def* aggregate) {
  while (deref != aggregate && (deref->op == Op::deref_array || deref->op == Op::deref_struct)) deref = deref->src(0);
  return deref == aggregate;
}

}  // namespace

void StoreMerger::notice(const Instr& instr) {
  if (runs_.empty()) return;
  const bool reads_elsewhere = instr.op == Op::load_deref && instr.src(0)->mode() != runs_[0].aggregate->mode();
  if (!reads_elsewhere) forget();
}

Id StoreMerger::merge(Emitter& e, Run run) {
  const Id pointer = e.pointer(run.aggregate);
  const std::span<const Id> parts = std::span(stores_).subspan(run.first);
  const std::span<Operand> operands = e.arena.array<Operand>(parts.size() + 1);
  operands[0] = pointee_of(pointer);
  for (size_t i = 0; i < parts.size(); ++i) {
    operands[i + 1] = parts[i]->arg(1);
    Writer::drop(parts[i]);
  }
  const bool is_known = std::ranges::all_of(parts, [](Id store) { return is_constant(store->arg(1)); });
  const Id value =
      is_known ? e.types.composite(Operands(operands)) : e.writer.pure(spv::Op::CompositeConstruct, Operands(operands));
  stores_.resize(run.first);
  return e.writer.effect(spv::Op::Store, {pointer, value});
}

// Any store that does not continue the runs ends them, so none is ever moved past another.
void StoreMerger::add(Emitter& e, const Def* deref, Id store) {
  for (;;) {
    const std::optional<uint64_t> place = place_of(deref);
    const Id value = store->arg(1);
    const bool is_plain = store->size == 2 && value->narrow == Narrow::none && !deref->type()->shape.is_pointer();
    if (!place || !is_plain || !is_merged_in(deref->mode())) return forget();
    const Def* aggregate = deref->src(0);
    if (runs_.empty() || runs_.back().aggregate != aggregate) {
      if (!runs_.empty() && !lies_within(aggregate, runs_.back().aggregate)) forget();
      runs_.push_back({aggregate, stores_.size()});
    }
    const Run run = runs_.back();
    if (*place != stores_.size() - run.first || aggregate->type()->num_children() > kMostChildren) return forget();
    stores_.push_back(store);
    if (*place + 1 < aggregate->type()->num_children()) return;
    store = merge(e, run);
    runs_.pop_back();
    deref = aggregate;
  }
}

}  // namespace spinir::backend::spirv
