#pragma once

#include <cstdint>

namespace spinir {

/// How much of the error that an API allows a device may use, for speed.
enum class Precision : uint8_t {
  environment,  ///< All that OpenCL allows a kernel, or Vulkan a shader.
  /// Division and square roots are correctly rounded unless an instruction frees them, and denormals stay. It serves
  /// -cl-fp32-correctly-rounded-divide-sqrt.
  strict,
  relaxed,  ///< What OpenCL allows its built-in functions under -cl-unsafe-math-optimizations.
};

}  // namespace spinir
