#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "spinir/nir/constant.h"
#include "util/grid.h"

/// Seeded SPIR-V programs whose results are fully defined, so that any two right implementations agree on them.
namespace spinir::test::random {

enum class Flavour : uint8_t {
  shader,  ///< A compute shader for Vulkan 1.2, with structured control flow.
  kernel,  ///< An OpenCL kernel with 64-bit and generic pointers, and any control flow.
};

using Bytes = std::vector<std::byte>;

/// A scalar in a buffer.
struct Field {
  uint32_t offset = 0;
  uint32_t size = 0;
  bool is_float = false;
};

struct Buffer {
  Bytes bytes;
  std::vector<Field> fields;  ///< What lies between them is padding, which a program may change.
  bool is_uniform = false;    ///< A uniform buffer or `constant` memory.
};

/// OpenCL forbids the name `main`.
constexpr const char* kEntryPoint = "test";

/// A module, and all that one launch of it needs.
struct Program {
  Grid grid() const { return Grid::of_groups(groups, local); }

  Flavour flavour = Flavour::shader;
  std::vector<uint32_t> words;
  std::vector<nir::SpecValue> spec_values;  ///< Each has 32 bits.
  Extent groups{};
  Extent local{};
  std::vector<Buffer> buffers;
  /// The buffer for each binding of set 0, or for each leading argument. One buffer may be there twice.
  std::vector<uint32_t> slots;
  uint32_t parameter = 0;  ///< The push constant, or the last argument.
};

/// The same seed gives the same program with any compiler.
Program generate(Flavour flavour, uint64_t seed);

/// The contents of each buffer.
using Results = std::vector<Bytes>;

Results initial_contents(const Program& program);

/// Describes the first field that differs, or is empty. The sign of a zero is not defined, and does not count.
std::string difference(const Program& program, const Results& expected, const Results& actual);

}  // namespace spinir::test::random
