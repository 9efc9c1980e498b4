#pragma once

#include "vtn/translator.h"

namespace spinir::vtn {

constexpr nir::Semantics kAcquireRelease = nir::Semantics::acquire | nir::Semantics::release;

/// A kernel may compute its memory scopes and semantics as it runs. It then gets the strongest ones.
nir::Scope memory_scope(Translator& t, Id id);
/// `sequential` comes with `acquire` and `release`.
nir::Semantics memory_semantics(Translator& t, Id id);

}  // namespace spinir::vtn
