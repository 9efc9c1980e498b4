#pragma once

#include "pipe/device.h"
#include "spirv/clspv.h"

namespace spinir::pipe::clspv {

/// Makes kernels of compute shaders that follow clspv's conventions, on any device that runs shaders.
///
/// `shader` has its specialisation constants open, and each entry point that is launched has the name of a kernel in
/// `reflection`. A launch gives Launch::arguments and an OpenCL grid exactly as for a kernel. The device compiles an
/// entry point when it is first launched with a set of specialisation values.
std::shared_ptr<Shader> create_shader(Device& device, nir::ShaderPtr shader, spv::clspv::Reflection reflection,
                                      const ShaderOptions& options);

}  // namespace spinir::pipe::clspv
