#pragma once

#include "drivers/opencl/context.h"
#include "drivers/opencl/executable.h"

namespace spinir::opencl {

/// What a program is on one device.
struct Build {
  cl_build_status status = CL_BUILD_NONE;
  std::string options{};
  std::string log{};
  std::shared_ptr<const clc::Binary> binary{};
  std::shared_ptr<const Executable> executable{};
};

/// Thread-safe. A build works on a copy of the state, so that it holds no lock while the compiler runs.
class Program : public Object<Program, cl_program, CL_INVALID_PROGRAM> {
 public:
  enum class Origin : uint8_t { source, il, binary, link };

  Program(Context& owner, std::vector<Device*> targets, Origin from, std::string given = {})
      : context(&owner), devices(std::move(targets)), origin(from), text(std::move(given)), builds_(devices.size()) {}

  /// Both throw CL_INVALID_DEVICE for a device that is not the program's.
  Build build_of(const Device& device) const;
  void set_build(const Device& device, Build build);
  /// Marks the builds as in progress. Throws if one is already, or if the program has kernels.
  void begin_builds(std::span<Device* const> targets);

  using Executables = std::map<const Device*, std::shared_ptr<const Executable>>;
  /// Throws CL_INVALID_PROGRAM_EXECUTABLE if there are none.
  Executables executables() const;

  clc::SpecValues spec_values() const;
  void set_spec_value(uint32_t id, uint64_t bits);

  const Ref<Context> context;
  const std::vector<Device*> devices;
  const Origin origin;
  const std::string text;                 ///< The source, or the bytes of the IL.
  std::shared_ptr<const clc::Binary> il;  ///< Set before the application knows the program.
  std::atomic<uint32_t> num_kernels = 0;

 private:
  size_t index_of(const Device& device) const;

  mutable std::mutex mutex_;
  std::vector<Build> builds_;
  clc::SpecValues spec_values_;
};

/// The devices that a call names, which must be among `allowed`; or else all of those.
std::vector<Device*> chosen_devices(cl_uint count, const cl_device_id* handles, std::span<Device* const> allowed);

}  // namespace spinir::opencl
