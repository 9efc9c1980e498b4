#include "drivers/opencl/executable.h"

#include <algorithm>

#include "pipe/clspv/shader.h"
#include "pipe/environment.h"

namespace spinir::opencl {

Executable::Executable(Device& device, const clc::Binary& binary) {
  clc::Translation translation = clc::translate(device.language, binary);
  description = std::move(translation.description);
  if (description.kernels.empty()) return;
  entry_infos_ = decltype(entry_infos_)(description.kernels.size());
  pipe::ShaderOptions options = device.info.checks ? pipe::checks_from_environment() : pipe::ShaderOptions();
  options.precision = description.precision;
  if (!description.optimize) options.optimize = false;
  if (translation.reflection) {
    shader = pipe::clspv::create_shader(device.pipe(), std::move(translation.shader),
                                        std::move(*translation.reflection), options);
  } else {
    shader = device.pipe().create_shader(std::move(translation.shader), options);
  }
}

std::optional<uint32_t> Executable::find(std::string_view name) const {
  const auto found = std::ranges::find(description.kernels, name, &clc::Kernel::name);
  if (found == description.kernels.end()) return std::nullopt;
  return found - description.kernels.begin();
}

}  // namespace spinir::opencl
