#pragma once

#include "backend/spirv/kernels/kernels.h"
#include "pipe/device.h"
#include "pipe/vulkan/instance.h"

/// Kernels run as the compute shaders that the SPIR-V back end makes of them.
namespace spinir::pipe::vulkan {

/// Vulkan's name for the first feature that kernels need and the device lacks, or nothing.
std::string_view missing_for_kernels(const Adapter& adapter);

backend::spirv::KernelTarget kernel_target(const Adapter& adapter);
bool flushes_doubles(const Adapter& adapter);

/// A kernel that cannot be lowered leaves the others usable, and throws when it is asked for.
std::shared_ptr<Shader> create_kernels(Device& device, nir::ShaderPtr kernels, backend::spirv::KernelTarget target,
                                       ShaderOptions options);

}  // namespace spinir::pipe::vulkan
