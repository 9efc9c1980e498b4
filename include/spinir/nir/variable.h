#pragma once

#include <cstdint>
#include <string_view>

#include "spinir/nir/type.h"

namespace spinir::nir {

/// Memory with a type. An array of blocks in Mode::ubo or Mode::ssbo is an array of descriptors. Blocks in
/// Mode::shared all start at the same address. A global with a Field::driver_location may be reached by that number
/// alone, so it stays as it is even when no deref names it.
struct Variable {
  const Type* type = nullptr;
  Mode mode{};
  Linkage linkage{};
  uint32_t index = 0;  ///< Below Shader::num_variables and unique there, for side arrays.
  std::string_view name;
  /// A local takes this value each time its function is entered.
  const Constant* initializer = nullptr;
  Decorations decorations;
};

/// Whether this is an input that asks for a fragment shader to run for each sample.
bool switches_on_sample_shading(const Variable& variable);

}  // namespace spinir::nir
