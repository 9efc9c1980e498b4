#pragma once

#include <span>
#include <string>
#include <vector>

#include "tools/spinir-bench/measure.h"

namespace spinir::bench {

/// An entry point of the manifest, and what became of it.
struct Row {
  std::string file;  ///< Relative to the manifest.
  std::string stage;
  std::string entry;
  std::string environment;  ///< Empty if the manifest has no such column.
  Result ours{};
  Result mesa{};
};

std::vector<Row> read_manifest(const std::string& path);

/// One compiler's results as tab-separated values.
std::string format_results(std::span<const Row> rows, Result Row::* compiler);

/// For each set and for all: our summed figures.
std::string format_totals(std::span<const Row> rows);

/// For each set and for all: Mesa's figures over ours, on the entry points that both have them for.
std::string format_ratios(std::span<const Row> rows);

}  // namespace spinir::bench
