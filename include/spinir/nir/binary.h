#pragma once

#include <cstddef>
#include <span>

#include "spinir/nir/shader.h"

namespace spinir::nir {

/// The shader as bytes for a cache. Shaders that print the same give the same bytes.
Vector<std::byte> serialize(const Shader& shader);

/// Returns null, a clean miss, if the bytes are damaged or come from another build. The result is valid.
ShaderPtr deserialize(std::span<const std::byte> bytes, Memory* memory = std::pmr::new_delete_resource());

}  // namespace spinir::nir
