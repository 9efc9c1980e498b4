#pragma once

#include "vtn/translator.h"

// A small local that is only loaded and stored, whole or at constant indices, never becomes a variable: each of its
// leaves is a slot of the SSA builder.
namespace spinir::vtn {

struct LocalPointer {
  LocalPointer* root;
  const Type* pointee;
  uint32_t first_slot;
  uint32_t function;  ///< Its entry_block.
  Shape vector;       ///< Of the slot, if this points to one `component` of it.
  uint8_t component;
  bool escapes;  ///< Of a root.
};

/// Call it on each instruction of a function before any is translated; on the phis last, since they look ahead.
void survey_locals(Translator& t, spv::Instruction op);

/// Null unless the id points into a small local of this function, which may yet escape.
inline LocalPointer* local_pointer(const Translator& t, Id id) {
  const Slot* slot = t.slot(id);
  auto* pointer = slot && slot->kind == Slot::local_pointer ? static_cast<LocalPointer*>(slot->object) : nullptr;
  return pointer && pointer->function == t.entry_block ? pointer : nullptr;
}

/// Null unless the id points into a local that is kept in SSA form.
inline const LocalPointer* promoted_pointer(const Translator& t, Id id) {
  const LocalPointer* pointer = local_pointer(t, id);
  return pointer && !pointer->root->escapes ? pointer : nullptr;
}

Value load_local(Translator& t, const LocalPointer& pointer, const Type* type);
void store_local(Translator& t, const LocalPointer& pointer, const Value& value);

}  // namespace spinir::vtn
