#pragma once

#include <memory>

#include "api/context.h"
#include "pipe/device.h"
#include "problem.h"

namespace spinir::benchmark {

/// One benchmark's program, as each contender takes it.
struct Program {
  /// The module, translated and linked.
  nir::ShaderPtr translate(api::Context& context) const;

  bool is_kernel = false;
  std::string entry_point;
  std::string source;  ///< Of a kernel.
  Words spirv;
};

/// A problem that is compiled, with its buffers on a device.
class Job {
 public:
  virtual ~Job() = default;

  /// Runs all the launches so many times without a pause. Returns the seconds that the device's timer counted.
  virtual double run(unsigned times) = 0;
  virtual Words output() = 0;
};

/// A way from a program to its results. Each call throws Error on failure.
class Contender {
 public:
  virtual ~Contender() = default;

  /// Makes the program ready to launch, and drops it.
  virtual void compile(const Program& program) = 0;
  /// The job may point into the problem.
  virtual std::unique_ptr<Job> prepare(const Program& program, const Problem& problem) = 0;

  std::string name;
};

/// The host's side of a copy in either direction.
inline pipe::Rows host_rows(const Words& words) {
  return {nullptr, const_cast<std::byte*>(std::as_bytes(std::span(words)).data())};
}

/// spinir's compiler, on one of its devices.
std::unique_ptr<Contender> open_pipe(std::string_view selector);
/// NVIDIA's OpenCL, from source. Unless `dump_directory` is empty, it saves each program's PTX there.
std::unique_ptr<Contender> open_nvidia_opencl(std::string dump_directory);
/// NVIDIA's Vulkan, from the SPIR-V as glslang wrote it.
std::unique_ptr<Contender> open_nvidia_vulkan();

}  // namespace spinir::benchmark
