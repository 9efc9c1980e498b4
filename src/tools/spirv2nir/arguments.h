#pragma once

#include <optional>
#include <string>
#include <vector>

namespace spinir::spirv2nir {

struct Arguments {
  std::string input;
  std::string output = "-";
  std::optional<std::string> stage;
  std::optional<std::string> entry;
  std::vector<std::string> spec;
  bool opengl = false;
  bool library = false;
  bool open_spec = false;
  bool debug_info = false;
  bool info = false;
};

/// Exits after --help or a mistake.
Arguments parse_arguments(int argc, char** argv);

}  // namespace spinir::spirv2nir
