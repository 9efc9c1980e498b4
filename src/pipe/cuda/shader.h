#pragma once

#include <map>

#include "backend/ptx/program_variables.h"
#include "backend/ptx/ptx.h"
#include "pipe/cuda/context.h"

namespace spinir::pipe::cuda {

/// One entry point, compiled and loaded.
struct Kernel {
  Kernel(const Context& context, const nir::Shader& shader, const backend::ptx::Options& options);

  backend::ptx::Launch interface;
  Owned<ModuleObject> module;
  FunctionObject* function = nullptr;
  Shader::EntryInfo info;
};

class CudaShader final : public Shader {
 public:
  CudaShader(const Context& context, nir::ShaderPtr shader, const ShaderOptions& options);

  EntryInfo entry_info(uint32_t entry) const override { return kernel(entry, {}).info; }
  /// The kernel that can run the grid. It is compiled when it is first asked for.
  const Kernel& kernel(uint32_t entry, const Grid& grid) const;
  /// The same, or null if it is not compiled yet.
  const Kernel* compiled(uint32_t entry, const Grid& grid) const;

  /// Of the program-scope variables.
  Address variables() const { return storage_ ? storage_->address : 0; }
  /// A string among the program's constants.
  std::string string_at(Address address) const { return variables_.string_at(address - variables()); }

 private:
  /// The entry point, and whether groups fall short of a size that it fixes.
  using Variant = std::pair<uint32_t, bool>;

  Variant variant_for(uint32_t entry, const Grid& grid) const;
  void load_variables();

  const Context& context_;
  nir::ShaderPtr nir_;
  ShaderOptions options_;
  backend::ptx::ProgramVariables variables_;
  std::shared_ptr<Buffer> storage_;
  mutable std::mutex compiling_;
  mutable std::mutex mutex_;
  mutable std::map<Variant, Kernel> kernels_;
};

}  // namespace spinir::pipe::cuda
