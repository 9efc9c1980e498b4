#include "nir/lower/io_layout.h"

#include "spinir/util/error.h"

namespace spinir::nir {
namespace {

uint32_t checked(uint64_t slots) {
  if (slots > SlotCounts::kMaxSlots)
    fail(ErrorCode::limit, "an input or output takes more slots than the limit of ", SlotCounts::kMaxSlots);
  return slots;
}

}  // namespace

Qualifier io_qualifiers(const Variable& variable) {
  Qualifier qualifiers = variable.decorations.qualifiers;
  const Type* type = variable.type->without_arrays();
  constexpr Qualifier kOfWholeBlocks =
      Qualifier::patch | Qualifier::per_primitive | Qualifier::per_task | Qualifier::per_vertex;
  if (!type->members.empty()) qualifiers |= type->members[0].decorations->qualifiers & kOfWholeBlocks;
  const Builtin builtin = variable.decorations.builtin;
  if (builtin == Builtin::tess_level_inner || builtin == Builtin::tess_level_outer) qualifiers |= Qualifier::patch;
  if (builtin >= Builtin::primitive_point_indices && builtin <= Builtin::cull_primitive)
    qualifiers |= Qualifier::per_primitive;
  return qualifiers;
}

bool is_arrayed_io(const Variable& variable, Stage stage) {
  const Qualifier qualifiers = io_qualifiers(variable);
  if (!variable.type->is(TypeKind::array) || has(qualifiers, Qualifier::patch | Qualifier::per_task)) return false;
  if (stage == Stage::tess_ctrl) return true;
  if (variable.mode == Mode::shader_out)
    return stage == Stage::mesh && variable.decorations.builtin != Builtin::primitive_indices;
  return stage == Stage::tess_eval || stage == Stage::geometry || has(qualifiers, Qualifier::per_vertex);
}

uint32_t SlotCounts::of(const Type* type) {
  if (type->is(TypeKind::struct_)) return starts(type).back().slot;
  if (type->is_leaf()) return type->shape.bits == 64 && type->shape.components > 2 ? 2 : 1;
  if (type->length.open) fail(ErrorCode::unsupported, "the length of the input or output ", type, " is not settled");
  require(type->is_indexable(), "an input or output cannot have the type ", type);
  return checked(uint64_t{type->length.value} * of(type->element));
}

uint32_t SlotCounts::member_location(const Type* type, uint32_t member, uint32_t location) {
  const Start start = starts(type)[member];
  return checked(uint64_t{start.slot} + (start.is_absolute ? 0 : location));
}

std::span<const SlotCounts::Start> SlotCounts::starts(const Type* type) {
  if (const auto found = starts_.find(type); found != starts_.end()) return found->second;
  const std::span<Start> result = scratch_.array<Start>(type->members.size() + 1);
  Start next{};
  for (size_t i = 0; i < type->members.size(); ++i) {
    if (const auto own = type->members[i].decorations->get(Field::location)) next = {checked(*own), true};
    result[i] = next;
    const uint32_t count = of(type->members[i].type);
    next.slot = checked(next.slot + count);
    result.back().slot = checked(result.back().slot + count);
  }
  return starts_[type] = result;
}

}  // namespace spinir::nir
