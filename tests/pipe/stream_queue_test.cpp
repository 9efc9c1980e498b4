#include "pipe/stream_queue.h"

#include <gtest/gtest.h>

#include <atomic>
#include <cfenv>
#include <deque>
#include <future>
#include <thread>

namespace spinir::pipe {
namespace {

using namespace std::chrono_literals;

/// What the test sees of a device, and how far it lets it run.
struct Hardware {
  std::atomic<uint64_t> started = 0;
  std::atomic<uint64_t> allowed = UINT64_MAX;
  std::atomic<bool> has_faulted = false;
  std::thread::id starter;
};

/// A timestamp gets its place in the order of commands. A fill is refused, and a call on the host is slow.
class FakeStream final : public Stream {
 public:
  explicit FakeStream(Hardware& hardware) : hardware_(hardware) {}

  bool is_quick(const Command& command) const override { return !std::holds_alternative<HostCall>(command); }
  void start(std::span<const Command> commands) override {
    hardware_.starter = std::this_thread::get_id();
    for (const Command& command : commands) {
      require(!std::holds_alternative<Fill>(command), "refused");
      const uint64_t place = ++hardware_.started;
      if (const auto* stamp = std::get_if<Timestamp>(&command)) *stamp->dest = place;
      if (const auto* call = std::get_if<HostCall>(&command)) call->function();
    }
  }
  void mark() override { marks_.push_back(hardware_.started); }
  bool poll() override {
    if (!hardware_.has_faulted && hardware_.allowed < (marks_.empty() ? hardware_.started.load() : marks_.front()))
      return false;
    if (!marks_.empty()) marks_.pop_front();
    if (hardware_.has_faulted) fail(ErrorCode::fault, "faulted");
    return true;
  }
  void run(std::span<const Command> commands) override {
    EXPECT_GE(hardware_.allowed, hardware_.started);
    start(commands);
  }

 private:
  Hardware& hardware_;
  std::deque<uint64_t> marks_;
};

class Streamed : public testing::Test {
 protected:
  ~Streamed() override { hardware.allowed = UINT64_MAX; }

  Hardware hardware;
  std::shared_ptr<Timeline> timeline = std::make_shared<Timeline>();
  std::unique_ptr<Queue> queue = make_stream_queue(std::make_unique<FakeStream>(hardware));
};

TEST_F(Streamed, StartsOnTheCallersThreadAndSignalsEachBatchInItsTurn) {
  hardware.allowed = 0;
  queue->submit({.commands = {Copy{}}, .signals = {{timeline, 1}}});
  queue->submit({.waits = {{timeline, 1}}, .commands = {Copy{}}, .signals = {{timeline, 2}}});
  EXPECT_EQ(hardware.started, 2U);
  EXPECT_EQ(hardware.starter, std::this_thread::get_id());
  EXPECT_FALSE(timeline->wait(1, 1ms));
  hardware.allowed = 1;
  EXPECT_TRUE(timeline->wait(1));
  EXPECT_FALSE(timeline->wait(2, 0ms));
  hardware.allowed = 2;
  queue->finish();
  EXPECT_EQ(timeline->value(), 2U);
}

TEST_F(Streamed, GoesOnWhenNobodyWaits) {
  std::promise<void> ended;
  queue->submit({.waits = {{timeline, 1}}, .commands = {Copy{}}});
  queue->submit({.commands = {HostCall{[] {}}}, .done = [&](const Error*) {
                   queue->submit({.commands = {Copy{}}, .done = [&](const Error*) { ended.set_value(); }});
                 }});
  EXPECT_EQ(hardware.started, 0U);
  timeline->signal(1);
  ended.get_future().wait();
  queue->finish();
  EXPECT_EQ(hardware.started, 3U);
}

TEST_F(Streamed, AWaitWithADeadlineLeavesSlowBatchesToTheQueue) {
  Timeline gate;
  queue->submit({.commands = {HostCall{[&] { gate.wait(1); }}}, .signals = {{timeline, 1}}});
  EXPECT_FALSE(timeline->wait(1, 1ms));
  gate.signal(1);
  EXPECT_TRUE(timeline->wait(1, 1h));
}

TEST_F(Streamed, ErrorsGoToDoneOrElseToFinish) {
  std::string taken;
  queue->submit({.commands = {Fill{}, Copy{}}, .done = [&](const Error* error) { taken = error->message; }});
  queue->finish();
  EXPECT_EQ(taken, "refused");
  EXPECT_EQ(hardware.started, 0U);
  hardware.has_faulted = true;
  queue->submit({.commands = {Copy{}}, .signals = {{timeline, 1}}});
  EXPECT_TRUE(timeline->wait(1));
  EXPECT_THROW(queue->finish(), Error);
}

TEST_F(Streamed, ManyThreadsKeepTheOrder) {
  uint64_t last = 0;
  const auto work = [&] {
    for (uint64_t i = 1; i <= 300; ++i) {
      const auto place = std::make_shared<uint64_t>();
      const auto own = std::make_shared<Timeline>();
      Batch batch{.commands = {Timestamp{place}}, .signals = {{own, 1}}};
      batch.done = [&last, place](const Error*) { EXPECT_LT(std::exchange(last, *place), *place); };
      if (i % 7 == 0) batch.commands.emplace_back(HostCall{[] {}});
      queue->submit(std::move(batch));
      if (i % 3 == 0) own->wait(1);
      if (i % 5 == 0) queue->finish();
    }
  };
  std::array threads{std::thread(work), std::thread(work), std::thread(work)};
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(last, hardware.started);
}

TEST(BlockingQueue, RoundsToNearestWhateverTheApplicationHasChosen) {
  volatile float sum = 1;
  std::fesetround(FE_UPWARD);
  const auto queue = make_blocking_queue([&](std::span<const Command>) { sum = sum + 1e-10F; });
  queue->submit({.commands = {Copy{}}});
  queue->finish();
  const int afterwards = std::fegetround();
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(sum, 1);
  EXPECT_EQ(afterwards, FE_UPWARD);
}

}  // namespace
}  // namespace spinir::pipe
