#pragma once

#include "gpu/rig.h"

namespace spinir::test {

/// A compute shader in NIR text, whose `main` has %id, %in and %out: its local index, and two arrays of words.
std::string shader_around(std::string_view declarations, std::string_view body, uint32_t size);

/// Tests of the code that the PTX back end writes. Without a GPU they still have it written, and are then skipped.
class Agreement : public testing::Test {
 protected:
  void TearDown() override;

  /// One workgroup must give the same output as on the interpreter, optimised and not.
  static void expect_same(const std::string& text, uint32_t size, const Words& input, size_t output_size);
};

}  // namespace spinir::test
