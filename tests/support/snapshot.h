#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <string>
#include <string_view>

#include "support/files.h"

namespace spinir::test {

/// Whether SPINIR_UPDATE asks tests to refresh their expected output.
inline bool updates_expectations() {
  return std::getenv("SPINIR_UPDATE") != nullptr;  // NOLINT(concurrency-mt-unsafe)
}

/// Compares text with a file, given relative to the project's root.
inline void expect_snapshot(std::string_view relative, const std::string& text) {
  const std::string path = source_path(relative);
  if (updates_expectations()) write_file(path, text);
  EXPECT_EQ(read_file(path), text) << "SPINIR_UPDATE=1 refreshes " << relative;
}

}  // namespace spinir::test
