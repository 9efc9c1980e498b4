#include "contender.h"
#include "support/opencl.h"
#include "tools/common/files.h"

namespace spinir::benchmark {
namespace {

using namespace test::opencl;  // NOLINT(google-build-using-namespace)

cl_device_id find_device() {
  if (!loader()) fail(ErrorCode::not_found, "there is no OpenCL loader");
  std::array<cl_platform_id, 16> platforms{};
  CL(GetPlatformIDs)(platforms.size(), platforms.data(), nullptr);
  for (const cl_platform_id platform : platforms) {
    if (!platform || text_of(CL(GetPlatformInfo), platform, CL_PLATFORM_NAME) != "NVIDIA CUDA") continue;
    cl_device_id device = nullptr;
    check(CL(GetDeviceIDs)(platform, CL_DEVICE_TYPE_GPU, 1, &device, nullptr));
    return device;
  }
  fail(ErrorCode::not_found, "NVIDIA's OpenCL is not installed");
}

class OpenclJob final : public Job {
 public:
  OpenclJob(cl_context context, cl_command_queue queue, Owned<cl_kernel> kernel, const Problem& problem)
      : queue_(queue), kernel_(std::move(kernel)), problem_(problem) {
    for (const Words& words : problem.buffers) {
      buffers_.push_back(make(CL(CreateBuffer), CL(ReleaseMemObject), context, CL_MEM_COPY_HOST_PTR,
                              std::span(words).size_bytes(), const_cast<uint32_t*>(words.data())));
      const cl_mem buffer = buffers_.back().get();
      check(CL(SetKernelArg)(kernel_.get(), buffers_.size() - 1, sizeof(cl_mem), &buffer));
    }
  }

  // An event costs the device time, so only the first launch and the last have one.
  double run(unsigned times) override {
    const size_t count = times * problem_.launches.size();
    std::vector<Owned<cl_event>> events;
    for (size_t i = 0; i < count; ++i) {
      cl_event event = nullptr;
      launch(problem_.launches[i % problem_.launches.size()], i == 0 || i + 1 == count ? &event : nullptr);
      if (event) events.emplace_back(event, CL(ReleaseEvent));
    }
    check(CL(Finish)(queue_));
    const cl_ulong start = time_of(events.front().get(), CL_PROFILING_COMMAND_START);
    return 1e-9 * static_cast<double>(time_of(events.back().get(), CL_PROFILING_COMMAND_END) - start);
  }

  Words output() override {
    Words words(problem_.buffers.back().size());
    check(CL(EnqueueReadBuffer)(queue_, buffers_.back().get(), CL_TRUE, 0, std::span(words).size_bytes(), words.data(),
                                0, nullptr, nullptr));
    return words;
  }

 private:
  void launch(const Words& scalars, cl_event* event) {
    static const auto kSetArgument = CL(SetKernelArg);
    static const auto kEnqueue = CL(EnqueueNDRangeKernel);
    for (size_t i = 0; i < scalars.size(); ++i)
      check(kSetArgument(kernel_.get(), buffers_.size() + i, sizeof(uint32_t), &scalars[i]));
    const Grid& grid = problem_.grid;
    const std::array<size_t, 3> global = {grid.size[0], grid.size[1], grid.size[2]};
    const std::array<size_t, 3> local = {grid.local[0], grid.local[1], grid.local[2]};
    check(kEnqueue(queue_, kernel_.get(), 3, nullptr, global.data(), local.data(), 0, nullptr, event));
  }

  static cl_ulong time_of(cl_event event, cl_profiling_info moment) {
    cl_ulong time = 0;
    check(CL(GetEventProfilingInfo)(event, moment, sizeof time, &time, nullptr));
    return time;
  }

  cl_command_queue queue_;
  Owned<cl_kernel> kernel_;
  const Problem& problem_;
  std::vector<Owned<cl_mem>> buffers_;
};

class Opencl final : public Contender {
 public:
  explicit Opencl(std::string dump_directory)
      : dump_directory_(std::move(dump_directory)),
        device_(find_device()),
        context_(make(CL(CreateContext), CL(ReleaseContext), nullptr, 1, &device_, nullptr, nullptr)) {
    const std::array<cl_queue_properties, 3> timed = {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0};
    queue_ = make(CL(CreateCommandQueueWithProperties), CL(ReleaseCommandQueue), context_.get(), device_, timed.data());
    name = concat("NVIDIA's OpenCL ", text_of(CL(GetDeviceInfo), device_, CL_DRIVER_VERSION), ": ",
                  text_of(CL(GetDeviceInfo), device_, CL_DEVICE_NAME));
  }

  void compile(const Program& program) override { kernel_of(build(program).get(), program); }

  std::unique_ptr<Job> prepare(const Program& program, const Problem& problem) override {
    const Owned<cl_program> built = build(program);
    if (!dump_directory_.empty())
      tools::write_file(concat(dump_directory_, "/", program.entry_point, ".ptx"), binary_of(built.get()));
    return std::make_unique<OpenclJob>(context_.get(), queue_.get(), kernel_of(built.get(), program), problem);
  }

 private:
  Owned<cl_program> build(const Program& program) {
    const char* text = program.source.c_str();
    Owned<cl_program> built = make(CL(CreateProgramWithSource), CL(ReleaseProgram), context_.get(), 1, &text, nullptr);
    if (CL(BuildProgram)(built.get(), 1, &device_, "", nullptr, nullptr) != CL_SUCCESS)
      fail(ErrorCode::unsupported, text_of(CL(GetProgramBuildInfo), built.get(), device_, CL_PROGRAM_BUILD_LOG));
    return built;
  }

  static Owned<cl_kernel> kernel_of(cl_program built, const Program& program) {
    return make(CL(CreateKernel), CL(ReleaseKernel), built, program.entry_point.c_str());
  }

  static std::string binary_of(cl_program built) {
    size_t size = 0;
    check(CL(GetProgramInfo)(built, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr));
    std::string text(size, '\0');
    char* place = text.data();
    check(CL(GetProgramInfo)(built, CL_PROGRAM_BINARIES, sizeof place, &place, nullptr));
    return text.substr(0, text.find('\0'));
  }

  std::string dump_directory_;
  cl_device_id device_;
  Owned<cl_context> context_;
  Owned<cl_command_queue> queue_;
};

}  // namespace

std::unique_ptr<Contender> open_nvidia_opencl(std::string dump_directory) {
  return std::make_unique<Opencl>(std::move(dump_directory));
}

}  // namespace spinir::benchmark
