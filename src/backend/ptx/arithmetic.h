#pragma once

#include "spinir/nir/shader.h"

namespace spinir::backend::ptx {

/// Leaves only the ALU ops that PTX has: scalars of 32 or 64 bits, apart from moves and conversions.
void lower_arithmetic(nir::Shader& shader);

/// True for the common ops that are written as they are, whatever their size.
bool has_plain_instruction(nir::Op op);

}  // namespace spinir::backend::ptx
