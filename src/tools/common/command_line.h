#pragma once

#include <CLI/CLI.hpp>

namespace spinir::tools {

/// Adds --version and parses. After help or the version it exits with 0, and after a mistake with 1.
void parse_command_line(CLI::App& app, int argc, char** argv);

}  // namespace spinir::tools
