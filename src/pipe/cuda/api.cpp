#include "pipe/cuda/api.h"

#include <dlfcn.h>

#include <optional>

#include "spinir/util/error.h"

namespace spinir::pipe::cuda {
namespace {

std::optional<Api> load() {
  void* library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  Api api;
  bool is_complete = library != nullptr;
  SPINIR_CUDA_FUNCTIONS(SPINIR_FIND_FUNCTION)
  if (!is_complete || api.cuInit(0) != Result::success) return std::nullopt;
  return api;
}

/// An illegal address, a timeout, a failed assertion, and the run from a broken stack to a failed launch.
bool is_fault(Result result) {
  const int code = static_cast<int>(result);
  return code == 700 || code == 702 || code == 710 || (code >= 714 && code <= 719);
}

}  // namespace

const Api* Api::get() {
  static const std::optional<Api> kApi = load();
  return kApi ? &*kApi : nullptr;
}

void Api::check(Result result, std::string_view action) const {
  if (result == Result::success) return;
  const char* name = nullptr;
  const char* meaning = nullptr;
  cuGetErrorName(result, &name);
  cuGetErrorString(result, &meaning);
  const std::string cause =
      name && meaning ? concat(meaning, " (", name, ")") : concat("error ", static_cast<int>(result));
  if (is_fault(result))
    fail(ErrorCode::fault, "a kernel faulted: ", cause, "; the CUDA device is lost until the process ends");
  const bool is_limit = result == Result::out_of_memory || result == Result::out_of_resources;
  fail(is_limit ? ErrorCode::limit : ErrorCode::internal, "the CUDA device cannot ", action, ": ", cause);
}

uint32_t Api::attribute(Ordinal device, DeviceAttribute which) const {
  int value = 0;
  check(cuDeviceGetAttribute(&value, which, device), "describe itself");
  return value;
}

Extent Api::extent(Ordinal device, DeviceAttribute x) const {
  Extent values;
  for (int i = 0; i < 3; ++i) values[i] = attribute(device, DeviceAttribute{static_cast<int>(x) + i});
  return values;
}

}  // namespace spinir::pipe::cuda
