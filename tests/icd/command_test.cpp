#include <thread>

#include "driver_test.h"

namespace spinir::test {
namespace {

constexpr VkPipelineStageFlags kAllCommands = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
constexpr uint64_t kMoment = 2'000'000;

/// The one word of `digits` gains a decimal digit from each dispatch, and so tells their order.
class CommandTest : public DriverTest {
 protected:
  void SetUp() override {
    open();
    plain = layout({{}});
    digits = zeros(1);
    set_ = set_of(plain, {digits.whole()});
    pipeline_ = pipeline(kOutput + R"(
      layout(push_constant) uniform P { layout(offset = 252) uint digit; };
      void main() { o[0] = 10 * o[0] + digit; })",
                         plain);
  }

  void append(VkCommandBuffer commands, uint32_t digit) {
    bind(commands, pipeline_, plain, set_);
    vkCmdPushConstants(commands, plain.pipeline, VK_SHADER_STAGE_COMPUTE_BIT, 252, sizeof digit, &digit);
    vkCmdDispatch(commands, 1, 1, 1);
    barrier(commands);
  }

  VkCommandBuffer appending(uint32_t digit, VkCommandBufferLevel level = VK_COMMAND_BUFFER_LEVEL_PRIMARY) {
    VkCommandBuffer commands = begin(level);
    append(commands, digit);
    end(commands);
    return commands;
  }

  VkSemaphore semaphore(VkSemaphoreType kind, uint64_t value = 0) {
    const VkSemaphoreTypeCreateInfo type{VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, nullptr, kind, value};
    return make(vkCreateSemaphore, vkDestroySemaphore, {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &type});
  }

  static void submit_between(VkQueue queue, VkCommandBuffer commands, VkSemaphore timeline, uint64_t from, uint64_t to,
                             VkFence done = {}) {
    const VkSemaphoreSubmitInfo wait{VK_STRUCTURE_TYPE_SEMAPHORE_SUBMIT_INFO, nullptr, timeline, from, kAllCommands};
    const VkSemaphoreSubmitInfo signal{VK_STRUCTURE_TYPE_SEMAPHORE_SUBMIT_INFO, nullptr, timeline, to, kAllCommands};
    const VkCommandBufferSubmitInfo work{VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, nullptr, commands};
    const VkSubmitInfo2 info{VK_STRUCTURE_TYPE_SUBMIT_INFO_2, nullptr, 0, 1, &wait, 1, &work, 1, &signal};
    EXPECT_VK(vkQueueSubmit2(queue, 1, &info, done));
  }

  void signal(VkSemaphore timeline, uint64_t value) {
    const VkSemaphoreSignalInfo info{VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, nullptr, timeline, value};
    EXPECT_VK(vkSignalSemaphore(device, &info));
  }

  VkQueryPool queries(VkQueryType type, uint32_t count) {
    return make(vkCreateQueryPool, vkDestroyQueryPool,
                {VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, nullptr, 0, type, count,
                 VK_QUERY_PIPELINE_STATISTIC_COMPUTE_SHADER_INVOCATIONS_BIT});
  }

  Layout plain;
  Buffer digits{};

 private:
  VkDescriptorSet set_{};
  VkPipeline pipeline_{};
};

TEST_F(CommandTest, SecondariesRunInPlaceAndAgain) {
  VkCommandBuffer inner = appending(2, VK_COMMAND_BUFFER_LEVEL_SECONDARY);
  const std::array twice = {inner, inner};
  VkCommandBuffer commands = begin();
  append(commands, 1);
  vkCmdExecuteCommands(commands, twice.size(), twice.data());
  append(commands, 3);
  ASSERT_VK(finish(commands));
  ASSERT_VK(submit(commands));
  EXPECT_EQ(digits.read(), Words{12231223});

  const VkCommandBufferBeginInfo again{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  ASSERT_VK(vkBeginCommandBuffer(commands, &again));
  append(commands, 4);
  ASSERT_VK(finish(commands));
  EXPECT_EQ(digits.read(), Words{122312234});
}

TEST_F(CommandTest, GridsMayBeOffsetIndirectOrEmptyAndAreCounted) {
  const Buffer output = zeros(4);
  const Buffer groups = zeros(4);
  VkQueryPool pool = queries(VK_QUERY_TYPE_PIPELINE_STATISTICS, 1);
  vkResetQueryPool(device, pool, 0, 1);
  const std::array<uint32_t, 3> counts = {2, 3, 1};
  VkCommandBuffer commands = begin();
  bind(commands,
       pipeline(kOutput + R"(
    layout(local_size_x = 5) in;
    void main() { atomicAdd(o[gl_WorkGroupID.x], gl_NumWorkGroups.y); })",
                plain),
       plain, set_of(plain, {output.whole()}));
  vkCmdBeginQuery(commands, pool, 0, 0);
  vkCmdDispatchBase(commands, 3, 0, 0, 1, 1, 2);
  vkCmdDispatch(commands, 4, 0, 1);
  vkCmdDispatchIndirect(commands, groups.handle, 4);
  barrier(commands);
  vkCmdUpdateBuffer(commands, groups.handle, 4, sizeof counts, counts.data());
  barrier(commands);
  vkCmdDispatchIndirect(commands, groups.handle, 4);
  vkCmdEndQuery(commands, pool, 0);
  ASSERT_VK(finish(commands));
  EXPECT_EQ(output.read(), (Words{45, 45, 0, 10}));
  uint32_t invocations = 0;
  EXPECT_VK(vkGetQueryPoolResults(device, pool, 0, 1, sizeof invocations, &invocations, 4, 0));
  EXPECT_EQ(invocations, 40U);
}

TEST_F(CommandTest, BinarySemaphoresOrderQueuesEachTime) {
  VkSemaphore handover = semaphore(VK_SEMAPHORE_TYPE_BINARY);
  const std::array work = {appending(1), appending(2)};
  VkFence done = fence();
  const VkSubmitInfo first{VK_STRUCTURE_TYPE_SUBMIT_INFO, nullptr, 0, nullptr, nullptr, 1, &work[0], 1, &handover};
  const VkSubmitInfo second{VK_STRUCTURE_TYPE_SUBMIT_INFO, nullptr, 1, &handover, &kAllCommands, 1, &work[1]};
  for (int round = 0; round < 3; ++round) {
    EXPECT_EQ(vkGetFenceStatus(device, done), VK_NOT_READY);
    ASSERT_VK(vkQueueSubmit(queues[0], 1, &first, VK_NULL_HANDLE));
    ASSERT_VK(vkQueueSubmit(queues[1], 1, &second, done));
    ASSERT_VK(vkWaitForFences(device, 1, &done, VK_TRUE, UINT64_MAX));
    ASSERT_VK(vkResetFences(device, 1, &done));
  }
  EXPECT_EQ(digits.read(), Words{121212});
}

TEST_F(CommandTest, TimelinesWaitForWhatIsSubmittedLater) {
  VkSemaphore timeline = semaphore(VK_SEMAPHORE_TYPE_TIMELINE, 5);
  const std::array done = {fence(), fence()};
  submit_between(queues[0], appending(2), timeline, 7, 8, done[0]);
  submit_between(queues[1], appending(1), timeline, 6, 7);
  submit_between(queues[1], appending(3), timeline, 9, 10, done[1]);
  EXPECT_EQ(vkWaitForFences(device, 2, done.data(), VK_FALSE, kMoment), VK_TIMEOUT);
  signal(timeline, 6);
  EXPECT_VK(vkWaitForFences(device, 2, done.data(), VK_FALSE, kPatience));
  EXPECT_EQ(vkWaitForFences(device, 2, done.data(), VK_TRUE, kMoment), VK_TIMEOUT);
  uint64_t value = 0;
  EXPECT_VK(vkGetSemaphoreCounterValue(device, timeline, &value));
  EXPECT_EQ(value, 8U);

  const std::jthread other([&] { signal(timeline, 9); });
  value = 10;
  const VkSemaphoreWaitInfo wait{VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, nullptr, 0, 1, &timeline, &value};
  ASSERT_VK(vkWaitSemaphores(device, &wait, kPatience));
  EXPECT_EQ(digits.read(), Words{123});
}

TEST_F(CommandTest, EventsGoBothWays) {
  const auto event = [&] { return make(vkCreateEvent, vkDestroyEvent, {VK_STRUCTURE_TYPE_EVENT_CREATE_INFO}); };
  VkEvent from_host = event();
  VkEvent from_device = event();
  const VkMemoryBarrier2 all{VK_STRUCTURE_TYPE_MEMORY_BARRIER_2, nullptr, kAllCommands, 0, kAllCommands};
  const VkDependencyInfo dependency{VK_STRUCTURE_TYPE_DEPENDENCY_INFO, nullptr, 0, 1, &all};
  VkCommandBuffer commands = begin();
  vkCmdWaitEvents(commands, 1, &from_host, VK_PIPELINE_STAGE_HOST_BIT, kAllCommands, 0, nullptr, 0, nullptr, 0,
                  nullptr);
  append(commands, 1);
  vkCmdSetEvent2(commands, from_device, &dependency);
  vkCmdWaitEvents2(commands, 1, &from_device, &dependency);
  vkCmdResetEvent(commands, from_host, kAllCommands);
  ASSERT_VK(vkSetEvent(device, from_host));
  EXPECT_EQ(vkGetEventStatus(device, from_host), VK_EVENT_SET);
  EXPECT_EQ(vkGetEventStatus(device, from_device), VK_EVENT_RESET);
  ASSERT_VK(finish(commands));
  EXPECT_EQ(vkGetEventStatus(device, from_host), VK_EVENT_RESET);
  EXPECT_EQ(vkGetEventStatus(device, from_device), VK_EVENT_SET);
  EXPECT_EQ(digits.read(), Words{1});
}

TEST_F(CommandTest, TimestampsRiseAndCanBeCopied) {
  VkQueryPool pool = queries(VK_QUERY_TYPE_TIMESTAMP, 3);
  const Buffer copied = buffer(Words(6, 7));
  VkCommandBuffer commands = begin();
  vkCmdResetQueryPool(commands, pool, 0, 3);
  vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, pool, 0);
  append(commands, 1);
  vkCmdWriteTimestamp2(commands, kAllCommands, pool, 1);
  vkCmdCopyQueryPoolResults(commands, pool, 0, 2, copied.handle, 0, 12,
                            VK_QUERY_RESULT_WAIT_BIT | VK_QUERY_RESULT_WITH_AVAILABILITY_BIT);
  ASSERT_VK(finish(commands));
  std::array<uint64_t, 6> times = {0, 0, 0, 0, 9, 9};
  EXPECT_EQ(vkGetQueryPoolResults(device, pool, 0, 3, sizeof times, times.data(), 16,
                                  VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WITH_AVAILABILITY_BIT),
            VK_NOT_READY);
  EXPECT_LT(times[0], times[2]);
  EXPECT_EQ(times, (std::array<uint64_t, 6>{times[0], 1, times[2], 1, 9, 0}));
  EXPECT_EQ(copied.read(), (Words{static_cast<uint32_t>(times[0]), 1, 7, static_cast<uint32_t>(times[2]), 1, 7}));
}

}  // namespace
}  // namespace spinir::test
