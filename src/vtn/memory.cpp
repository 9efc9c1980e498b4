// Loads, stores and copies.
#include <algorithm>

#include "vtn/declarations.h"
#include "vtn/locals.h"

namespace spinir::vtn {
namespace {

MemoryOperands for_child(const MemoryOperands& how, const Type* whole, uint32_t index) {
  MemoryOperands part = how;
  if (whole->is(TypeKind::struct_)) part.access |= whole->members[index].decorations->access;
  if (how.align != 0) {
    const uint64_t both = how.align | whole->child_offset(index);
    part.align = both & -both;
  }
  return part;
}

inline Def* load_leaf(Translator& t, Def* from, const MemoryOperands& how) {
  if (from->type()->is_handle() && from->mode() == Mode::uniform) return from;
  return t.b.load(from, {how.access, how.align, how.scope});
}

void load_leaves(Translator& t, Def* from, const MemoryOperands& how, Def**& next) {
  const Type* type = from->type();
  if (type->is_leaf()) {
    *next++ = load_leaf(t, from, how);
    return;
  }
  for (uint32_t i = 0; i < type->num_children(); ++i)
    load_leaves(t, t.deref_child(from, i), for_child(how, type, i), next);
}

void store_leaf(Translator& t, Def* to, Def* value, const MemoryOperands& how) {
  const uint32_t all_components = (1U << to->type()->shape.components) - 1;
  t.b.store_deref(to, exact_leaf(value, to->type()), {all_components, how.access, how.align, how.scope});
}

void store_leaves(Translator& t, Def* to, const MemoryOperands& how, Def* const*& next) {
  const Type* type = to->type();
  if (type->is_leaf()) return store_leaf(t, to, *next++, how);
  for (uint32_t i = 0; i < type->num_children(); ++i)
    store_leaves(t, t.deref_child(to, i), for_child(how, type, i), next);
}

[[gnu::noinline]] Value load_aggregate(Translator& t, Def* from, const Type* type, const MemoryOperands& how) {
  if (is_stored(type) || type->is(TypeKind::void_)) {
    Def* copy = t.temporary(type);
    t.b.copy_deref(copy, from, {.src_access = how.access, .src_align = how.align, .src_scope = how.scope});
    return {type, copy};
  }
  Def** const leaves = t.scratch.array<Def*>(type->leaves).data();
  Def** next = leaves;
  load_leaves(t, from, how, next);
  return {type, leaves};
}

[[gnu::noinline]] void store_aggregate(Translator& t, Def* to, const Value& value, const MemoryOperands& how) {
  if (is_stored(value.type)) {
    t.b.copy_deref(to, value.def, {how.access, how.align, how.scope});
    return;
  }
  Def* const* next = value.leaves;
  store_leaves(t, to, how, next);
}

void require_writable(const Def* pointer) {
  const Mode mode = pointer->mode();
  require(mode != Mode::shader_in && mode != Mode::system && mode != Mode::uniform && mode != Mode::ubo &&
              mode != Mode::push_const && mode != Mode::constant && mode != Mode::shader_record,
          "memory in ", mode, " cannot be written");
}

[[gnu::cold, gnu::noinline]] Value as_boolean(Translator& t, Def* number) {
  t.warn("an unsigned integer is stored through a pointer to a boolean");
  return {nir::vector_type(BaseType::bool_, number->num_components()), t.b.ine(number, t.b.imm32(0))};
}

// Early glslang stored the result of reading a boolean from a buffer without converting it.
Value as_boolean_if_needed(Translator& t, const Value& value, const Type* pointee) {
  if (!pointee || pointee->base != BaseType::bool_ || value.type->base != BaseType::uint32 ||
      !value.type->is_scalar_or_vector())
    return value;
  return as_boolean(t, value.def);
}

/// The pointers of OpCopyMemory or OpCopyMemorySized. One set of memory operands stands for both.
struct Copy {
  Copy(Translator& t, spv::CopyMemory op, spv::Operands operands)
      : target(t.pointer(op.target())), source(t.pointer(op.source())) {
    spv::Operands first = operands;
    write = t.memory_operands(operands, target);
    read = t.memory_operands(operands.empty() ? first : operands, source);
    write.access &= ~Access::visible;
    read.access &= ~Access::available;
    require_writable(target.def);
  }

  const Value& target;
  const Value& source;
  MemoryOperands write;
  MemoryOperands read;
};

}  // namespace

[[gnu::noinline]] void Translator::read_memory_operands(spv::Operands& operands, MemoryOperands& result) {
  using enum spv::MemoryAccess;
  const auto mask = operands.next<spv::MemoryAccess>();
  constexpr auto kKnown =
      Volatile | Aligned | Nontemporal | MakePointerAvailable | MakePointerVisible | NonPrivatePointer;
  if (has(mask, ~kKnown)) unsupported("the memory operand mask ", static_cast<uint32_t>(mask));
  if (has(mask, Volatile)) result.access |= Access::volatile_;
  if (has(mask, Nontemporal)) result.access |= Access::non_temporal;
  if (has(mask, NonPrivatePointer)) result.access |= Access::non_private;
  if (has(mask, Aligned)) {
    const uint32_t bytes = operands.next();
    if (!std::has_single_bit(bytes)) warn("an alignment of ", bytes, " is not a power of two");
    result.align = bytes & -bytes;
  }
  if (!has(mask, MakePointerAvailable | MakePointerVisible)) return;
  for (const auto& [bit, access] :
       {std::pair(MakePointerAvailable, Access::available), std::pair(MakePointerVisible, Access::visible)}) {
    if (!has(mask, bit)) continue;
    result.access |= access;
    result.scope = std::max(result.scope, scope(operands.next()));
  }
}

Def* Translator::temporary(const Type* temporary_type) {
  require(!is_unsized(temporary_type) && !temporary_type->is(TypeKind::void_), "a value cannot be of type ",
          temporary_type);
  return b.deref_var(b.function().add_local(type_in_mode(*this, temporary_type, Mode::function_temp)));
}

Value Translator::load(Def* from, const Type* as_type, const MemoryOperands& how) {
  require_same_type(from->type(), as_type);
  if (!as_type->is_leaf()) return load_aggregate(*this, from, as_type, how);
  return {as_type, load_leaf(*this, from, how), as_type->is_handle() ? how.access : Access::none};
}

void Translator::store(Def* to, const Value& stored, const MemoryOperands& how) {
  require_same_type(stored.type, to->type());
  require_writable(to);
  stored.type->is_leaf() ? store_leaf(*this, to, stored.def, how) : store_aggregate(*this, to, stored, how);
}

Value Translator::load(Id pointer_id, const Type* as_type, spv::Operands operands) {
  if (const LocalPointer* local = promoted_pointer(*this, pointer_id)) return load_local(*this, *local, as_type);
  if (const MatrixElement* element = matrix_element(pointer_id)) [[unlikely]] {
    require_same_type(element->matrix->type()->element, as_type);
    return {as_type, b.cmat_extract(as_type->shape, element->matrix, element->index)};
  }
  const Value& from = pointer(pointer_id);
  const MemoryOperands how = memory_operands(operands, from);
  return load(deref(from, as_type), as_type, how);
}

void Translator::store(Id pointer_id, const Value& stored, spv::Operands operands) {
  if (const LocalPointer* local = promoted_pointer(*this, pointer_id))
    return store_local(*this, *local, as_boolean_if_needed(*this, stored, local->pointee));
  if (const MatrixElement* element = matrix_element(pointer_id)) [[unlikely]] {
    require_same_type(stored.type, element->matrix->type()->element);
    require_writable(element->matrix);
    b.cmat_insert(element->matrix, stored.def, element->matrix, element->index);
    return;
  }
  const Value& to = pointer(pointer_id);
  const MemoryOperands how = memory_operands(operands, to);
  Def* target = deref(to, stored.type);
  store(target, as_boolean_if_needed(*this, stored, to.type->element), how);
}

// Loads and stores are a third of all instructions, so their common path is made one function.
[[gnu::flatten]] void handle(Translator& t, spv::Load op) {
  t.define(op.result(), t.load(op.pointer(), t.type(op.result_type()), op.memory_access()));
}

[[gnu::flatten]] void handle(Translator& t, spv::Store op) {
  t.store(op.pointer(), t.value(op.object()), op.memory_access());
}

void handle(Translator& t, spv::CopyMemory op) {
  const Copy copy(t, op, op.memory_access());
  Def* to = t.deref(copy.target, copy.source.type->element);
  Def* from = t.deref(copy.source, copy.target.type->element);
  if (!is_stored(from->type())) return t.store(to, t.load(from, from->type(), copy.read), copy.write);
  t.require_same_type(from->type(), to->type());
  require(!is_unsized(from->type()), "a run-time array cannot be copied");
  t.b.copy_deref(
      to, from,
      {copy.write.access, copy.write.align, copy.write.scope, copy.read.access, copy.read.align, copy.read.scope});
}

void handle(Translator& t, spv::CopyMemorySized op) {
  const Copy copy(t, op.as<spv::CopyMemory>(), op.memory_access());
  const Type* byte = nir::scalar_type(BaseType::uint8);
  Def* to = t.deref(copy.target, byte);
  Def* from = t.deref(copy.source, byte);
  t.b.memcpy_deref(
      to, from, t.int_scalar(op.size_()),
      {copy.write.access, copy.write.align, copy.write.scope, copy.read.access, copy.read.align, copy.read.scope});
}

}  // namespace spinir::vtn
