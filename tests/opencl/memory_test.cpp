#include <algorithm>
#include <array>

#include "session.h"

namespace spinir::test {
namespace {

using Memory = Session;
using AllDevices = Session;
using Sizes = std::array<size_t, 3>;

TEST_F(Memory, SubBuffersAndFillsTouchTheirRangeAlone) {
  cl_mem buffer = make_buffer(Ints(96));
  cl_mem part = make_part(buffer, 32, 32);
  const cl_int seven = 7;
  ok(clEnqueueFillBuffer(queue, part, &seven, sizeof seven, 64, 64, 0, nullptr, nullptr));
  cl_kernel kernel = make_kernel(kAdd);
  set_arguments(kernel, part, 1);
  ok(launch(queue, kernel, 32));
  Ints expected(96);
  std::fill_n(&expected[32], 16, 1);
  std::fill_n(&expected[48], 16, 8);
  EXPECT_EQ(read(queue, buffer), expected);
}

TEST_F(Memory, RectanglesMayInterleaveButNotOverlap) {
  cl_mem buffer = make_buffer(count_up(8));
  const auto copy = [&](size_t to) {
    const Sizes source{};
    const Sizes dest{to, 0, 0};
    const Sizes region{8, 2, 1};
    return clEnqueueCopyBufferRect(queue, buffer, buffer, source.data(), dest.data(), region.data(), 16, 0, 16, 0, 0,
                                   nullptr, nullptr);
  };
  EXPECT_EQ(copy(4), CL_MEM_COPY_OVERLAP);
  EXPECT_EQ(copy(12), CL_INVALID_VALUE);
  EXPECT_EQ(copy(SIZE_MAX), CL_INVALID_VALUE);
  ok(copy(8));
  EXPECT_EQ(read(queue, buffer), (Ints{0, 1, 0, 1, 4, 5, 4, 5}));
}

TEST_F(Memory, MappingsShowResultsAndTakeWrites) {
  cl_kernel kernel = make_kernel(kAdd);
  for (const cl_mem_flags flags :
       {CL_MEM_USE_HOST_PTR, CL_MEM_COPY_HOST_PTR, CL_MEM_COPY_HOST_PTR | CL_MEM_ALLOC_HOST_PTR}) {
    Ints host = count_up(4);
    cl_mem buffer = keep(make(clCreateBuffer, context, flags, 16, host.data()), clReleaseMemObject);
    set_arguments(kernel, buffer, 10);
    ok(launch(queue, kernel, 4));
    auto* mapped = static_cast<cl_int*>(
        make(clEnqueueMapBuffer, queue, buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 4, 8, 0, nullptr, nullptr));
    EXPECT_EQ(mapped == &host[1], flags == CL_MEM_USE_HOST_PTR);
    EXPECT_EQ(Ints(mapped, mapped + 2), (Ints{11, 12}));
    mapped[1] = -1;
    ok(clEnqueueUnmapMemObject(queue, buffer, mapped, 0, nullptr, nullptr));
    EXPECT_EQ(clEnqueueUnmapMemObject(queue, buffer, mapped, 0, nullptr, nullptr), CL_INVALID_VALUE);
    EXPECT_EQ(read(queue, buffer), (Ints{10, 11, -1, 13}));
  }
}

TEST_F(Memory, ADestructorCallbackWaitsForTheCommands) {
  Ints host(4);
  cl_mem buffer = make(clCreateBuffer, context, CL_MEM_USE_HOST_PTR, 16, host.data());
  bool is_gone = false;
  ok(clSetMemObjectDestructorCallback(buffer, [](cl_mem, void* flag) { *static_cast<bool*>(flag) = true; }, &is_gone));
  cl_event gate = make_gate();
  ok(clEnqueueFillBuffer(queue, buffer, "x", 1, 0, 16, 1, &gate, nullptr));
  ok(clReleaseMemObject(buffer));
  EXPECT_FALSE(is_gone);
  ok(clSetUserEventStatus(gate, CL_COMPLETE));
  ok(clFinish(queue));
  EXPECT_TRUE(is_gone);
}

TEST_F(Memory, AKernelDoesNotOwnItsArguments) {
  cl_mem buffer = make(clCreateBuffer, context, 0, 16, nullptr);
  bool is_gone = false;
  ok(clSetMemObjectDestructorCallback(buffer, [](cl_mem, void* flag) { *static_cast<bool*>(flag) = true; }, &is_gone));
  cl_kernel kernel = make_kernel(kAdd);
  set_arguments(kernel, buffer, 1);
  ok(clReleaseMemObject(buffer));
  EXPECT_TRUE(is_gone);
  EXPECT_EQ(launch(queue, kernel, 1), CL_INVALID_KERNEL_ARGS);
}

TEST_F(Memory, KernelsFollowPointersInSharedMemory) {
  if (!has(CL_DEVICE_SVM_CAPABILITIES)) GTEST_SKIP() << "the device has no shared virtual memory";
  auto* target = static_cast<cl_int*>(clSVMAlloc(context, 0, 8, 0));
  auto* holder = static_cast<cl_int**>(clSVMAlloc(context, 0, sizeof(void*), 0));
  cl_int* second = target + 1;
  const cl_int five = 5;
  ok(clEnqueueSVMMemFill(queue, target, &five, sizeof five, 8, 0, nullptr, nullptr));
  ok(clEnqueueSVMMemcpy(queue, CL_TRUE, static_cast<void*>(holder), static_cast<void*>(&second), sizeof(void*), 0,
                        nullptr, nullptr));
  cl_kernel kernel = make_kernel("kernel void test(global ulong* holder) { *(global int*)*holder *= 3; }");
  ok(clSetKernelArgSVMPointer(kernel, 0, static_cast<void*>(holder)));
  ok(launch(queue, kernel, 1));
  ok(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, target, 8, 0, nullptr, nullptr));
  EXPECT_EQ(Ints(target, target + 2), (Ints{5, 15}));
  clSVMFree(context, target);
  clSVMFree(context, static_cast<void*>(holder));
}

TEST_F(Memory, ImagesKeepTheirPitchesAndLayers) {
  if (!has(CL_DEVICE_IMAGE_SUPPORT)) GTEST_SKIP() << "the device has no images";
  const cl_image_format format{CL_R, CL_SIGNED_INT32};
  const cl_image_desc layers{CL_MEM_OBJECT_IMAGE1D_ARRAY, 2, 0, 0, 2, 12, 24, 0, 0, {}};
  const cl_image_desc rows{CL_MEM_OBJECT_IMAGE2D, 2, 2, 0, 0, 0, 0, 0, 0, {}};
  Ints host = count_up(12);
  cl_mem array =
      keep(make(clCreateImage, context, CL_MEM_COPY_HOST_PTR, &format, &layers, host.data()), clReleaseMemObject);
  cl_mem flat = keep(make(clCreateImage, context, 0, &format, &rows, nullptr), clReleaseMemObject);
  const Sizes origin{};
  const Sizes region{2, 2, 1};
  ok(clEnqueueCopyImage(queue, array, flat, origin.data(), origin.data(), region.data(), 0, nullptr, nullptr));
  cl_kernel kernel = make_kernel(R"(kernel void test(global int* out, read_only image2d_t image, sampler_t sampler) {
    int i = get_global_id(0);
    out[i] = read_imagei(image, sampler, (int2)(i % 3, i / 3)).x;
  })");
  cl_sampler sampler =
      keep(make(clCreateSampler, context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST), clReleaseSampler);
  cl_mem out = make_buffer(Ints(6));
  set_arguments(kernel, out, flat, sampler);
  ok(launch(queue, kernel, 6));
  EXPECT_EQ(read(queue, out), (Ints{0, 1, 1, 6, 7, 7}));
  EXPECT_EQ(clSetKernelArg(kernel, 1, sizeof(cl_mem), static_cast<void*>(&array)), CL_INVALID_ARG_VALUE);
}

TEST_F(Memory, BadCallsGetTheSpecifiedCodes) {
  cl_int value = 0;
  cl_mem hidden = keep(make(clCreateBuffer, context, CL_MEM_HOST_NO_ACCESS, 256, nullptr), clReleaseMemObject);
  const cl_buffer_region odd{4, 4};
  EXPECT_EQ(status_of(clCreateBuffer, context, 0, 0, nullptr), CL_INVALID_BUFFER_SIZE);
  EXPECT_EQ(status_of(clCreateBuffer, context, 0, SIZE_MAX, nullptr), CL_INVALID_BUFFER_SIZE);
  EXPECT_EQ(status_of(clCreateBuffer, context, 0, 4, &value), CL_INVALID_HOST_PTR);
  EXPECT_EQ(status_of(clCreateBuffer, context, CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 4, nullptr), CL_INVALID_VALUE);
  EXPECT_EQ(status_of(clCreateBuffer, reinterpret_cast<cl_context>(queue), 0, 4, nullptr), CL_INVALID_CONTEXT);
  EXPECT_EQ(status_of(clCreateSubBuffer, hidden, 0, CL_BUFFER_CREATE_TYPE_REGION, &odd),
            CL_MISALIGNED_SUB_BUFFER_OFFSET);
  EXPECT_EQ(status_of(clCreatePipe, context, 0, 4, 4, nullptr), CL_INVALID_OPERATION);
  EXPECT_EQ(clEnqueueReadBuffer(queue, hidden, CL_TRUE, 0, 4, &value, 0, nullptr, nullptr), CL_INVALID_OPERATION);
  EXPECT_EQ(clEnqueueReadBuffer(queue, hidden, CL_TRUE, SIZE_MAX, 4, &value, 0, nullptr, nullptr), CL_INVALID_VALUE);
  EXPECT_EQ(clEnqueueReadBuffer(queue, hidden, CL_TRUE, 0, 4, &value, 1, nullptr, nullptr), CL_INVALID_EVENT_WAIT_LIST);
  EXPECT_EQ(clGetMemObjectInfo(hidden, CL_MEM_SIZE, sizeof value, &value, nullptr), CL_INVALID_VALUE);
}

TEST_F(AllDevices, EachWritesItsOwnSubBufferAndThenAllSeeAll) {
  if (devices.size() < 2) GTEST_SKIP() << "there is one device";
  cl_mem buffer = make_buffer(count_up(32 * devices.size()));
  cl_kernel kernel = make_kernel(kAdd);
  cl_event gate = make_gate();
  std::vector<cl_command_queue> queues;
  std::vector<cl_event> events;
  for (cl_device_id target : devices) {
    set_arguments(kernel, make_part(buffer, 32 * queues.size(), 32), 1000);
    events.push_back(start(queues.emplace_back(make_queue(target)), kernel, 32, {gate}));
  }
  set_arguments(kernel, buffer, 1);
  for (cl_command_queue one : queues) events = {start(one, kernel, 32 * devices.size(), events)};
  ok(clSetUserEventStatus(gate, CL_COMPLETE));
  ok(clWaitForEvents(1, events.data()));
  for (cl_command_queue one : queues)
    EXPECT_EQ(read(one, buffer), count_up(32 * devices.size(), 1000 + devices.size()));
}

}  // namespace
}  // namespace spinir::test
