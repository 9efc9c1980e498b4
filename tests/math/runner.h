#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "spinir/nir/shader.h"
#include "util/precision.h"

// Runs one SPIR-V instruction over many operands, on the interpreter or on the device that SPINIR_MATH_DEVICE names.
namespace spinir::test {

/// A scalar or vector type.
struct Numbers {
  enum Kind : uint8_t { real, integer, bfloat16, e4m3, e5m2 };

  Kind kind;
  unsigned bits;
  unsigned width = 1;
};

/// The bits of each component, for one invocation after another.
using Column = std::vector<uint64_t>;

struct Operand {
  Numbers type;
  Column values;
};

struct Call {
  std::string instruction;  ///< An opcode, or a function of `set`.
  std::string set;          ///< Empty for a core instruction. OpenCL.std runs in a kernel, the others in a shader.
  Numbers result;
  std::vector<Operand> operands;
  std::optional<Numbers> second_result{};  ///< Stored through a last, pointer operand.
  std::string literals{};
  bool optimize = false;
  Precision precision = Precision::environment;
};

struct Results {
  Column first;
  Column second;
};

std::string module_text(const Call& call);
Results run(const Call& call);

/// Translates SPIR-V assembly, links the built-ins and validates.
nir::ShaderPtr compile(const std::string& text);
/// Runs one workgroup after another. The buffers are a kernel's arguments or a shader's bindings.
void launch(nir::ShaderPtr shader, std::vector<std::vector<std::byte>>& buffers, uint32_t invocations, bool optimize,
            Precision precision = Precision::environment);

}  // namespace spinir::test
