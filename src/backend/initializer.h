#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "spinir/nir/shader.h"

namespace spinir::backend {

/// Takes the offset and the size of an address in an initializer, and its constant.
using AddressHandler = std::function<void(uint64_t, uint32_t, const nir::Constant&)>;

/// Writes the rest of a variable's initializer at the start of `bytes`, which are zero. Unlike
/// nir::write_constant(), it takes cooperative matrices, and gives open constants their defaults.
void write_initializer(std::span<uint8_t> bytes, const nir::Variable& variable, const AddressHandler& on_address);

}  // namespace spinir::backend
