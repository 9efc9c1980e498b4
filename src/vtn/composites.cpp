#include <algorithm>

#include "vtn/declarations.h"
#include "vtn/work_items.h"

namespace spinir::vtn {
namespace {

using Indexes = std::span<const uint32_t>;

void require_part(const Type* whole, uint32_t index) {
  const bool has_parts = whole->is_indexable() || whole->is(TypeKind::struct_);
  require(has_parts && (index < whole->num_children() || whole->length.open), whole, " has no part ", index);
}

// Both walks stop at a vector or cooperative matrix, and leave its index in `indexes`.

Def* walk_stored(Translator& t, Def* deref, Indexes& indexes) {
  for (; !indexes.empty() && !deref->type()->is(TypeKind::cooperative_matrix); indexes = indexes.subspan(1)) {
    require_part(deref->type(), indexes[0]);
    deref = t.deref_child(deref, indexes[0]);
  }
  require(indexes.size() <= 1, "there are too many indexes");
  return deref;
}

uint32_t walk_leaves(const Type*& type, Indexes& indexes) {
  uint32_t first = 0;
  for (; !indexes.empty(); indexes = indexes.subspan(1)) {
    require_part(type, indexes[0]);
    if (type->is(TypeKind::vector)) break;
    first += leaves_before(type, indexes[0]);
    type = type->child(indexes[0]);
  }
  require(indexes.size() <= 1, "there are too many indexes");
  return first;
}

[[gnu::noinline]] Value extract_stored(Translator& t, Def* whole, Indexes indexes) {
  Def* deref = walk_stored(t, whole, indexes);
  const Type* type = deref->type();
  if (!indexes.empty()) return {type->element, t.b.cmat_extract(type->element->shape, deref, t.b.imm32(indexes[0]))};
  return is_stored(type) ? Value(type, deref) : t.load(deref, type);
}

Value extract(Translator& t, const Value& whole, Indexes indexes) {
  if (is_stored(whole.type)) return extract_stored(t, whole.def, indexes);
  const Type* type = whole.type;
  const uint32_t first = walk_leaves(type, indexes);
  if (!type->is_leaf()) return {type, whole.leaves + first};
  Def* leaf = whole.defs()[first];
  return indexes.empty() ? Value(type, leaf) : Value(type->child(0), t.b.channel(leaf, indexes[0]));
}

Value insert(Translator& t, const Value& whole, Id object, Indexes indexes) {
  if (is_stored(whole.type)) {
    const Value result = t.load(whole.def, whole.type);
    Def* deref = walk_stored(t, result.def, indexes);
    if (indexes.empty()) {
      t.store(deref, t.value(object));
    } else {
      Def* element = t.value(object, deref->type()->element).def;
      t.b.cmat_insert(deref, element, deref, t.b.imm32(indexes[0]));
    }
    return result;
  }
  const Type* type = whole.type;
  const uint32_t first = walk_leaves(type, indexes);
  Value part = t.value(object, indexes.empty() ? type : type->child(0));
  if (!indexes.empty()) part = {type, t.b.vector_insert(whole.defs()[first], part.def, indexes[0])};
  if (whole.type->is_leaf()) return {whole.type, part.def};
  const std::span<Def*> leaves = t.scratch.copy(whole.defs());
  std::ranges::copy(part.defs(), leaves.begin() + first);
  return {whole.type, leaves.data()};
}

Def* construct_vector(Translator& t, const Type* type, std::span<const Id> ids) {
  std::array<nir::AluSrc, nir::kMaxComponents> components;
  unsigned count = 0;
  for (const Id id : ids) {
    const Value& part = t.scalar_or_vector(id);
    require(part.type->base == type->base, "a constituent of type ", part.type, " does not fit ", type);
    require(count + part.def->num_components() <= type->length.value, "there are too many components for ", type);
    for (unsigned i = 0; i < part.def->num_components(); ++i) components[count++] = {part.def, i};
  }
  require(count == type->length.value, "there are too few components for ", type);
  return t.b.vec(std::span(components).first(count));
}

// `part(i)` gives the id of each constituent.
template <class Part>
Value construct_aggregate(Translator& t, const Type* type, const Part& part) {
  if (is_stored(type)) {
    Def* temporary = t.temporary(type);
    for (uint32_t i = 0; i < type->num_children(); ++i) {
      const Value& value = t.value(part(i));
      t.store(t.deref_child(temporary, i), value);
    }
    return {type, temporary};
  }
  const std::span<Def*> leaves = t.scratch.array<Def*>(type->leaves);
  auto next = leaves.begin();
  for (uint32_t i = 0; i < type->num_children(); ++i)
    next = std::ranges::copy(t.value(part(i), type->child(i)).defs(), next).out;
  return {type, leaves.data()};
}

Value fill_matrix(Translator& t, const Type* type, Id element) {
  Def* temporary = t.temporary(type);
  t.b.cmat_construct(temporary, t.value(element, type->element).def);
  return {type, temporary};
}

Value fill_array(Translator& t, const Type* type, Id element) {
  Def* temporary = t.temporary(type);
  const Value& value = t.value(element);
  Def* count = type->length.open ? t.b.u2u(t.b.constant(*type->length.open), 32) : t.b.imm32(type->length.value);
  t.b.for_range(count, [&](Def* i) { t.store(t.b.deref_array(temporary, i), value); });
  return {type, temporary};
}

const Type* composite_result(Translator& t, spv::Instruction op) {
  const Type* type = t.type(op.result_type_id());
  require(type->is_indexable() || type->is(TypeKind::struct_) || type->is(TypeKind::cooperative_matrix),
          "the result type must be a composite");
  return type;
}

// The value under the result's own type, which may differ in layout and names.
void define_as_result(Translator& t, spv::Instruction op, const Value& value) {
  const Type* type = t.type(op.result_type_id());
  t.require_same_type(value.type, type);
  t.define(op.result_id(), Value(type, value.def, value.access));
}

}  // namespace

[[gnu::flatten]] void handle(Translator& t, spv::CompositeExtract op) {
  if (t.is_kernel() && op.indexes().size() == 1 && op.indexes()[0] >= 3) {
    if (const auto beyond = value_past_last_dimension(t, op.composite())) {
      const Type* type = t.vector(op.composite()).type->child(0);
      return define_as_result(t, op, {type, t.b.imm(type->shape, *beyond)});
    }
  }
  define_as_result(t, op, extract(t, t.value(op.composite()), op.indexes()));
}

void handle(Translator& t, spv::CompositeInsert op) {
  define_as_result(t, op, insert(t, t.value(op.composite()), op.object(), op.indexes()));
}

void handle(Translator& t, OneOf<spv::CopyObject, spv::CopyLogical> op) {
  if (const TexelPointer* texel = t.texel_pointer(op.operand())) return t.define(op.result(), *texel);
  define_as_result(t, op, t.value(op.operand()));
}

void handle(Translator& t, spv::ExpectKHR op) { define_as_result(t, op, t.scalar_or_vector(op.value())); }

void handle(Translator& t, spv::CompositeConstruct op) {
  const Type* type = composite_result(t, op);
  const std::span<const Id> ids = op.constituents();
  if (type->is(TypeKind::vector)) return t.define(op.result(), type, construct_vector(t, type, ids));
  const bool is_matrix = type->is(TypeKind::cooperative_matrix);
  require(ids.size() == (is_matrix ? 1 : type->num_children()), type, " cannot be made of ", ids.size(),
          " constituents");
  t.define(op.result(),
           is_matrix ? fill_matrix(t, type, ids[0]) : construct_aggregate(t, type, [&](uint32_t i) { return ids[i]; }));
}

void handle(Translator& t, spv::CompositeConstructReplicateEXT op) {
  const Type* type = composite_result(t, op);
  if (type->is(TypeKind::vector)) {
    Def* scalar = t.value(op.value(), type->child(0)).def;
    t.define(op.result(), type, t.b.swizzle({scalar, nir::Swizzle::splat(0), type->length.value}));
  } else if (type->is(TypeKind::cooperative_matrix)) {
    t.define(op.result(), fill_matrix(t, type, op.value()));
  } else if (type->is(TypeKind::array) && is_stored(type)) {
    t.define(op.result(), fill_array(t, type, op.value()));
  } else {
    t.define(op.result(), construct_aggregate(t, type, [&](uint32_t) { return op.value(); }));
  }
}

void handle(Translator& t, spv::VectorShuffle op) {
  const Type* type = t.type(op.result_type());
  const Value& a = t.vector(op.vector_1());
  const Value& b = t.vector(op.vector_2());
  const Indexes indexes = op.components();
  require(type->is(TypeKind::vector) && type->length.value == indexes.size() && a.type->base == type->base &&
              b.type->base == type->base,
          "the operands do not fit the result type ", type);

  const unsigned count = a.def->num_components();
  std::array<nir::AluSrc, nir::kMaxComponents> components;
  nir::Swizzle swizzle;
  bool has_one_source = true;
  for (unsigned i = 0; i < indexes.size(); ++i) {
    // An undefined component may be any other.
    const uint32_t index = indexes[i] == UINT32_MAX ? 0 : indexes[i];
    require(index < count + b.def->num_components(), "component ", index, " is out of range");
    components[i] = index < count ? nir::AluSrc(a.def, index) : nir::AluSrc(b.def, index - count);
    swizzle.set(i, components[i].swizzle[0]);
    has_one_source &= components[i].def == components[0].def;
  }
  t.define(op.result(), type,
           has_one_source ? t.b.swizzle({components[0].def, swizzle, type->length.value})
                          : t.b.vec(std::span(components).first(indexes.size())));
}

void handle(Translator& t, spv::VectorExtractDynamic op) {
  const Value& vector = t.vector(op.vector());
  // An index out of range gives an undefined value; the module is still valid.
  Def* index = t.int_scalar(op.index());
  Def* component = t.b.vector_extract(vector.def, index);
  if (const auto beyond = value_past_last_dimension(t, op.vector())) {
    Def* is_inside = t.b.ult(index, t.b.imm(index->shape, 3));
    component = t.b.bcsel(is_inside, component, t.b.imm(component->shape, *beyond));
  }
  define_as_result(t, op, {vector.type->child(0), component});
}

void handle(Translator& t, spv::VectorInsertDynamic op) {
  const Value& vector = t.vector(op.vector());
  Def* component = t.value(op.component(), vector.type->child(0)).def;
  define_as_result(t, op, {vector.type, t.b.vector_insert(vector.def, component, t.int_scalar(op.index()))});
}

void handle(Translator& t, spv::Select op) {
  const Type* type = t.type(op.result_type());
  Def* condition = t.boolean(op.condition()).def;
  const Value& a = t.value(op.object_1(), type);
  const Value& b = t.value(op.object_2(), type);
  require(condition->num_components() == 1 || condition->num_components() == type->shape.components,
          "the condition does not fit the result type");
  if (is_stored(type)) {
    Def* temporary = t.temporary(type);
    t.b.push_if(condition);
    t.store(temporary, a);
    t.b.next_arm();
    t.store(temporary, b);
    t.b.pop();
    return t.define(op.result(), type, temporary);
  }
  uint32_t at = 0;
  Value result = make_leaves(t, type, [&](const Type* leaf) {
    const uint32_t i = at++;
    return t.b.bcsel(condition, exact_leaf(a.defs()[i], leaf), exact_leaf(b.defs()[i], leaf));
  });
  // What restricts either pointer's accesses still does; a promise holds if both make it.
  constexpr Access kPromises = Access::restrict | Access::readonly | Access::writeonly;
  result.access = (a.access & b.access) | ((a.access | b.access) & ~kPromises);
  t.define(op.result(), result);
}

}  // namespace spinir::vtn
