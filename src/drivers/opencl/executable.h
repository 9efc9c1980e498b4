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
  /// A device may compile a kernel only now, and fail.
  const pipe::Shader::EntryInfo& entry_info(uint32_t index) const {
    return entry_infos_[index].get([&] { return shader->entry_info(index); });
  }

  clc::Description description;
  std::shared_ptr<pipe::Shader> shader;

 private:
  std::vector<Lazy<pipe::Shader::EntryInfo>> entry_infos_;
};

}  // namespace spinir::opencl
