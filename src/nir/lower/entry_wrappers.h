#pragma once

#include "spinir/nir/shader.h"

namespace spinir::nir {

/// Gives each entry point whose function is also called a new one that calls it, so that what is put at the top of an
/// entry point runs once. Says whether there was one.
bool wrap_called_entry_points(Shader& shader);

}  // namespace spinir::nir
