#include "backend/spirv/kernels/kernels.h"

#include <algorithm>

#include "backend/spirv/kernels/lowering.h"
#include "spinir/nir/clone.h"
#include "spinir/nir/lower_memory.h"
#include "spinir/nir/lower_ops.h"
#include "spinir/nir/optimize.h"
#include "spinir/nir/specialize.h"

namespace spinir::backend::spirv {

using namespace nir;
using namespace kernels;

namespace {

// Drivers inline every call anyway, and afterwards each image, string and local array can be traced to its source.
ShaderPtr isolate(const Shader& all, const EntryPoint& entry, const KernelTarget& target, Arena& scratch) {
  if (entry.stage != Stage::kernel) refuse("a module cannot hold both kernels and the shader '", entry.name, "'");
  ShaderPtr shader = copy_alone(all, entry);
  shader->entry_point().interface.clear();
  optimize(*shader, {.inline_all = true, .scratch = &scratch});
  for (const Function* function : shader->functions) {
    if (!function->has_body()) refuse("the function '", function->name, "' is imported; link the shader first");
  }
  for (const Variable* variable : shader->variables) {
    if (variable->linkage == Linkage::import_)
      refuse("the variable '", variable->name, "' is imported; link the shader first");
  }
  simplify_system_values(*shader, target);
  return shader;
}

void become_compute_shader(Shader& shader, spv::clspv::Kernel& kernel) {
  EntryPoint& entry = shader.entry_point();
  if (const auto size = entry.workgroup_size())
    kernel.records.push_back(
        {.kind = Kind::property_required_workgroup_size, .x = (*size)[0], .y = (*size)[1], .z = (*size)[2]});
  std::erase_if(entry.modes, [](const ModeSetting& setting) { return setting.mode != ExecutionMode::subgroup_size; });
  entry.stage = Stage::compute;
}

spv::clspv::Kernel lower(Shader& shader, Module& module, Arena& scratch) {
  const EntryPoint& entry = shader.entry_point();
  spv::clspv::Kernel kernel{std::string(entry.name), static_cast<uint32_t>(entry.function->params.size())};
  lower_images(shader, kernel);
  lower_printf(shader, module, kernel);
  lower_memory(shader, module, kernel);
  read_push_constants(shader, module);
  optimize(shader, {.scratch = &scratch});
  vectorize_load_store(shader);
  lower_arguments(shader, module, kernel);
  lower_subgroups(shader, {.to_scalar = true});
  lower_global_accesses(shader);
  optimize(shader, {.scratch = &scratch});
  become_compute_shader(shader, kernel);
  lower_arithmetic(shader, module.target, scratch);
  adopt_vulkan_memory_model(shader);
  return kernel;
}

}  // namespace

ShaderPtr kernels::create_like(const Shader& other, Environment environment) {
  ShaderPtr shader = Shader::create(other.memory());
  shader->environment = environment;
  shader->types.pointer_bits = other.types.pointer_bits;
  return shader;
}

ShaderPtr kernels::copy_alone(const Shader& all, const EntryPoint& entry) {
  ShaderPtr shader = create_like(all, Environment::opencl);
  Cloner(all, *shader).entry_point(entry);
  drop_exports(*shader);
  return shader;
}

bool has_kernels(const Shader& shader) {
  return std::ranges::count(shader.entry_points, Stage::kernel, &EntryPoint::stage) != 0;
}

LoweredKernels lower_kernels(ShaderPtr kernels, const KernelTarget& target) {
  specialize(*kernels, {.close_rest = true});
  ProgramData data = lay_out_program_data(*kernels);

  LoweredKernels lowered{create_like(*kernels, Environment::vulkan), {}, {}};
  lowered.shader->vulkan_memory_model = true;
  Arena scratch(kernels->memory());
  Vector<ShaderPtr> each(kernels->memory());
  for (const EntryPoint* entry : kernels->entry_points) {
    ShaderPtr& shader = each.emplace_back();
    lowered.refusals.push_back(refusal_of([&] { shader = isolate(*kernels, *entry, target, scratch); }));
  }
  kernels.reset();

  Module module{target};
  add_push_constants(module, each, std::move(data));
  for (size_t i = 0; i < each.size(); ++i) {
    const ShaderPtr shader = std::move(each[i]);
    if (shader)
      lowered.refusals[i] = refusal_of([&] { module.reflection.kernels.push_back(lower(*shader, module, scratch)); });
    if (!lowered.refusals[i]) Cloner(*shader, *lowered.shader).entry_point(shader->entry_point());
  }
  open_workgroup_size(*lowered.shader, module);
  lowered.reflection = std::move(module.reflection);
  return lowered;
}

}  // namespace spinir::backend::spirv
