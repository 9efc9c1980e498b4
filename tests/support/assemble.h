#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace spinir::test {

/// The words of the header that a test may choose.
struct AssembleOptions {
  /// The generator's id in the high half and its version in the low half. By default, the assembler's own.
  std::optional<uint32_t> generator = std::nullopt;
  /// 0x00010600 is SPIR-V 1.6.
  uint32_t version = 0x00010600;
};

/// Assembles SPIR-V text without validating it. Numeric ids are kept. Throws std::runtime_error on a syntax error.
std::vector<uint32_t> assemble(std::string_view text, const AssembleOptions& options = {});

/// The module as text, with ids named after what they define.
std::string disassemble(std::span<const uint32_t> words);

}  // namespace spinir::test
