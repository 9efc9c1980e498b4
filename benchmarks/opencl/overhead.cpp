// Times launches, new buffers and transfers on the first device of every OpenCL platform. The platforms take turns, so
// that noise falls on all alike, and each figure is the median of the rounds.

#include <CL/cl.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <numeric>
#include <string>
#include <vector>

namespace {

constexpr size_t kSmall = 4 << 10;
constexpr size_t kLarge = 256 << 20;
constexpr unsigned kRounds = 9;

void check(cl_int status) {
  if (status == CL_SUCCESS) return;
  std::fprintf(stderr, "opencl-overhead: OpenCL fails with %d\n", status);
  std::exit(EXIT_FAILURE);
}

template <class Create, class... Arguments>
auto make(Create create, Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  auto* handle = create(arguments..., &status);
  check(status);
  return handle;
}

/// Its objects stay until the process ends.
struct Contender {
  explicit Contender(cl_platform_id platform) {
    cl_device_id device = nullptr;
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr));
    check(clGetDeviceInfo(device, CL_DEVICE_NAME, name.size(), name.data(), nullptr));
    check(clGetPlatformInfo(platform, CL_PLATFORM_NAME, driver.size(), driver.data(), nullptr));
    context = make(clCreateContext, nullptr, 1, &device, nullptr, nullptr);
    queue = make(clCreateCommandQueueWithProperties, context, device, nullptr);
    const char* source = "kernel void empty(global int* unused) {}";
    cl_program program = make(clCreateProgramWithSource, context, 1, &source, nullptr);
    check(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr));
    kernel = make(clCreateKernel, program, "empty");
    buffer = make(clCreateBuffer, context, CL_MEM_READ_WRITE, kLarge, nullptr);
    check(clSetKernelArg(kernel, 0, sizeof(cl_mem), static_cast<void*>(&buffer)));
    cl_mem pinning = make(clCreateBuffer, context, CL_MEM_ALLOC_HOST_PTR, kLarge, nullptr);
    pinned =
        make(clEnqueueMapBuffer, queue, pinning, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, kLarge, 0, nullptr, nullptr);
  }

  void launch(cl_event* event = nullptr) const {
    const size_t size = 1;
    check(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &size, &size, 0, nullptr, event));
  }
  void write(const void* from, size_t size) const {
    check(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, size, from, 0, nullptr, nullptr));
    finish();  // A blocking write may return as soon as the bytes are staged.
  }
  void read(void* to, size_t size) const {
    check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size, to, 0, nullptr, nullptr));
  }
  void finish() const { check(clFinish(queue)); }

  std::array<char, 256> name{};
  std::array<char, 256> driver{};
  cl_context context;
  cl_command_queue queue;
  cl_kernel kernel;
  cl_mem buffer;
  void* pinned;
};

using Action = std::function<void(const Contender&)>;

double microseconds(const Contender& contender, unsigned times, const Action& action) {
  const auto start = std::chrono::steady_clock::now();
  for (unsigned i = 0; i < times; ++i) action(contender);
  contender.finish();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count() / times;
}

void compare(const std::vector<Contender>& contenders, const char* title, unsigned times, const Action& action) {
  std::vector<std::array<double, kRounds>> samples(contenders.size());
  for (unsigned round = 0; round < kRounds; ++round) {
    for (size_t i = 0; i < contenders.size(); ++i) samples[i][round] = microseconds(contenders[i], times, action);
  }
  std::printf("%-32s", title);
  for (auto& rounds : samples) {
    std::ranges::sort(rounds);
    std::printf("%12.2f", rounds[kRounds / 2]);
  }
  std::puts("");
  std::fflush(stdout);
}

void compare_launches(const std::vector<Contender>& contenders) {
  compare(contenders, "launch, clFinish", 2000, [](const Contender& one) {
    one.launch();
    one.finish();
  });
  compare(contenders, "launch, clWaitForEvents", 2000, [](const Contender& one) {
    cl_event event = nullptr;
    one.launch(&event);
    check(clWaitForEvents(1, &event));
    check(clReleaseEvent(event));
  });
  compare(contenders, "launch in a stream", 5000, [](const Contender& one) { one.launch(); });
}

void compare_temporaries(const std::vector<Contender>& contenders) {
  compare(contenders, "create, fill and release 4 KB", 200, [](const Contender& one) {
    cl_mem buffer = make(clCreateBuffer, one.context, CL_MEM_READ_WRITE, kSmall, nullptr);
    const uint32_t pattern = 1;
    check(clEnqueueFillBuffer(one.queue, buffer, &pattern, sizeof pattern, 0, kSmall, 0, nullptr, nullptr));
    one.finish();
    check(clReleaseMemObject(buffer));
  });
}

void compare_transfers(const std::vector<Contender>& contenders) {
  std::vector<uint32_t> sent(kLarge / sizeof(uint32_t));
  std::iota(sent.begin(), sent.end(), 0);
  std::vector<uint32_t> received(sent.size());
  compare(contenders, "write 4 KB", 2000, [&](const Contender& one) { one.write(sent.data(), kSmall); });
  compare(contenders, "read 4 KB", 2000, [&](const Contender& one) { one.read(received.data(), kSmall); });
  compare(contenders, "write 256 MB", 1, [&](const Contender& one) { one.write(sent.data(), kLarge); });
  compare(contenders, "read 256 MB", 1, [&](const Contender& one) { one.read(received.data(), kLarge); });
  compare(contenders, "read 256 MB, mapped memory", 1, [](const Contender& one) { one.read(one.pinned, kLarge); });
  compare(contenders, "write 256 MB, mapped memory", 1, [](const Contender& one) { one.write(one.pinned, kLarge); });
  for (const Contender& one : contenders) {
    std::ranges::fill(received, 0);
    one.read(received.data(), kLarge);
    check(received == sent ? CL_SUCCESS : CL_INVALID_VALUE);
  }
}

}  // namespace

int main() {
  cl_uint count = 0;
  check(clGetPlatformIDs(0, nullptr, &count));
  std::vector<cl_platform_id> platforms(count);
  check(clGetPlatformIDs(count, platforms.data(), nullptr));
  const std::vector<Contender> contenders(platforms.begin(), platforms.end());
  for (size_t i = 0; i < contenders.size(); ++i)
    std::printf("column %zu, in microseconds: %s on %s\n", i + 1, contenders[i].driver.data(),
                contenders[i].name.data());
  compare_launches(contenders);
  compare_temporaries(contenders);
  compare_transfers(contenders);
}
