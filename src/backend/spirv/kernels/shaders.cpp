// A compute shader that was made of OpenCL C, as a wrapped function is, has buffers that Vulkan takes as they are. Its
// private memory and its arithmetic are a kernel's.

#include "backend/spirv/kernels/lowering.h"
#include "nir/lower/derefs.h"
#include "spinir/nir/clone.h"
#include "spinir/nir/optimize.h"

namespace spinir::backend::spirv {

using namespace nir;
using namespace kernels;

namespace {

bool reinterprets_constants(const Shader& shader) {
  bool found = false;
  for_each_instr(shader, [&](const Instr& instr) {
    if (instr.op == Op::deref_array || instr.op == Op::deref_struct || instr.op == Op::load_deref ||
        instr.op == Op::copy_deref)
      return;
    for (const Def* source : instr.srcs()) found |= source->shape == Shape::pointer(Mode::constant);
  });
  return found;
}

void make_constants_private(Shader& shader) {
  for (Variable* variable : shader.variables) {
    if (variable->mode != Mode::constant) continue;
    variable->mode = Mode::shader_temp;
    variable->decorations.access = Access::none;
  }
  for_each_instr(shader, [](Instr& instr) {
    if (instr.shape == Shape::pointer(Mode::constant)) instr.shape = Shape::pointer(Mode::shader_temp);
  });
}

// Compilers give OpenCL 1.2's atomics the scope of a workgroup, even in global memory.
void widen_atomics(const Shader& shader) {
  for_each_instr(shader, [](const Instr& instr) {
    if (instr.num_srcs != 0 && instr.find(Index::semantics) && instr.src(0)->shape == Shape::pointer(Mode::ssbo))
      *instr.find(Index::memory_scope) = static_cast<uint32_t>(Scope::device);
  });
}

void lower(Shader& shader, const KernelTarget& target) {
  Arena scratch(shader.memory());
  optimize(shader, {.inline_all = true, .scratch = &scratch});
  if (reinterprets_constants(shader)) make_constants_private(shader);
  Module module{target};
  spv::clspv::Kernel unused;
  lower_memory(shader, module, unused);
  optimize(shader, {.scratch = &scratch});
  widen_atomics(shader);
  lower_arithmetic(shader, target, scratch);
}

}  // namespace

bool has_opencl_shaders(const Shader& shader) {
  return shader.environment == Environment::opencl && !has_kernels(shader);
}

ShaderPtr lower_opencl_shaders(const Shader& shaders, const KernelTarget& target) {
  ShaderPtr lowered = create_like(shaders, Environment::vulkan);
  for (const EntryPoint* entry : shaders.entry_points) {
    const ShaderPtr one = copy_alone(shaders, *entry);
    lower(*one, target);
    Cloner(*one, *lowered).entry_point(one->entry_point());
  }
  return lowered;
}

}  // namespace spinir::backend::spirv
