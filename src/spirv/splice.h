#pragma once

#include <optional>
#include <string>
#include <vector>

#include "spirv/module.h"

/// Adds instructions to a finished module.
namespace spinir::spv {

/// Appends an instruction, whose last operand may be a string.
void emit(std::vector<uint32_t>& words, Op opcode, const std::vector<uint32_t>& operands,
          std::optional<std::string_view> text = std::nullopt);

/// The first instruction after the execution modes, before which an OpString may stand.
Instruction start_of_debug_section(const Module& module);

/// `words` are in the host's byte order.
void add_strings(std::vector<uint32_t>& words, std::span<const std::string> strings);

}  // namespace spinir::spv
