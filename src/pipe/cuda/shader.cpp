#include "pipe/cuda/shader.h"

#include <bit>

namespace spinir::pipe::cuda {
namespace {

Owned<ModuleObject> load(const Context& context, const std::string& text, std::string_view name) {
  std::array<char, 2048> log{};
  std::array options = {JitOption::error_log_buffer, JitOption::error_log_buffer_size_bytes};
  std::array<void*, 2> values = {log.data(), std::bit_cast<void*>(log.size() - 1)};
  ModuleObject* module = nullptr;
  const Result result =
      context.api.cuModuleLoadDataEx(&module, text.c_str(), options.size(), options.data(), values.data());
  context.api.check(result, concat("compile '", name, "'", log[0] == '\0' ? "" : concat(" (", log.data(), ")")));
  return context.own(module, context.api.cuModuleUnload);
}

void check_options(const DeviceInfo& device, const ShaderOptions& options) {
  if (options.robust_buffers) fail(ErrorCode::unsupported, "the CUDA device has no robust buffers");
  if (options.subgroup_size != 0 && options.subgroup_size != device.subgroup_size) {
    fail(ErrorCode::unsupported, "the device has no subgroups of ", options.subgroup_size, "; its own have ",
         device.subgroup_size, " invocations");
  }
}

}  // namespace

void check_limit(uint64_t wanted, uint64_t most, std::string_view what) {
  if (wanted > most) fail(ErrorCode::limit, "the shader needs ", wanted, " ", what, ", and the device has ", most);
}

Kernel::Kernel(const Context& context, const nir::Shader& shader, const nir::EntryPoint& entry,
               const ShaderOptions& options) {
  backend::ptx::Output output = backend::ptx::generate(
      shader, {{.entry_point = entry.name, .stage = entry.stage, .optimize = options.optimize.value_or(true)},
               context.capability,
               options.precision});
  interface = std::move(output.launch);
  check_limit(interface.static_shared_size, context.info.max_shared_size, "bytes of shared memory");

  const Api& api = context.api;
  const Context::Scope scope(context);
  module = load(context, output.text, entry.name);
  api.check(api.cuModuleGetFunction(&function, module.get(), interface.symbol.c_str()), "load a kernel");
  const auto attribute = [&](FunctionAttribute which) {
    int value = 0;
    api.check(api.cuFuncGetAttribute(&value, which, function), "describe a kernel");
    return static_cast<uint32_t>(value);
  };
  info = {.max_invocations = attribute(FunctionAttribute::max_threads_per_block),
          .subgroup_size = context.info.subgroup_size,
          .shared_size = attribute(FunctionAttribute::shared_size_bytes),
          .private_size = attribute(FunctionAttribute::local_size_bytes)};
  // A launch gets more than 48 KB only if its kernel has asked.
  const auto spare = static_cast<int>(context.info.max_shared_size - info.shared_size);
  api.check(api.cuFuncSetAttribute(function, FunctionAttribute::max_dynamic_shared_size_bytes, spare),
            "give a kernel its shared memory");
}

CudaShader::CudaShader(const Context& context, nir::ShaderPtr shader, const ShaderOptions& options)
    : context_(context), nir_(std::move(shader)), options_(options) {
  check_options(context.info, options);
  for (const nir::Variable* variable : nir_->variables) has_state_ |= variable->mode == nir::Mode::global;
  if (nir_->entry_points.size() == 1) kernel(0);
}

const Kernel& CudaShader::kernel(uint32_t entry) const {
  if (entry >= nir_->entry_points.size()) fail(ErrorCode::not_found, "the shader has no entry point ", entry);
  const std::lock_guard lock(mutex_);
  return kernels_.try_emplace(entry, context_, *nir_, *nir_->entry_points[entry], options_).first->second;
}

const Kernel& CudaShader::kernel_to_launch(uint32_t entry) const {
  const Kernel& found = kernel(entry);
  const std::lock_guard lock(mutex_);
  if (has_state_ && launched_.value_or(entry) != entry)
    fail(ErrorCode::unsupported, "the CUDA device cannot share program-scope variables between entry points");
  launched_ = entry;
  return found;
}

}  // namespace spinir::pipe::cuda
