#pragma once

#include <cstdint>

#include "spirv/module.h"

namespace spinir::spv {

/// A place in the source text. A line of 0 means unknown.
struct SourceLine {
  Id file = 0;  ///< An OpString.
  uint32_t line = 0;
  uint32_t column = 0;
};

/// Updates `current` if the instruction is OpLine, DebugLine or something that ends them.
void follow_lines(const Module& module, Instruction instruction, SourceLine& current);

/// Gives an error the offset of the instruction at fault, unless it has one, and the source line in force there.
void locate(Error& error, const Module& module, Instruction at_fault);

}  // namespace spinir::spv
