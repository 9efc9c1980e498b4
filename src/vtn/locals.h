#pragma once

#include "vtn/translator.h"

// A small local that is only loaded and stored, whole or at constant indices, never becomes a variable: each of its
// leaves is a slot of the SSA builder.
namespace spinir::vtn {

struct LocalPointer;

/// Call it on each instruction of a function before any is translated; on the phis last, since they look ahead.
void survey_locals(Translator& t, spv::Instruction op);

/// Null unless the id points into a local that is kept in SSA form.
const LocalPointer* promoted_pointer(const Translator& t, Id id);

const Type* pointee_of(const LocalPointer& pointer);
Value load_local(Translator& t, const LocalPointer& pointer, const Type* type);
void store_local(Translator& t, const LocalPointer& pointer, const Value& value);

}  // namespace spinir::vtn
