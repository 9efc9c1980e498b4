#pragma once

#include "vtn/translator.h"

// Kinds of operand and result that several families of instructions share.
namespace spinir::vtn {

/// A 32-bit float scalar or vector.
inline Def* float32(Translator& t, Id id, unsigned components = 1) {
  return t.value(id, nir::vector_type(BaseType::float32, components)).def;
}

/// For a result of integer type, whose size the module chooses.
inline void define_integer(Translator& t, spv::Instruction op, Def* def) {
  const Type* type = t.type(op.result_type_id());
  require(type->is_scalar_or_vector() && is_integer(type->base), "the result must be an integer, not ", type);
  require(type->shape.components == def->num_components(), "the result needs ", def->num_components(), " components");
  t.define(op.result_id(), type, t.b.u2u(def, type->shape.bits));
}

/// A scalar or vector operand that has the type of the result.
inline Def* carried(Translator& t, spv::Instruction op, Id id) {
  t.value(id, t.type(op.result_type_id()));
  return t.scalar_or_vector(id).def;
}

/// What a pointer's decorations, and those of the chain that made it, say of an access through it.
inline Access access_of(Translator& t, const Value& pointer) {
  spv::Operands none;
  return t.memory_operands(none, pointer).access;
}

/// The deref of a pointer operand that must point to a type of this kind.
inline Def* pointer_to(Translator& t, Id id, TypeKind kind) {
  Def* deref = t.deref(t.pointer(id));
  require(deref->type()->is(kind), "%", id, " must point to a type of kind ", kind, ", not to ", deref->type());
  return deref;
}

/// The first `count` components of a value that may have more.
inline Def* first_components(Translator& t, Def* def, unsigned count, const char* role) {
  if (def->num_components() == count) return def;
  require(def->num_components() > count, role, " needs ", count, " components");
  return t.b.channels(def, 0, count);
}

}  // namespace spinir::vtn
