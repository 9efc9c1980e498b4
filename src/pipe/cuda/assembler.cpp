#include "pipe/cuda/assembler.h"

#include <dlfcn.h>

#include "pipe/cuda/api.h"
#include "spinir/util/error.h"

namespace spinir::pipe::cuda {
namespace {

struct Compilation;

// NOLINTBEGIN(readability-identifier-naming)
#define SPINIR_COMPILER_FUNCTIONS(X)                             \
  X(nvPTXCompilerCreate, Compilation**, size_t, const char*)     \
  X(nvPTXCompilerDestroy, Compilation**)                         \
  X(nvPTXCompilerCompile, Compilation*, int, const char* const*) \
  X(nvPTXCompilerGetCompiledProgramSize, Compilation*, size_t*)  \
  X(nvPTXCompilerGetCompiledProgram, Compilation*, void*)        \
  X(nvPTXCompilerGetErrorLogSize, Compilation*, size_t*)         \
  X(nvPTXCompilerGetErrorLog, Compilation*, char*)

/// NVIDIA's PTX Compiler API.
struct Compiler {
  SPINIR_COMPILER_FUNCTIONS(SPINIR_DECLARE_FUNCTION)
};
// NOLINTEND(readability-identifier-naming)

std::optional<Compiler> load() {
  void* library = dlopen("libnvidia-ptxjitcompiler.so.1", RTLD_NOW | RTLD_LOCAL);
  Compiler api;
  bool is_complete = library != nullptr;
  SPINIR_COMPILER_FUNCTIONS(SPINIR_FIND_FUNCTION)
  return is_complete ? std::optional(api) : std::nullopt;
}

std::string log_of(const Compiler& api, Compilation* compilation) {
  size_t size = 0;
  api.nvPTXCompilerGetErrorLogSize(compilation, &size);
  std::string log(size, '\0');
  api.nvPTXCompilerGetErrorLog(compilation, log.data());
  return log.substr(0, log.find_last_not_of(std::string_view("\n\0", 2)) + 1);
}

}  // namespace

std::optional<Bytes> assemble(const std::string& text, uint32_t capability, std::string_view name) {
  static const std::optional<Compiler> kApi = load();
  if (!kApi) return std::nullopt;
  Compilation* compilation = nullptr;
  const std::unique_ptr<Compilation*, Result (*)(Compilation**)> owner(&compilation, kApi->nvPTXCompilerDestroy);
  const auto check = [&](Result result) {
    if (result != Result::success)
      fail(ErrorCode::internal, "NVIDIA's driver cannot compile '", name, "': ", log_of(*kApi, compilation));
  };
  check(kApi->nvPTXCompilerCreate(&compilation, text.size(), text.c_str()));

  const std::string target = concat("--gpu-name=sm_", capability);
  std::vector options = {target.c_str()};
  if (text.find("\n.file ") != std::string::npos) options.push_back("--generate-line-info");
  check(kApi->nvPTXCompilerCompile(compilation, static_cast<int>(options.size()), options.data()));
  size_t size = 0;
  check(kApi->nvPTXCompilerGetCompiledProgramSize(compilation, &size));
  Bytes cubin(size);
  check(kApi->nvPTXCompilerGetCompiledProgram(compilation, cubin.data()));
  return cubin;
}

}  // namespace spinir::pipe::cuda
