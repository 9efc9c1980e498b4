#include "backend/spirv/spirv.h"

#include "backend/spirv/emitter.h"
#include "spinir/nir/clone.h"

namespace spinir::backend::spirv {
namespace {

constexpr size_t kFirstScratchBytes = 32 << 10;

void check_kind(const nir::Shader& shader, const Target& target) {
  if (target.version < spirv_version(0) || target.version > spirv_version(6) || (target.version & 0xff) != 0)
    refuse("the target's version must be one of SPIR-V 1.0 to 1.6");
  if (shader.entry_points.empty())
    fail(ErrorCode::not_found, "the shader has no entry point, and Vulkan takes no libraries");
}

std::vector<uint32_t> write(nir::Shader& shader, const Options& options) {
  const Target& target = options.target;
  check_kind(shader, target);
  legalize(shader, target);
  Arena own_scratch(shader.memory(), kFirstScratchBytes);
  Arena& scratch = options.scratch ? *options.scratch : own_scratch;
  Dialect dialect{.storage_buffer_class = target.version >= spirv_version(3) ||
                                          target.lists_extension("SPV_KHR_storage_buffer_storage_class")};
  // Each new attempt switches on one more choice of the dialect, so there are three at most.
  for (;;) {
    scratch.reset();
    Emitter emitter(shader, options, dialect, scratch);
    std::vector<uint32_t> words = emitter.run();
    if (emitter.needed == dialect) return words;
    dialect = emitter.needed;
  }
}

std::vector<uint32_t> write_kernels(nir::ShaderPtr shader, const Options& options) {
  constexpr std::string_view kExtension = "SPV_KHR_non_semantic_info";
  if (options.target.version < spirv_version(3)) refuse("a kernel needs a target with SPIR-V 1.3 or later");
  if (options.target.exhaustive && options.target.version < spirv_version(6) &&
      !options.target.lists_extension(kExtension))
    refuse("a kernel's reflection needs the extension ", kExtension, ", which the target lacks");
  KernelTarget target = options.kernel_target;
  target.fused_fma |= options.target.lists_capability(static_cast<uint32_t>(Capability::FMAKHR));
  const LoweredKernels lowered = lower_kernels(std::move(shader), target);
  for (const Refusal& refusal : lowered.refusals) {
    if (refusal) throw Error(*refusal);
  }
  std::vector<uint32_t> words = write(*lowered.shader, options);
  spv::clspv::append_reflection(words, lowered.reflection);
  return words;
}

}  // namespace

Refusal can_generate(const nir::Shader& shader, const Options& options) {
  return refusal_of([&] { generate(shader, options); });
}

std::vector<uint32_t> generate(const nir::Shader& shader, const Options& options) {
  return generate(nir::clone(shader), options);
}

std::vector<uint32_t> generate(nir::ShaderPtr shader, const Options& options) {
  prepare(*shader, options);
  if (has_opencl_shaders(*shader)) shader = lower_opencl_shaders(*shader, options.kernel_target);
  return has_kernels(*shader) ? write_kernels(std::move(shader), options) : write(*shader, options);
}

}  // namespace spinir::backend::spirv
