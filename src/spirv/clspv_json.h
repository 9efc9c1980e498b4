#pragma once

#include <string>

#include "spirv/clspv.h"

namespace spinir::spv::clspv {

/// docs/clspv.rst lists the keys. Bytes of a string that are not UTF-8 become U+FFFD.
std::string to_json(const Reflection& reflection);

}  // namespace spinir::spv::clspv
