#pragma once

#include "spinir/nir/shader.h"

namespace spinir::nir {

struct MediumpOptions {
  bool alu = true;
  bool derivatives = false;
};

/// Does 32-bit float arithmetic of relaxed precision in 16 bits. The optimiser removes the conversions in between.
bool lower_mediump(Shader& shader, const MediumpOptions& options = {});

}  // namespace spinir::nir
