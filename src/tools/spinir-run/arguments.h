#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "pipe/device.h"
#include "tools/common/graphs.h"

namespace spinir::run {

/// The command line. The lists hold SLOT=TEXT.
struct Arguments {
  std::string input;
  std::optional<std::string> entry;
  std::vector<std::string> spec;
  std::optional<std::string> wrap;
  std::string passes;
  std::string device = "interp";
  pipe::ShaderOptions options;
  bool list_devices = false;
  bool list_slots = false;
  bool time = false;

  std::string groups;
  std::string global;
  std::string local;
  std::string offset;

  tools::NodeNames nodes;
  std::optional<uint64_t> scratch;
  bool trace = false;

  std::vector<std::string> buffers;
  std::vector<std::string> values;
  std::vector<std::string> zeros;
  std::vector<std::string> local_memory;
  std::vector<std::string> images;
  std::vector<std::string> blanks;
  std::vector<std::string> formats;
  std::vector<std::string> samplers;
  std::vector<std::string> saves;
  std::vector<std::string> prints;  ///< SLOT alone will do.
};

/// Exits after help or a mistake.
Arguments parse_arguments(int argc, char** argv);

}  // namespace spinir::run
