#pragma once

#include <string_view>

#include "spinir/nir/enums.h"

namespace spinir::tools {

/// Takes Mesa's short and long names and NIR's own, in any case. Throws an Error that lists the short ones.
nir::Stage parse_stage(std::string_view name);

/// Such as "vs".
std::string_view short_name(nir::Stage stage);

}  // namespace spinir::tools
