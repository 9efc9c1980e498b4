#include <algorithm>

#include "nir/lower/derefs.h"
#include "nir/lower/io_layout.h"
#include "nir/lower/scalarize.h"
#include "spinir/nir/lower_interface.h"
#include "spinir/nir/rewrite.h"
#include "spinir/util/error.h"

namespace spinir::nir {
namespace {

constexpr Modes kIoModes = {Mode::shader_in, Mode::shader_out};
constexpr Qualifier kSlotQualifiers = Qualifier::relaxed_precision | Qualifier::flat | Qualifier::no_perspective |
                                      Qualifier::centroid | Qualifier::sample | Qualifier::patch |
                                      Qualifier::invariant | Qualifier::per_primitive | Qualifier::per_view |
                                      Qualifier::per_vertex | Qualifier::explicit_interp | Qualifier::viewport_relative;

/// Where a deref of an input or output points.
struct Place {
  void take(const Decorations& decorations) {
    qualifiers |= decorations.qualifiers & kSlotQualifiers;
    component = decorations.get(Field::component).value_or(component);
    if (decorations.builtin == Builtin::none) return;
    builtin = decorations.builtin;
    slot = 0;
  }

  const Variable* variable = nullptr;
  const Type* type = nullptr;  ///< Of the whole vector, if `element` is set.
  Builtin builtin = Builtin::none;
  Qualifier qualifiers = Qualifier::none;
  bool needs_vertex = false;
  Def* vertex = nullptr;
  uint32_t slot = 0;  ///< To which `offset` is added.
  uint32_t end = 0;   ///< Of the slots that `offset` can reach.
  uint32_t component = 0;
  Def* offset = nullptr;
  Def* element = nullptr;  ///< An index into a vector.
};

class IoLowering {
 public:
  IoLowering(Function& function, Stage stage, SlotCounts& counts, Arena& scratch)
      : stage_(stage), counts_(counts), scratch_(scratch), places_(scratch.array<Place*>(function.num_instrs)) {}

  Def* lower(Builder& b, Instr& instr) {
    b_ = &b;
    if (const auto* root = instr.try_as<DerefVar>()) {
      start(*root);
      return find(root) ? &instr : nullptr;
    }
    const auto has_place = [&](const Def* def) { return find(def) != nullptr; };
    if (std::ranges::none_of(instr.srcs(), has_place)) return nullptr;
    if (instr.op == Op::deref_array || instr.op == Op::deref_struct) {
      places_[instr.index] = scratch_.make<Place>(step(*find(instr.src(0)), instr));
      return nullptr;
    }
    if (instr.op == Op::store_deref && !has_place(instr.src(1)))
      return store(*find(instr.src(0)), instr.as<StoreDeref>());
    if (instr.op == Op::load_deref ||
        (instr.op >= Op::interp_deref_at_centroid && instr.op <= Op::interp_deref_at_vertex))
      return load(*find(instr.src(0)), instr);
    refuse(instr.op);
  }

  void check_exit(const Block& block) const {
    if (block.operand && find(block.operand)) refuse(block.exit);
  }

 private:
  [[noreturn]] static void refuse(auto user) {
    fail(ErrorCode::unsupported, "a pointer to an input or output is used by ", user, "; inline and optimise first");
  }

  Place* find(const Def* def) const { return def->index < places_.size() ? places_[def->index] : nullptr; }

  void start(const DerefVar& deref) {
    Variable& variable = *deref.variable();
    // The task memory of SPV_NV_mesh_shader has offsets instead of locations.
    if (!kIoModes.contains(variable.mode) || has(io_qualifiers(variable), Qualifier::per_task)) return;
    Place place{.variable = &variable,
                .type = variable.type,
                .qualifiers = io_qualifiers(variable) & kSlotQualifiers,
                .needs_vertex = is_arrayed_io(variable, stage_),
                .slot = std::min(variable.decorations.get(Field::location).value_or(0), SlotCounts::kMaxSlots)};
    place.take(variable.decorations);
    variable.decorations.set(Field::driver_location, place.slot);
    places_[deref.index] = scratch_.make<Place>(place);
  }

  Place step(Place place, const Instr& deref) {
    const Type* parent = std::exchange(place.type, deref.type());
    if (const auto* member = deref.try_as<DerefStruct>()) {
      place.slot = counts_.member_location(parent, member->member(), place.slot);
      place.take(*parent->members[member->member()].decorations);
    } else if (std::exchange(place.needs_vertex, false)) {
      place.vertex = b_->u2u(deref.src(1), 32);
    } else if (parent->is(TypeKind::vector)) {
      place.type = parent;
      place.element = b_->u2u(deref.src(1), 32);
    } else {
      step_slots(place, parent, deref.src(1));
    }
    return place;
  }

  void step_slots(Place& place, const Type* parent, Def* index) {
    const uint32_t stride = counts_.of(place.type);
    const uint32_t length = counts_.of(parent);
    if (const auto known = index->as_constant(); known && *known < parent->length.value) {
      place.slot += *known * stride;
      return;
    }
    Def* slots = b_->u2u(index, 32);
    if (stride != 1) slots = b_->imul(slots, b_->imm32(stride));
    place.end = std::max(place.end, place.slot + length);
    place.offset = place.offset ? b_->iadd(place.offset, slots) : slots;
  }

  /// Calls `visit(place, first, count)` for the components in each slot of a vector.
  template <class Visit>
  static void for_each_slot(Place place, Shape shape, Visit visit) {
    const unsigned per_slot = shape.bits == 64 ? 2 : 4;
    for (unsigned first = 0; first < shape.components; first += per_slot, ++place.slot, place.component = 0)
      visit(place, first, std::min(per_slot, shape.components - first));
  }

  static Place at_component(Place place, uint32_t index) {
    const uint32_t word = place.component + index * (place.type->shape.bits == 64 ? 2 : 1);
    place.slot += word / 4;
    place.component = word % 4;
    return place;
  }

  Instr* emit(Op op, Shape shape, std::initializer_list<Def*> leading, const Place& place) {
    std::array<Def*, 3> srcs{};
    size_t count = 0;
    for (Def* src : leading) {
      if (src) srcs[count++] = src;
    }
    srcs[count++] = place.offset ? place.offset : b_->imm32(0);
    const uint32_t range = place.offset && place.end > place.slot ? place.end - place.slot : 1;
    Instr* instr = b_->emit(op, shape, {}, {},
                            {place.slot, place.component, range, static_cast<uint32_t>(place.builtin),
                             static_cast<uint32_t>(place.qualifiers), static_cast<uint32_t>(place.type->base)},
                            std::span(srcs).first(count));
    if (uint32_t* blend = instr->find(Index::blend_index))
      *blend = place.variable->decorations.get(Field::index).value_or(0);
    return instr;
  }

  bool is_interpolated(const Place& place) const {
    constexpr Qualifier kNever = Qualifier::flat | Qualifier::per_primitive | Qualifier::per_vertex;
    return stage_ == Stage::fragment && is_float(place.type->base) && place.type->base != BaseType::float64 &&
           !has(place.qualifiers, kNever);
  }

  Def* barycentric(const Place& place, const Instr& load) {
    const Qualifier kind = place.qualifiers & Qualifier::no_perspective;
    if (load.op == Op::interp_deref_at_sample) return b_->load_barycentric_at_sample(load.src(1), {kind});
    if (load.op == Op::interp_deref_at_offset) return b_->load_barycentric_at_offset(b_->f2f(load.src(1), 32), {kind});
    if (load.op == Op::load_deref && has(place.qualifiers, Qualifier::sample))
      return b_->load_barycentric_sample({kind});
    const bool at_centroid = load.op == Op::interp_deref_at_centroid || has(place.qualifiers, Qualifier::centroid);
    return at_centroid ? b_->load_barycentric_centroid({kind}) : b_->load_barycentric_pixel({kind});
  }

  // The op of a load, and the source ahead of its offset.
  std::pair<Op, Def*> load_form(const Place& place, const Instr& load) {
    if (place.variable->mode == Mode::shader_out) {
      const bool per_primitive = has(place.qualifiers, Qualifier::per_primitive);
      if (!place.vertex) return {Op::load_output, nullptr};
      return {per_primitive ? Op::load_per_primitive_output : Op::load_per_vertex_output, place.vertex};
    }
    if (load.op == Op::interp_deref_at_vertex) return {Op::load_per_vertex_input, load.src(1)};
    if (place.vertex) return {Op::load_per_vertex_input, place.vertex};
    if (is_interpolated(place)) return {Op::load_interpolated_input, barycentric(place, load)};
    return {Op::load_input, nullptr};
  }

  Def* load(const Place& place, const Instr& load) {
    require(!load.shape.is_pointer(), "an input or output cannot hold a pointer");
    const auto form = load_form(place, load);
    const Shape shape = place.type->shape;
    const auto known = place.element ? place.element->as_constant() : std::nullopt;
    if (known && *known < shape.components)
      return emit(form.first, shape.bits, {form.second}, at_component(place, *known));

    std::array<AluSrc, kMaxComponents> parts;
    for_each_slot(place, shape, [&](const Place& part, unsigned first, unsigned count) {
      Def* value = emit(form.first, {shape.bits, count}, {form.second}, part);
      for (unsigned i = 0; i < count; ++i) parts[first + i] = {value, i};
    });
    Def* whole = parts[0].def->shape == shape ? parts[0].def : b_->vec(std::span(parts).first(shape.components));
    return place.element ? b_->vector_extract(whole, place.element) : whole;
  }

  void store_slot(const Place& place, Def* value, uint32_t mask) {
    const bool per_primitive = has(place.qualifiers, Qualifier::per_primitive);
    const Op arrayed = per_primitive ? Op::store_per_primitive_output : Op::store_per_vertex_output;
    *emit(place.vertex ? arrayed : Op::store_output, {}, {value, place.vertex}, place)->find(Index::write_mask) = mask;
  }

  Def* store(const Place& place, const StoreDeref& store) {
    require(place.variable->mode == Mode::shader_out && !store.value()->shape.is_pointer(),
            "only numbers can be stored, and only to outputs");
    if (!place.element) {
      for_each_slot(place, place.type->shape, [&](const Place& part, unsigned first, unsigned count) {
        const uint32_t mask = store.write_mask() >> first & bit_mask(count);
        if (mask != 0) store_slot(part, b_->channels(store.value(), first, count), mask);
      });
      return removed(*b_);
    }
    // Other invocations may be writing the other components, so they are not read and written back.
    const auto known = place.element->as_constant();
    for (unsigned i = 0; i < place.type->shape.components; ++i) {
      if (known && *known != i) continue;
      if (!known) b_->push_if(b_->ieq(place.element, b_->imm32(i)));
      store_slot(at_component(place, i), store.value(), store.write_mask());
      if (!known) b_->pop();
    }
    return removed(*b_);
  }

  Stage stage_;
  SlotCounts& counts_;
  Arena& scratch_;
  std::span<Place*> places_;
  Builder* b_ = nullptr;
};

}  // namespace

bool lower_io(Shader& shader) {
  const Stage stage = shader.entry_point().stage;
  bool progress = lower_variable_initializers(shader, kIoModes);
  progress |= lower_var_copies(shader, kIoModes);
  Arena scratch(shader.memory());
  SlotCounts counts(scratch);
  for (Function* function : shader.functions) {
    IoLowering lowering(*function, stage, counts, scratch);
    const bool changed = rewrite(*function, [&](Builder& b, Instr& instr) -> Def* { return lowering.lower(b, instr); });
    for (const Block& block : function->blocks()) lowering.check_exit(block);
    if (changed) remove_dead_derefs(*function);
    progress |= changed;
  }
  return progress;
}

}  // namespace spinir::nir
