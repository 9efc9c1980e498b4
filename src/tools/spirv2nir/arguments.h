#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tools/common/graphs.h"

namespace spinir::spirv2nir {

enum class Output : uint8_t { nir, dot, spirv, ptx, reflection, info, stripped };

struct Arguments {
  std::vector<std::string> inputs;
  bool is_batch = false;  ///< Whether there are several inputs, or a directory.
  unsigned jobs = 0;      ///< Zero is one for each processor.
  std::optional<std::string> output;
  std::optional<std::string> stage;
  std::optional<std::string> entry;
  tools::NodeNames nodes;
  std::vector<std::string> spec;
  bool opengl = false;
  bool library = false;
  bool open_spec = false;
  bool debug_info = false;
  std::optional<std::string> wrap;
  bool optimize = false;
  std::string passes;
  bool print_passes = false;
  bool time_passes = false;
  Output kind = Output::nir;
  std::optional<unsigned> vulkan_minor;
  std::optional<std::string> gpu;
};

/// Exits after --help or a mistake.
Arguments parse_arguments(int argc, char** argv);

}  // namespace spinir::spirv2nir
