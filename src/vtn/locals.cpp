#include "vtn/locals.h"

#include "spinir/nir/ssa_builder.h"
#include "vtn/declarations.h"

namespace spinir::vtn {

namespace {

void escape(const Translator& t, Id id) {
  if (LocalPointer* pointer = local_pointer(t, id)) pointer->root->escapes = true;
}

[[gnu::noinline]] void survey_variable(Translator& t, spv::Variable op) {
  t.current = op;
  const VariableOperands operands(t, op);
  if (is_stored(operands.pointee) || operands.pointer->mode != Mode::function_temp ||
      t.module.find(op.result(), spv::Decoration::Volatile))
    return;
  auto* pointer = t.scratch.make<LocalPointer>();
  *pointer = {pointer, operands.pointee, t.ssa->add_slots(operands.pointee->leaves), t.entry_block, {}, 0, false};
  t.add_slot(op.result(), Slot::local_pointer).object = pointer;
}

// Any doubt makes the local a variable; the handler of the chain then reports what is wrong.
[[gnu::noinline]] void survey_chain(Translator& t, spv::AccessChain op) {
  const LocalPointer* base = local_pointer(t, op.base());
  if (!base || base->root->escapes) return;
  t.current = op;
  LocalPointer part = *base;
  for (const Id id : op.indexes()) {
    const Type* whole = part.pointee;
    const auto index = t.try_literal(id);
    const bool has_parts = whole->is_indexable() || whole->is(TypeKind::struct_);
    if (!index || !has_parts || *index >= whole->num_children() || !is_integer(t.slot(id)->value.type->base))
      return escape(t, op.base());
    if (whole->is(TypeKind::vector)) {
      part.vector = whole->shape;
      part.component = *index;
    } else {
      part.first_slot += leaves_before(whole, *index);
    }
    part.pointee = whole->child(*index);
  }
  const Type* result = t.type(op.result_type());
  if (result->shape != Shape::pointer(Mode::function_temp) || !result->element ||
      !t.types.same_shape(result->element, part.pointee))
    return escape(t, op.base());
  t.add_slot(op.result(), Slot::local_pointer).object = t.scratch.make<LocalPointer>(part);
}

[[gnu::noinline]] void survey_extended(Translator& t, spv::ExtInst op) {
  t.current = op;
  if (extended_set(t, op.set()) == spv::ExtendedSet::ignored) return;
  for (const Id id : op.operands()) escape(t, id);
}

bool is_volatile(spv::Operands operands) {
  return has(operands.next_or_none<spv::MemoryAccess>(), spv::MemoryAccess::Volatile);
}

}  // namespace

void survey_locals(Translator& t, spv::Instruction op) {
  switch (op.opcode()) {
    case spv::Op::Variable: return survey_variable(t, op.as<spv::Variable>());
    case spv::Op::AccessChain:
    case spv::Op::InBoundsAccessChain: return survey_chain(t, op.as<spv::AccessChain>());
    case spv::Op::Load:
      if (is_volatile(op.as<spv::Load>().memory_access())) escape(t, op.as<spv::Load>().pointer());
      return;
    case spv::Op::Store:
      if (is_volatile(op.as<spv::Store>().memory_access())) escape(t, op.as<spv::Store>().pointer());
      return escape(t, op.as<spv::Store>().object());
    case spv::Op::ExtInst: return survey_extended(t, op.as<spv::ExtInst>());
    default:
      // A literal that looks like a local's id costs only the promotion.
      for (const uint32_t word : op.words().subspan(op.info().result_word + 1)) escape(t, word);
  }
}

Value load_local(Translator& t, const LocalPointer& pointer, const Type* type) {
  t.require_same_type(pointer.pointee, type);
  nir::Block& block = *t.b.cursor.block;
  uint32_t slot = pointer.first_slot;
  if (!pointer.vector.empty()) return {type, t.b.channel(t.ssa->read(slot, block, pointer.vector), pointer.component)};
  return make_leaves(t, type, [&](const Type* leaf) { return t.ssa->read(slot++, block, leaf->shape); });
}

void store_local(Translator& t, const LocalPointer& pointer, const Value& value) {
  t.require_same_type(value.type, pointer.pointee);
  nir::Block& block = *t.b.cursor.block;
  const uint32_t slot = pointer.first_slot;
  if (!pointer.vector.empty()) {
    Def* old = t.ssa->read(slot, block, pointer.vector);
    return t.ssa->write(slot, block, t.b.vector_insert(old, value.def, unsigned{pointer.component}));
  }
  uint32_t leaf = 0;
  for_each_leaf(value.type, [&](const Type* type) {
    t.ssa->write(slot + leaf, block, exact_leaf(value.defs()[leaf], type));
    ++leaf;
  });
}

void handle(Translator& t, OneOf<spv::Variable, spv::UntypedVariableKHR> op) {
  if (const LocalPointer* pointer = promoted_pointer(t, op.result())) {
    if (op.initializer() == 0) return;
    t.constant(op.initializer());
    return store_local(t, *pointer, t.value(op.initializer()));
  }
  const VariableOperands operands(t, op);
  require(operands.pointer->mode == Mode::function_temp,
          "a variable inside a function must be in the Function storage class");
  nir::Variable* variable = make_variable(t, operands);
  t.define(op.result(), Value(operands.pointer, t.b.deref_var(variable), variable->decorations.access));
}

}  // namespace spinir::vtn
