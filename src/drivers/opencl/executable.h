#pragma once

#include "drivers/opencl/compiler/compiler.h"
#include "drivers/opencl/device.h"

namespace spinir::opencl {

/// A linked module, made ready for one device. Thread-safe.
class Executable {
 public:
  /// Throws an Error that belongs in the build log.
  Executable(Device& device, const clc::Binary& binary);

  /// The index of a kernel, in the description and in the shader.
  std::optional<uint32_t> find(std::string_view name) const;

  clc::Description description;
  std::shared_ptr<pipe::Shader> shader;
};

}  // namespace spinir::opencl
