#pragma once

#include "backend/backend.h"
#include "spirv/clspv.h"
#include "util/precision.h"

/// Turns OpenCL kernels into compute shaders for Vulkan, with the reflection that tells a runtime how to feed them.
namespace spinir::backend::spirv {

/// What is known of the device that will run the kernels. The defaults hold for every device that can.
struct KernelTarget {
  uint32_t push_constant_size = 128;
  uint32_t max_subgroups = 256;  ///< In one workgroup.
  /// The sizes of float whose denormals the device keeps when it is asked to, each as its own bit: 32 | 64.
  uint8_t denormal_sizes = 0;
  /// Whether it converts between float and half to nearest even, and keeps the denormals of halves.
  bool exact_halves = false;
  bool float_atomic_add = false;  ///< Of 32 bits, in buffers.

  // Vulkan promises none of these. What a device lacks is made up for in software.
  bool fused_fma = false;            ///< Fma rounds once.
  bool full_range_division = false;  ///< A float quotient is within 2.5 ulp for every divisor.
  bool precise_sqrt = false;         ///< A float's root is within 3 ulp, and NaN for a negative one.
  bool exact_doubles = false;        ///< The quotient and the root of doubles are correctly rounded.

  Precision precision = Precision::environment;
};

struct LoweredKernels {
  /// A compute entry point for each kernel that has no refusal, in their order and with their names. The workgroup size
  /// and the sizes of local arguments are open constants.
  nir::ShaderPtr shader;
  spv::clspv::Reflection reflection;
  std::vector<Refusal> refusals;  ///< For each kernel.
};

bool has_kernels(const nir::Shader& shader);

/// `kernels` is linked. Its open constants take their defaults.
LoweredKernels lower_kernels(nir::ShaderPtr kernels, const KernelTarget& target);

/// Whether these are compute shaders that follow OpenCL's rules, as wrapped functions of OpenCL C do.
bool has_opencl_shaders(const nir::Shader& shader);
/// The same entry points for Vulkan. Their buffers and push constants stay as they are.
nir::ShaderPtr lower_opencl_shaders(const nir::Shader& shaders, const KernelTarget& target);

}  // namespace spinir::backend::spirv
