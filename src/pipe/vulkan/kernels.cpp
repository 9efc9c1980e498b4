#include "pipe/vulkan/kernels.h"

#include <algorithm>

#include "pipe/clspv/shader.h"
#include "pipe/compound.h"

namespace spinir::pipe::vulkan {
namespace {

using backend::spirv::KernelTarget;

// A device before Vulkan 1.3 does not tell how small its subgroups can be.
constexpr uint32_t kSmallestSubgroup = 4;

class Kernels final : public CompoundShader {
 public:
  Kernels(Device& device, backend::spirv::LoweredKernels lowered, const ShaderOptions& options)
      : refusals_(std::move(lowered.refusals)),
        shaders_(clspv::create_shader(device, std::move(lowered.shader), std::move(lowered.reflection), options)) {
    if (refusals_.size() == 1) shader_of(0);
  }

  EntryInfo entry_info(uint32_t entry) const override { return shaders_->entry_info(shader_of(entry)); }
  void run(const Launch& launch, const Runner& runner) const override { runner(commands_for(launch)); }
  std::optional<std::vector<Command>> plan(const Launch& launch) const override { return commands_for(launch); }

 private:
  uint32_t shader_of(uint32_t entry) const {
    if (entry >= refusals_.size()) fail(ErrorCode::not_found, "the shader has no entry point ", entry);
    if (const backend::Refusal& refusal = refusals_[entry]) throw Error(*refusal);
    return std::ranges::count_if(std::span(refusals_).first(entry), std::logical_not());
  }

  std::vector<Command> commands_for(Launch launch) const {
    launch.entry = shader_of(launch.entry);
    launch.shader = shaders_;
    return {std::move(launch)};
  }

  std::vector<backend::Refusal> refusals_;
  std::shared_ptr<Shader> shaders_;
};

// What drivers have been measured to do beyond Vulkan's promises.
void add_known_precision(KernelTarget& target, VkDriverId driver) {
  if (driver == VK_DRIVER_ID_MESA_LLVMPIPE)
    target.full_range_division = target.precise_sqrt = target.exact_doubles = true;
  if (driver == VK_DRIVER_ID_NVIDIA_PROPRIETARY) target.fused_fma = target.precise_sqrt = target.exact_doubles = true;
}

}  // namespace

std::string_view missing_for_kernels(const Adapter& adapter) {
#define SPINIR_FEATURE(structure, name) std::pair<std::string_view, VkBool32>(#name, adapter.structure.name)
  const std::array needed = {
      SPINIR_FEATURE(features12, bufferDeviceAddress),
      SPINIR_FEATURE(features12, vulkanMemoryModel),
      SPINIR_FEATURE(features.features, shaderInt64),
      SPINIR_FEATURE(features.features, shaderInt16),
      SPINIR_FEATURE(features12, shaderInt8),
      SPINIR_FEATURE(features11, storageBuffer16BitAccess),
      SPINIR_FEATURE(features12, storageBuffer8BitAccess),
      SPINIR_FEATURE(properties12, shaderSignedZeroInfNanPreserveFloat32),
      SPINIR_FEATURE(properties12, shaderRoundingModeRTEFloat32),
  };
#undef SPINIR_FEATURE
  const auto* missing = std::ranges::find_if(needed, [](const auto& feature) { return feature.second == VK_FALSE; });
  return missing != needed.end() ? missing->first : "";
}

KernelTarget kernel_target(const Adapter& adapter) {
  const VkPhysicalDeviceVulkan12Properties& floats = adapter.properties12;
  const uint32_t least = adapter.properties13.minSubgroupSize;
  const uint32_t smallest = least != 0 ? least : std::clamp(adapter.properties11.subgroupSize, 1U, kSmallestSubgroup);
  const auto* atomics = find_in_chain<VkPhysicalDeviceShaderAtomicFloatFeaturesEXT>(
      &adapter.features, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT);
  KernelTarget target{.push_constant_size = adapter.limits().maxPushConstantsSize,
                      .max_subgroups = (adapter.limits().maxComputeWorkGroupInvocations + smallest - 1) / smallest,
                      .float_atomic_add = atomics && atomics->shaderBufferFloat32AtomicAdd};
  if (floats.denormBehaviorIndependence == VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL) {
    target.denormal_sizes =
        (floats.shaderDenormPreserveFloat32 ? 32 : 0) | (floats.shaderDenormPreserveFloat64 ? 64 : 0);
    target.exact_halves = adapter.features12.shaderFloat16 && floats.shaderDenormPreserveFloat16 &&
                          floats.shaderRoundingModeRTEFloat16 && floats.shaderSignedZeroInfNanPreserveFloat16;
  }
  add_known_precision(target, floats.driverID);
  return target;
}

// NVIDIA's driver has no mode for doubles, and keeps their denormals.
bool flushes_doubles(const Adapter& adapter) {
  return (kernel_target(adapter).denormal_sizes & 64) == 0 &&
         adapter.properties12.driverID != VK_DRIVER_ID_NVIDIA_PROPRIETARY;
}

std::shared_ptr<Shader> create_kernels(Device& device, nir::ShaderPtr kernels, KernelTarget target,
                                       ShaderOptions options) {
  if (const DeviceInfo& info = device.info(); !info.missing_for_kernels.empty())
    fail(ErrorCode::unsupported, info.name, " cannot run kernels, since it lacks ", info.missing_for_kernels);
  target.precision = options.precision;
  // The optimiser would put back together what the lowering has taken apart.
  options.optimize = false;
  return std::make_shared<Kernels>(device, backend::spirv::lower_kernels(std::move(kernels), target), options);
}

}  // namespace spinir::pipe::vulkan
