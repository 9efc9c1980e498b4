#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "spinir/context.h"
#include "spinir/util/error.h"

namespace spinir::tools {

/// A SPIR-V module from a file, and what messages about it need.
struct ModuleFile {
  /// Takes a binary in either byte order, or assembly. Assembly gets the version and the generator from the header
  /// comments that spirv-dis writes, and is SPIR-V 1.6 without them.
  void decode(std::string_view bytes);

  /// A message with the file, the word offset, the cause, the instruction and its source line, as far as they are
  /// known.
  std::string describe(const Error& error, std::string_view severity = "error") const;

  std::string path;                        ///< "-" is standard input.
  std::vector<uint32_t> words{};           ///< In the host's byte order.
  std::vector<uint32_t> assembly_lines{};  ///< The line of each instruction, where that is known.
};

/// Options for a context that prints its warnings about `file` on standard error.
spinir_context_options logging_to(ModuleFile& file);

/// Whether the bytes start like printed NIR, rather than like any form of SPIR-V.
bool is_nir_text(std::string_view bytes);

}  // namespace spinir::tools
