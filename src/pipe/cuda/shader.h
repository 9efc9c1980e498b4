#pragma once

#include <map>

#include "backend/ptx/ptx.h"
#include "pipe/cuda/context.h"

namespace spinir::pipe::cuda {

/// One entry point, compiled and loaded.
struct Kernel {
  Kernel(const Context& context, const nir::Shader& shader, const nir::EntryPoint& entry, const ShaderOptions& options);

  backend::ptx::Launch interface;
  Owned<ModuleObject> module;
  FunctionObject* function = nullptr;
  Shader::EntryInfo info;
};

class CudaShader final : public Shader {
 public:
  CudaShader(const Context& context, nir::ShaderPtr shader, const ShaderOptions& options);

  EntryInfo entry_info(uint32_t entry) const override { return kernel(entry).info; }
  /// Compiles the entry point when it is first asked for.
  const Kernel& kernel(uint32_t entry) const;
  /// The same, for a launch. Each entry point has its own copy of the program-scope variables, so if there are any,
  /// only one entry point may ever run.
  const Kernel& kernel_to_launch(uint32_t entry) const;

 private:
  const Context& context_;
  nir::ShaderPtr nir_;
  ShaderOptions options_;
  bool has_state_ = false;
  mutable std::mutex mutex_;
  mutable std::map<uint32_t, Kernel> kernels_;
  mutable std::optional<uint32_t> launched_;
};

/// Throws ErrorCode::limit, naming `what`.
void check_limit(uint64_t wanted, uint64_t most, std::string_view what);

}  // namespace spinir::pipe::cuda
