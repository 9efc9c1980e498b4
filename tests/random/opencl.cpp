#include "support/opencl.h"

#include <stdexcept>

#include "random/drivers.h"

namespace spinir::test::random {
namespace {

using namespace opencl;  // NOLINT(google-build-using-namespace)

class Pocl final : public Driver {
 public:
  explicit Pocl(cl_device_id device)
      : device_(device),
        context_(make(CL(CreateContext), CL(ReleaseContext), nullptr, 1, &device_, nullptr, nullptr)),
        queue_(make(CL(CreateCommandQueueWithProperties), CL(ReleaseCommandQueue), context_.get(), device, nullptr)) {
    name = "PoCL " + text_of(CL(GetDeviceInfo), device, CL_DRIVER_VERSION);
  }

  Results run(const Program& program, std::span<const uint32_t> words) override {
    const Owned<cl_kernel> kernel = compile(program, words);
    Results results = initial_contents(program);
    std::vector<Owned<cl_mem>> buffers;
    for (Bytes& bytes : results) {
      buffers.push_back(make(CL(CreateBuffer), CL(ReleaseMemObject), context_.get(), CL_MEM_COPY_HOST_PTR, bytes.size(),
                             bytes.data()));
    }
    for (size_t slot = 0; slot < program.slots.size(); ++slot) {
      const cl_mem buffer = buffers[program.slots[slot]].get();
      check(CL(SetKernelArg)(kernel.get(), slot, sizeof(cl_mem), &buffer));
    }
    check(CL(SetKernelArg)(kernel.get(), program.slots.size(), sizeof(program.parameter), &program.parameter));
    const Grid grid = program.grid();
    const std::array<size_t, 3> global = {grid.size[0], grid.size[1], grid.size[2]};
    const std::array<size_t, 3> local = {grid.local[0], grid.local[1], grid.local[2]};
    check(CL(EnqueueNDRangeKernel)(queue_.get(), kernel.get(), 3, nullptr, global.data(), local.data(), 0, nullptr,
                                   nullptr));
    for (size_t i = 0; i < results.size(); ++i) {
      check(CL(EnqueueReadBuffer)(queue_.get(), buffers[i].get(), CL_TRUE, 0, results[i].size(), results[i].data(), 0,
                                  nullptr, nullptr));
    }
    return results;
  }

 private:
  Owned<cl_kernel> compile(const Program& program, std::span<const uint32_t> words) {
    const Owned<cl_program> module =
        make(CL(CreateProgramWithIL), CL(ReleaseProgram), context_.get(), words.data(), words.size_bytes());
    for (const nir::SpecValue& value : program.spec_values) {
      const uint32_t bits = value.bits;
      check(CL(SetProgramSpecializationConstant)(module.get(), value.id, sizeof(bits), &bits));
    }
    if (CL(BuildProgram)(module.get(), 1, &device_, "-cl-std=CL3.0", nullptr, nullptr) != CL_SUCCESS)
      throw std::runtime_error("PoCL says: " +
                               text_of(CL(GetProgramBuildInfo), module.get(), device_, CL_PROGRAM_BUILD_LOG));
    return make(CL(CreateKernel), CL(ReleaseKernel), module.get(), kEntryPoint);
  }

  cl_device_id device_;
  Owned<cl_context> context_;
  Owned<cl_command_queue> queue_;
};

}  // namespace

std::unique_ptr<Driver> open_pocl() {
  std::array<cl_platform_id, 16> platforms{};
  if (!loader() || CL(GetPlatformIDs)(platforms.size(), platforms.data(), nullptr) != CL_SUCCESS) return nullptr;
  for (const cl_platform_id platform : platforms) {
    if (!platform || text_of(CL(GetPlatformInfo), platform, CL_PLATFORM_NAME) != "Portable Computing Language")
      continue;
    cl_device_id device = nullptr;
    if (CL(GetDeviceIDs)(platform, CL_DEVICE_TYPE_CPU, 1, &device, nullptr) != CL_SUCCESS) continue;
    if (text_of(CL(GetDeviceInfo), device, CL_DEVICE_IL_VERSION).starts_with("SPIR-V"))
      return std::make_unique<Pocl>(device);
  }
  return nullptr;
}

}  // namespace spinir::test::random
