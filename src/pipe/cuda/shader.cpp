#include "pipe/cuda/shader.h"

#include "pipe/checks.h"
#include "pipe/cuda/assembler.h"
#include "pipe/cuda/memory.h"

namespace spinir::pipe::cuda {
namespace {

/// What every allocation of CUDA's is aligned to.
constexpr uint32_t kAllocationAlignment = 256;

Owned<ModuleObject> load(const Context& context, const std::string& text, std::string_view name) {
  const Api& api = context.api;
  int driver = 0;
  api.check(api.cuDriverGetVersion(&driver), "give its version");
  const CacheKey key = CacheKey("cubin").add_build().add(driver).add(context.capability).add(text);
  std::optional<Bytes> cubin = context.cache.load(key);
  if (!cubin) {
    cubin = assemble(text, context.capability, name);
    if (cubin) context.cache.store(key, *cubin);
  }
  const void* image = cubin ? static_cast<const void*>(cubin->data()) : text.c_str();
  ModuleObject* module = nullptr;
  api.check(api.cuModuleLoadData(&module, image), concat("load '", name, "'"));
  return context.own(module, api.cuModuleUnload);
}

}  // namespace

Kernel::Kernel(const Context& context, const nir::Shader& shader, const backend::ptx::Options& options) {
  backend::ptx::Output output = backend::ptx::generate(shader, options);
  interface = std::move(output.launch);
  check_limit(interface.static_shared_size + interface.dynamic_shared_size, context.info.max_shared_size,
              "bytes of shared memory");

  const Api& api = context.api;
  const Context::Scope scope(context);
  module = load(context, output.text, options.entry_point);
  api.check(api.cuModuleGetFunction(&function, module.get(), interface.symbol.c_str()), "load a kernel");
  const auto attribute = [&](FunctionAttribute which) {
    int value = 0;
    api.check(api.cuFuncGetAttribute(&value, which, function), "describe a kernel");
    return static_cast<uint32_t>(value);
  };
  info = {.max_invocations = attribute(FunctionAttribute::max_threads_per_block),
          .subgroup_size = context.info.subgroup_size,
          .shared_size = attribute(FunctionAttribute::shared_size_bytes) + interface.dynamic_shared_size,
          .private_size = attribute(FunctionAttribute::local_size_bytes)};
  // A launch gets more than 48 KB only if its kernel has asked.
  const auto spare = static_cast<int>(context.info.max_shared_size - info.shared_size + interface.dynamic_shared_size);
  api.check(api.cuFuncSetAttribute(function, FunctionAttribute::max_dynamic_shared_size_bytes, spare),
            "give a kernel its shared memory");
}

CudaShader::CudaShader(const Context& context, nir::ShaderPtr shader, const ShaderOptions& options)
    : context_(context),
      nir_(std::move(shader)),
      options_(options),
      variables_(backend::ptx::place_program_variables(*nir_)) {
  if (options.subgroup_size != 0 && options.subgroup_size != context.info.subgroup_size) {
    fail(ErrorCode::unsupported, "the device has no subgroups of ", options.subgroup_size, "; its own have ",
         context.info.subgroup_size, " invocations");
  }
  if (variables_.size != 0) load_variables();
  if (nir_->entry_points.size() == 1) kernel(0, {});
}

void CudaShader::load_variables() {
  const uint64_t slack = variables_.alignment > kAllocationAlignment ? variables_.alignment : 0;
  storage_ = allocate(context_, variables_.size + slack, Placement::device);
  storage_->address += -storage_->address % variables_.alignment;
  variables_.relocate(variables());

  const Api& api = context_.api;
  const Context::Scope scope(context_);
  const std::vector<uint8_t>& initial = variables_.initial;
  constexpr std::string_view kAction = "initialise the program's variables";
  api.check(api.cuMemsetD8Async(variables(), 0, variables_.size, nullptr), kAction);
  if (!initial.empty())
    api.check(api.cuMemcpyAsync(variables(), address_of(initial.data()), initial.size(), nullptr), kAction);
  api.check(api.cuStreamSynchronize(nullptr), kAction);
}

CudaShader::Variant CudaShader::variant_for(uint32_t entry, const Grid& grid) const {
  bool is_short = false;
  for (unsigned i = 0; i < 3; ++i) is_short |= grid.size[i] % grid.local[i] != 0;
  return {entry, is_short && entry < nir_->entry_points.size() && nir_->entry_points[entry]->workgroup_size()};
}

const Kernel* CudaShader::compiled(uint32_t entry, const Grid& grid) const {
  const std::lock_guard lock(mutex_);
  const auto found = kernels_.find(variant_for(entry, grid));
  return found != kernels_.end() ? &found->second : nullptr;
}

const Kernel& CudaShader::kernel(uint32_t entry, const Grid& grid) const {
  if (const Kernel* found = compiled(entry, grid)) return *found;
  if (entry >= nir_->entry_points.size()) fail(ErrorCode::not_found, "the shader has no entry point ", entry);
  const std::lock_guard compiling(compiling_);
  if (const Kernel* found = compiled(entry, grid)) return *found;

  const nir::EntryPoint& chosen = *nir_->entry_points[entry];
  const Variant variant = variant_for(entry, grid);
  backend::ptx::Options options{
      {.entry_point = chosen.name, .stage = chosen.stage, .optimize = options_.optimize.value_or(true)},
      context_.capability,
      options_.precision};
  options.robust_buffers = options_.robust_buffers;
  options.short_groups = variant.second;
  Kernel made(context_, *nir_, options);
  const std::lock_guard lock(mutex_);
  return kernels_.emplace(variant, std::move(made)).first->second;
}

}  // namespace spinir::pipe::cuda
