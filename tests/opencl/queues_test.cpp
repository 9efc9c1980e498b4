#include <malloc.h>

#include <algorithm>
#include <atomic>
#include <future>

#include "session.h"

namespace spinir::test {
namespace {

using Queues = Session;

TEST_F(Queues, OnlyAnOutOfOrderQueueLetsWorkOvertake) {
  cl_kernel kernel = make_kernel(kAdd);
  cl_mem data = make_buffer({0});
  cl_command_queue loose = make_queue(device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  cl_event gate = make_gate();
  set_arguments(kernel, data, 1);
  start(loose, kernel, 1, {gate});
  set_arguments(kernel, data, 10);
  cl_event second = start(loose, kernel, 1);
  ok(clWaitForEvents(1, &second));
  EXPECT_EQ(read(loose, data), Ints{10});

  ok(clEnqueueBarrierWithWaitList(loose, 0, nullptr, nullptr));
  cl_event fenced = start(loose, kernel, 1);
  start(queue, kernel, 1, {fenced});
  cl_event behind = start(queue, kernel, 1);
  EXPECT_EQ(status_of(fenced), CL_QUEUED);
  EXPECT_EQ(status_of(behind), CL_QUEUED);
  ok(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_EQ(read(queue, data), Ints{41});
}

TEST_F(Queues, AFailedEventEndsWhatWaitsForIt) {
  cl_kernel kernel = make_kernel(kAdd);
  cl_mem data = make_buffer({0});
  set_arguments(kernel, data, 1);
  cl_event gate = make_gate();
  cl_event first = start(queue, kernel, 1, {gate});
  cl_event second = start(queue, kernel, 1, {first});
  cl_event elsewhere = start(make_queue(device), kernel, 1, {second});
  ok(clSetUserEventStatus(gate, -1));
  EXPECT_EQ(clSetUserEventStatus(gate, CL_COMPLETE), CL_INVALID_OPERATION);
  EXPECT_EQ(clWaitForEvents(1, &elsewhere), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  EXPECT_LT(status_of(second), 0);
  EXPECT_EQ(read(queue, data), Ints{0});
}

TEST_F(Queues, CallbacksComeInOrderAndMayReleaseEverything) {
  struct Heard {
    cl_command_queue queue;
    Ints statuses{};
    std::promise<void> over{};
  } heard{make(clCreateCommandQueue, context, device, 0)};
  const auto note = [](cl_event event, cl_int status, void* data) {
    auto& self = *static_cast<Heard*>(data);
    self.statuses.push_back(status);
    if (status != CL_COMPLETE) return;
    EXPECT_EQ(clFinish(self.queue), CL_INVALID_OPERATION);
    EXPECT_EQ(clReleaseEvent(event), CL_SUCCESS);
    EXPECT_EQ(clReleaseCommandQueue(self.queue), CL_SUCCESS);
    std::promise<void>(std::move(self.over)).set_value();
  };
  const std::future<void> over = heard.over.get_future();
  cl_event gate = make_gate();
  cl_event marker = nullptr;
  ok(clEnqueueMarkerWithWaitList(heard.queue, 1, &gate, &marker));
  for (const cl_int status : {CL_COMPLETE, CL_RUNNING, CL_SUBMITTED})
    ok(clSetEventCallback(marker, status, note, &heard));
  ok(clSetUserEventStatus(gate, CL_COMPLETE));
  over.wait();
  EXPECT_EQ(heard.statuses, (Ints{CL_SUBMITTED, CL_RUNNING, CL_COMPLETE}));
}

TEST_F(Queues, ProfilingTimesAreInOrder) {
  cl_kernel kernel = make_kernel(kAdd);
  set_arguments(kernel, make_buffer(Ints(4096)), 1);
  cl_command_queue timed = make_queue(device, CL_QUEUE_PROFILING_ENABLE);
  const std::vector events = {start(timed, kernel, 4096), start(timed, kernel, 4096)};
  ok(clFinish(timed));
  const auto time = [&](size_t index, cl_profiling_info name) {
    return query<cl_ulong>(clGetEventProfilingInfo, events[index], name);
  };
  EXPECT_TRUE(std::ranges::is_sorted(std::vector{
      time(0, CL_PROFILING_COMMAND_QUEUED), time(0, CL_PROFILING_COMMAND_SUBMIT), time(0, CL_PROFILING_COMMAND_START),
      time(0, CL_PROFILING_COMMAND_END), time(1, CL_PROFILING_COMMAND_START)}));
  EXPECT_LT(time(1, CL_PROFILING_COMMAND_START), time(1, CL_PROFILING_COMMAND_END));
  EXPECT_EQ(clGetEventProfilingInfo(start(queue, kernel, 1), CL_PROFILING_COMMAND_END, 0, nullptr, nullptr),
            CL_PROFILING_INFO_NOT_AVAILABLE);
}

TEST_F(Queues, EightThreadsBuildAndLaunchOnOneContext) {
  constexpr int kThreads = 8;
  constexpr int kRounds = 50;
  cl_mem total = make_buffer({0});
  cl_kernel shared = make_kernel("kernel void test(global int* total) { atomic_inc(total); }");
  set_arguments(shared, total);
  const auto work = [&](int number) {
    const std::string options = "-DSTEP=" + std::to_string(number);
    cl_kernel own = make_kernel("kernel void test(global int* data) { *data += STEP + (int)sinpi(*data * 1.0f); }",
                                options.c_str());
    cl_mem data = make_buffer({0});
    set_arguments(own, data);
    cl_command_queue own_queue = make_queue(device, number % 2 == 0 ? 0 : CL_QUEUE_PROFILING_ENABLE);
    for (int round = 0; round < kRounds; ++round) {
      cl_event counted = start(queue, shared, 1);
      cl_event added = start(own_queue, own, 1, {counted});
      if (round % 8 == number) ok(round % 3 == 0 ? clFinish(queue) : clWaitForEvents(1, &added));
    }
    return read(own_queue, data);
  };
  std::vector<std::future<Ints>> threads;
  threads.reserve(kThreads);
  for (int number = 0; number < kThreads; ++number) threads.push_back(std::async(std::launch::async, work, number));
  for (int number = 0; number < kThreads; ++number) EXPECT_EQ(threads[number].get(), Ints{number * kRounds});
  EXPECT_EQ(read(queue, total), Ints{kThreads * kRounds});
}

// SPINIR_TEST_LAUNCHES raises the number.
TEST_F(Queues, LaunchesLeakNothing) {
  const char* setting = std::getenv("SPINIR_TEST_LAUNCHES");
  const int launches = setting ? std::stoi(setting) : 50'000;
  cl_kernel kernel = make_kernel(kAdd);
  cl_mem data = make_buffer({0});
  set_arguments(kernel, data, 1);
  const auto heap_after = [&](int count) {
    for (int i = 0; i < count; ++i) {
      cl_event event = nullptr;
      ok(launch(queue, kernel, 1, {}, i % 2 == 0 ? &event : nullptr));
      if (event) ok(clReleaseEvent(event));
      if (i % 100 == 0) ok(clFinish(queue));
    }
    ok(clFinish(queue));
    return mallinfo2().uordblks + mallinfo2().hblkhd;
  };
  const size_t before = heap_after(2000);
  // Threads keep some freed blocks, but the least leak would be 32 bytes in every other launch.
  EXPECT_LT(heap_after(launches), before + (256 << 10));
  EXPECT_EQ(read(queue, data), Ints{2000 + launches});
}

}  // namespace
}  // namespace spinir::test
