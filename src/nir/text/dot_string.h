#pragma once

#include <string>
#include <string_view>

namespace spinir::nir::text {

/// A quoted Graphviz label that shows the text as it is.
std::string dot_string(std::string_view text);

}  // namespace spinir::nir::text
