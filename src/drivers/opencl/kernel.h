#pragma once

#include "drivers/opencl/memory.h"
#include "drivers/opencl/program.h"

namespace spinir::opencl {

/// Thread-safe, although the specification does not ask that of setting arguments.
class Kernel : public Object<Kernel, cl_kernel, CL_INVALID_KERNEL> {
 public:
  /// Unlike pipe::Bytes, a string holds a scalar without allocating.
  using Value = std::string;
  /// Nothing yet, a memory object, or what is the same on every device.
  using Argument = std::variant<std::monostate, std::shared_ptr<MemoryObject::Link>, Value, pipe::Resource>;

  /// The kernel on one device.
  struct Instance {
    const clc::Kernel& description() const { return executable->description.kernels[index]; }

    std::shared_ptr<const Executable> executable;
    uint32_t index = 0;
  };

  /// Throws unless every executable has the kernel, with the same arguments.
  Kernel(Program& owner, const Program::Executables& executables, std::string_view name);
  ~Kernel() { --program->num_kernels; }

  /// Throws `code` if the program was not built for the device.
  const Instance& on(const Device& device, cl_int code) const;
  /// What the device says of it. It may have to compile the kernel first.
  pipe::Shader::EntryInfo entry_info(const Device& device) const;
  /// The bytes of local memory that the arguments ask for.
  uint64_t local_size() const;

  void set(size_t index, Argument argument);
  /// Calls `visit` with the index and the value of each argument, under the lock.
  template <class Visit>
  void for_each_argument(const Visit& visit) const {
    const std::lock_guard lock(mutex_);
    for (size_t i = 0; i < arguments_.size(); ++i) visit(i, arguments_[i]);
  }

  const Ref<Program> program;
  const std::map<const Device*, Instance> instances;
  const clc::Kernel& description;  ///< On any one device.

 private:
  mutable std::mutex mutex_;
  std::vector<Argument> arguments_;
};

/// Zero for null, and for any argument but local memory.
inline uint64_t local_size_of(const pipe::Resource* argument) {
  const auto* local = std::get_if<pipe::LocalMemory>(argument);
  return local ? local->size : 0;
}

}  // namespace spinir::opencl
