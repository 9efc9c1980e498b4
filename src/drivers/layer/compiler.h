#pragma once

#include <span>
#include <string>
#include <vector>

#include "backend/spirv/target.h"
#include "pipe/vulkan/api.h"

namespace spinir::layer {

using Words = std::vector<uint32_t>;

/// One shader, as a pipeline's stage or a shader object names it.
struct Source {
  std::span<const uint32_t> words;
  VkShaderStageFlagBits stage;
  const char* entry_point;
  const VkSpecializationInfo* specialization;
};

/// Recompiles the shaders of one device, with the settings that the environment had when it was made. Thread-safe.
class Compiler {
 public:
  explicit Compiler(backend::spirv::Target enabled);

  /// The specialised entry point, under its old name. Empty if it cannot be had, and then the reason was logged.
  Words recompile(const Source& source) const;
  /// Logs and counts a shader that does not go through spinir.
  void refuse(const std::string& reason) const;

  /// Whether a refusal fails the call, rather than passing the original on.
  const bool strict;

 private:
  Words attempt(const Source& source) const;

  backend::spirv::Target enabled_;
  bool optimize_;
  std::string dump_directory_;
};

}  // namespace spinir::layer
