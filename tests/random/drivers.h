#pragma once

#include <dlfcn.h>

#include <memory>
#include <span>

#include "random/program.h"

/// Other people's implementations. They get SPIR-V as it is, through none of spinir's code.
namespace spinir::test::random {

class Driver {
 public:
  virtual ~Driver() = default;

  /// Runs `words`, the program's own or an equivalent. Throws std::runtime_error if a call fails.
  virtual Results run(const Program& program, std::span<const uint32_t> words) = 0;

  std::string name;
};

/// Null without lavapipe 26.2 or later. The loader heeds VK_DRIVER_FILES.
std::unique_ptr<Driver> open_lavapipe();

/// Null without NVIDIA's Vulkan driver.
std::unique_ptr<Driver> open_nvidia();

/// Null without a PoCL that takes SPIR-V. The loader heeds OCL_ICD_VENDORS.
std::unique_ptr<Driver> open_pocl();

}  // namespace spinir::test::random

/// A function of an open library, with the type that its header declares.
#define SPINIR_SYMBOL(library, name) reinterpret_cast<decltype(&(name))>(dlsym(library, #name))
