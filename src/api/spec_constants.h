#pragma once

#include <cstdint>
#include <string_view>

#include "spinir/nir/enums.h"
#include "spirv/module.h"

namespace spinir::api {

/// A scalar constant with a SpecId.
struct SpecConstant {
  uint32_t id;
  nir::BaseType type;
  std::string_view name;  ///< Empty unless the module has one, and was indexed with names.
};

/// All that a module declares, used or not, in its order.
Vector<SpecConstant> spec_constants(const spv::Module& module, Memory* memory);

}  // namespace spinir::api
