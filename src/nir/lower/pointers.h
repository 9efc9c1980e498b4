#pragma once

#include "nir/lower/derefs.h"

namespace spinir::nir {

/// What the lowering of one function needs to know of the whole shader.
struct PointerLowering {
  /// Whether a parameter or result of this type becomes a number. A pointer to what has no bytes does not.
  bool lowers(const Type* type) const {
    return type->is(TypeKind::pointer) && modes.contains(type->mode) && !(type->element && holds_opaque(type->element));
  }

  const AddressFormats& formats;
  Modes modes;            ///< Those that have a format.
  Modes generic_targets;  ///< Those that generic pointers can point into.
  TypeSearch& holds_opaque;
};

/// Replaces the pointers in a function's body. The signatures of all functions must still be the old ones.
bool lower_pointers(Function& function, const PointerLowering& lowering, bool is_entry);

}  // namespace spinir::nir
