#pragma once

#include <CL/cl.h>
#include <gtest/gtest.h>

#include <functional>
#include <mutex>
#include <numeric>
#include <stdexcept>
#include <string>
#include <vector>

/// The tests reach the driver as applications do, through the loader.
namespace spinir::test {

using Ints = std::vector<cl_int>;

inline void ok(cl_int status) {
  if (status != CL_SUCCESS) throw std::runtime_error("OpenCL fails with " + std::to_string(status));
}

/// Calls a function whose last parameter receives the status.
template <class Create, class... Arguments>
auto make(Create create, Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  auto* handle = create(arguments..., &status);
  ok(status);
  return handle;
}

template <class Create, class... Arguments>
cl_int status_of(Create create, Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  EXPECT_EQ(create(arguments..., &status), nullptr);
  return status;
}

template <class Value, class Get, class... Arguments>
Value query(Get get, Arguments... arguments) {
  Value value{};
  ok(get(arguments..., sizeof(Value), static_cast<void*>(&value), nullptr));  // NOLINT(bugprone-sizeof-expression)
  return value;
}

template <class Get, class... Arguments>
std::string query_text(Get get, Arguments... arguments) {
  size_t size = 0;
  ok(get(arguments..., 0, nullptr, &size));
  std::string text(size, '?');
  ok(get(arguments..., size, text.data(), nullptr));
  return text.substr(0, size - 1);
}

inline cl_int status_of(cl_event event) {
  return query<cl_int>(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
}

inline Ints count_up(size_t size, cl_int first = 0) {
  Ints values(size);
  std::iota(values.begin(), values.end(), first);
  return values;
}

template <class... Values>
void set_arguments(cl_kernel kernel, const Values&... values) {
  cl_uint index = 0;
  (ok(clSetKernelArg(kernel, index++, sizeof(Values), static_cast<const void*>(&values))),
   ...);  // NOLINT(bugprone-sizeof-expression)
}

inline cl_int launch(cl_command_queue queue, cl_kernel kernel, size_t size, const std::vector<cl_event>& waits = {},
                     cl_event* event = nullptr) {
  return clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &size, nullptr, waits.size(),
                                waits.empty() ? nullptr : waits.data(), event);
}

inline Ints read(cl_command_queue queue, cl_mem buffer) {
  Ints values(query<size_t>(clGetMemObjectInfo, buffer, CL_MEM_SIZE) / sizeof(cl_int));
  ok(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, values.size() * sizeof(cl_int), values.data(), 0, nullptr,
                         nullptr));
  return values;
}

constexpr const char* kAdd = "kernel void test(global int* data, int step) { data[get_global_id(0)] += step; }";

/// A context on every device that SPINIR_DEVICE leaves, with a queue on the first. What it makes goes with it.
class Session : public testing::Test {
 protected:
  void SetUp() override {
    const auto note = [](const char* message, const void*, size_t, void* self) {
      const std::lock_guard lock(static_cast<Session*>(self)->mutex_);
      static_cast<Session*>(self)->messages += message;
    };
    context = keep(make(clCreateContextFromType, nullptr, CL_DEVICE_TYPE_ALL, +note, this), clReleaseContext);
    devices.resize(query<cl_uint>(clGetContextInfo, context, CL_CONTEXT_NUM_DEVICES));
    ok(clGetContextInfo(context, CL_CONTEXT_DEVICES, devices.size() * sizeof(cl_device_id),
                        static_cast<void*>(devices.data()), nullptr));
    device = devices[0];
    queue = make_queue(device);
    const char* source = kAdd;
    cl_program probe = keep(make(clCreateProgramWithSource, context, 1, &source, nullptr), clReleaseProgram);
    if (clBuildProgram(probe, 1, &device, "", nullptr, nullptr) == CL_SUCCESS) return;
    ASSERT_PRED_FORMAT2(testing::IsSubstring, "install", log_of(probe));
    GTEST_SKIP() << log_of(probe);
  }

  void TearDown() override {
    for (; !releases_.empty(); releases_.pop_back()) EXPECT_EQ(releases_.back()(), CL_SUCCESS);
  }

  template <class Handle>
  Handle keep(Handle handle, cl_int (*release)(Handle)) {
    const std::lock_guard lock(mutex_);
    releases_.emplace_back([=] { return release(handle); });
    return handle;
  }

  cl_command_queue make_queue(cl_device_id target, cl_command_queue_properties flags = 0) {
    return keep(make(clCreateCommandQueue, context, target, flags), clReleaseCommandQueue);
  }
  cl_mem make_buffer(Ints values) {
    return keep(make(clCreateBuffer, context, CL_MEM_COPY_HOST_PTR, values.size() * sizeof(cl_int), values.data()),
                clReleaseMemObject);
  }
  cl_mem make_part(cl_mem buffer, size_t first, size_t count) {
    const cl_buffer_region region{first * sizeof(cl_int), count * sizeof(cl_int)};
    return keep(make(clCreateSubBuffer, buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &region), clReleaseMemObject);
  }
  cl_event make_gate() { return keep(make(clCreateUserEvent, context), clReleaseEvent); }
  cl_program make_program(const char* source) {
    return keep(make(clCreateProgramWithSource, context, 1, &source, nullptr), clReleaseProgram);
  }
  cl_kernel kernel_of(cl_program program) { return keep(make(clCreateKernel, program, "test"), clReleaseKernel); }
  cl_kernel make_kernel(const char* source, const char* options = "") {
    cl_program program = make_program(source);
    if (clBuildProgram(program, 0, nullptr, options, nullptr, nullptr) != CL_SUCCESS) ADD_FAILURE() << log_of(program);
    return kernel_of(program);
  }
  cl_event start(cl_command_queue target, cl_kernel kernel, size_t size, const std::vector<cl_event>& waits = {}) {
    cl_event event = nullptr;
    ok(launch(target, kernel, size, waits, &event));
    return keep(event, clReleaseEvent);
  }

  std::string log_of(cl_program program) const {
    return query_text(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG);
  }
  bool has(cl_device_info feature) const { return query<cl_ulong>(clGetDeviceInfo, device, feature) != 0; }

  cl_context context = nullptr;
  std::vector<cl_device_id> devices;
  cl_device_id device = nullptr;
  cl_command_queue queue = nullptr;
  std::string messages;  ///< All that the context's callback heard.

 private:
  std::mutex mutex_;
  std::vector<std::function<cl_int()>> releases_;
};

}  // namespace spinir::test
