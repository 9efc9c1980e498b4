#pragma once

#include <string>
#include <string_view>

#include "spinir/nir/shader.h"

namespace spinir::nir {

/// The whole shader in Mesa's syntax, extended so that parse() loses nothing.
std::string print(const Shader& shader);

/// One instruction on one line, for messages.
std::string print(const Function& function, const Instr& instr);

/// Reads what print() writes, or a shorter hand-written form, and validates it. Errors carry a line and a column.
ShaderPtr parse(std::string_view text, Memory* memory = std::pmr::new_delete_resource());

}  // namespace spinir::nir
