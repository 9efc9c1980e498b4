#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "spinir/nir/variable.h"

namespace spinir::nir {

/// Takes the offset and the size of an address in an initializer, and its constant.
using Relocate = std::function<void(uint64_t offset, uint32_t size, const Constant& address)>;

enum class OpenConstants : bool { refuse, take_defaults };

/// As write_constant(), but leaves each address to `relocate`.
void write_initializer(std::span<uint8_t> bytes, const Variable& variable, OpenConstants open,
                       const Relocate& relocate);

}  // namespace spinir::nir
