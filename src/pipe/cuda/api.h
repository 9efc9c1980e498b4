#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "util/grid.h"

/// The part of CUDA's driver API that the device uses. It is declared here so that building needs no toolkit.
namespace spinir::pipe::cuda {

enum class Result : int { success = 0, out_of_memory = 2, not_ready = 600, out_of_resources = 701 };

enum class DeviceAttribute : int {
  max_threads_per_block = 1,
  max_block_dim_x = 2,
  max_grid_dim_x = 5,
  warp_size = 10,
  max_pitch = 11,
  clock_rate = 13,
  multiprocessor_count = 16,
  integrated = 18,
  pci_bus_id = 33,
  pci_device_id = 34,
  unified_addressing = 41,
  pci_domain_id = 50,
  compute_capability_major = 75,
  compute_capability_minor = 76,
  can_use_host_pointer_for_registered_mem = 91,
  max_shared_memory_per_block_optin = 97,
  host_register_supported = 99,
};

enum class FunctionAttribute : int {
  max_threads_per_block = 0,
  shared_size_bytes = 1,
  local_size_bytes = 3,
  max_dynamic_shared_size_bytes = 8,
};

constexpr unsigned kStreamNonBlocking = 1;
constexpr unsigned kEventWithoutTiming = 2;
/// For cuMemHostAlloc and cuMemHostRegister alike.
constexpr unsigned kHostMemoryMapped = 2;
constexpr int kMemoryTypeUnified = 4;

using Ordinal = int;
using Address = uint64_t;
struct ContextObject;
struct ModuleObject;
struct FunctionObject;
struct StreamObject;
struct EventObject;

/// Addressing is unified, so the driver tells the host's memory from the GPU's by the address.
inline Address address_of(const void* memory) { return reinterpret_cast<uintptr_t>(memory); }
inline std::byte* pointer_to(Address address) { return std::bit_cast<std::byte*>(address); }

/// CUDA_MEMCPY2D.
struct Copy2d {
  struct Side {
    size_t x = 0;
    size_t y = 0;
    int memory_type = kMemoryTypeUnified;
    void* host = nullptr;
    Address address = 0;
    void* array = nullptr;
    size_t pitch = 0;
  };

  Side source;
  Side dest;
  size_t width = 0;
  size_t height = 0;
};

// NOLINTBEGIN(readability-identifier-naming)
#define SPINIR_CUDA_FUNCTIONS(X)                                                                           \
  X(cuInit, unsigned)                                                                                      \
  X(cuDriverGetVersion, int*)                                                                              \
  X(cuGetErrorName, Result, const char**)                                                                  \
  X(cuGetErrorString, Result, const char**)                                                                \
  X(cuDeviceGetCount, int*)                                                                                \
  X(cuDeviceGet, Ordinal*, int)                                                                            \
  X(cuDeviceGetName, char*, int, Ordinal)                                                                  \
  X(cuDeviceGetAttribute, int*, DeviceAttribute, Ordinal)                                                  \
  X(cuDeviceTotalMem_v2, size_t*, Ordinal)                                                                 \
  X(cuDevicePrimaryCtxRetain, ContextObject**, Ordinal)                                                    \
  X(cuDevicePrimaryCtxRelease_v2, Ordinal)                                                                 \
  X(cuCtxPushCurrent_v2, ContextObject*)                                                                   \
  X(cuCtxPopCurrent_v2, ContextObject**)                                                                   \
  X(cuMemAlloc_v2, Address*, size_t)                                                                       \
  X(cuMemFree_v2, Address)                                                                                 \
  X(cuMemHostAlloc, void**, size_t, unsigned)                                                              \
  X(cuMemFreeHost, void*)                                                                                  \
  X(cuMemHostRegister_v2, void*, size_t, unsigned)                                                         \
  X(cuMemHostUnregister, void*)                                                                            \
  X(cuMemsetD8Async, Address, uint8_t, size_t, StreamObject*)                                              \
  X(cuMemsetD32Async, Address, uint32_t, size_t, StreamObject*)                                            \
  X(cuMemcpyAsync, Address, Address, size_t, StreamObject*)                                                \
  X(cuMemcpy2DAsync_v2, const Copy2d*, StreamObject*)                                                      \
  X(cuModuleLoadData, ModuleObject**, const void*)                                                         \
  X(cuModuleUnload, ModuleObject*)                                                                         \
  X(cuModuleGetFunction, FunctionObject**, ModuleObject*, const char*)                                     \
  X(cuFuncGetAttribute, int*, FunctionAttribute, FunctionObject*)                                          \
  X(cuFuncSetAttribute, FunctionObject*, FunctionAttribute, int)                                           \
  X(cuLaunchKernel, FunctionObject*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, \
    StreamObject*, void**, void**)                                                                         \
  X(cuStreamCreate, StreamObject**, unsigned)                                                              \
  X(cuStreamDestroy_v2, StreamObject*)                                                                     \
  X(cuStreamSynchronize, StreamObject*)                                                                    \
  X(cuStreamQuery, StreamObject*)                                                                          \
  X(cuStreamWriteValue64_v2, StreamObject*, Address, uint64_t, unsigned)                                   \
  X(cuEventCreate, EventObject**, unsigned)                                                                \
  X(cuEventDestroy_v2, EventObject*)                                                                       \
  X(cuEventRecord, EventObject*, StreamObject*)                                                            \
  X(cuEventSynchronize, EventObject*)                                                                      \
  X(cuEventElapsedTime, float*, EventObject*, EventObject*)

#define SPINIR_DECLARE_FUNCTION(name, ...) Result (*name)(__VA_ARGS__) = nullptr;
/// Sets the member of `api` from `library`, while `is_complete`.
#define SPINIR_FIND_FUNCTION(name, ...) \
  is_complete = is_complete && (api.name = reinterpret_cast<decltype(api.name)>(dlsym(library, #name)));

/// The functions of libcuda.so.1.
struct Api {
  /// Null without the library, or without a GPU that it drives. The library stays loaded, since it starts threads.
  static const Api* get();

  /// Throws unless `result` is success. `action` completes "the CUDA device cannot".
  void check(Result result, std::string_view action) const;
  uint32_t attribute(Ordinal device, DeviceAttribute which) const;
  /// The attribute `x` and the two that follow it.
  Extent extent(Ordinal device, DeviceAttribute x) const;

  SPINIR_CUDA_FUNCTIONS(SPINIR_DECLARE_FUNCTION)
};
// NOLINTEND(readability-identifier-naming)

}  // namespace spinir::pipe::cuda
