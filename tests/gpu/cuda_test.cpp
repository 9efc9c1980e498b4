// What the API drivers need of the CUDA device and spinir-run does not reach.

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>

#include "pipe/loader.h"
#include "spinir/nir/text.h"

namespace spinir::pipe {
namespace {

using Words = std::vector<uint32_t>;

// Stores each invocation's id along y.
constexpr std::string_view kCount = R"(
  environment: opencl
  decl_function count (ptr.global)
  entry_point kernel count
  impl count {
    ptr.global %raw = @load_param (param_idx=0)
    ptr %first = deref_cast %raw (global uint)
    32x3 %ids = @load_global_invocation_id
    32 %id = mov %ids.y
    ptr %slot = deref_ptr_as_array &%first[%id]
    @store_deref (%slot, %id)
  })";

constexpr std::string_view kCounter = R"(
  environment: opencl
  decl_var global uint count = 5
  decl_function bump (ptr.global)
  entry_point kernel bump
  entry_point kernel clear
  impl bump {
    ptr %count = deref_var &count
    32 %one = load_const (1)
    32 %old = @deref_atomic (%count, %one) (atomic_op=iadd)
    ptr.global %raw = @load_param (param_idx=0)
    ptr %out = deref_cast %raw (global uint)
    @store_deref (%out, %old)
  }
  impl clear {
    ptr %count = deref_var &count
    32 %zero = load_const (0)
    @store_deref (%count, %zero)
  })";

Bytes bytes_of(const Words& words) {
  const auto bytes = std::as_bytes(std::span(words));
  return {bytes.begin(), bytes.end()};
}

class Cuda : public testing::Test {
 protected:
  void SetUp() override {
    if (list_devices("cuda").empty()) GTEST_SKIP() << "needs an NVIDIA GPU";
    device = open_device("cuda");
    queue = device->create_queue();
  }

  void run(std::vector<Command> commands) const {
    queue->submit({.commands = std::move(commands)});
    queue->finish();
  }

  std::shared_ptr<Buffer> buffer(const Words& words, Placement placement = Placement::device) const {
    Bytes bytes = bytes_of(words);
    auto created = device->create_buffer(bytes.size(), placement);
    run({Copy{{created}, {nullptr, bytes.data()}, {bytes.size(), 1, 1}}});
    return created;
  }

  Words words_in(const std::shared_ptr<Buffer>& buffer) const {
    Words words(buffer->size / 4);
    run({Copy{{nullptr, reinterpret_cast<std::byte*>(words.data())}, {buffer}, {buffer->size, 1, 1}}});
    return words;
  }

  Launch launch(std::string_view text, const std::shared_ptr<Buffer>& out, const Grid& grid = {}) const {
    return {
        .shader = device->create_shader(nir::parse(text), {}), .grid = grid, .arguments = {BufferRange::whole(out)}};
  }

  std::unique_ptr<Device> device;
  std::unique_ptr<Queue> queue;
};

TEST_F(Cuda, SplitsAnOversizedGridWithAShortLastGroup) {
  Words expected(200'000);
  const auto out = buffer(expected);
  for (uint32_t i = 0; i + 1 < expected.size(); ++i) expected[i] = i;
  run({launch(kCount, out, {.size = {1, expected.size() - 1, 1}, .local = {1, 3, 1}})});
  EXPECT_TRUE(words_in(out) == expected);
}

TEST_F(Cuda, LaunchesIndirectlyFromABaseThroughASharedAddress) {
  const auto out = buffer(Words(7), Placement::shared);
  ASSERT_EQ(out->address, reinterpret_cast<uintptr_t>(out->mapped));
  EXPECT_EQ(out->address % 256, 0U);
  Launch command = launch(kCount, out, {.local = {1, 2, 1}, .base_group = {0, 1, 0}});
  command.arguments = {bytes_of({static_cast<uint32_t>(out->address), static_cast<uint32_t>(out->address >> 32)})};
  command.indirect = {buffer({9, 1, 2, 1}), 4, 12};
  Words seen(7);
  run({command, HostCall{[&] { std::memcpy(seen.data(), out->mapped, out->size); }}});
  EXPECT_EQ(seen, (Words{0, 0, 2, 3, 4, 5, 0}));
}

TEST_F(Cuda, FillsAndCopiesRows) {
  for (const Placement placement : {Placement::device, Placement::host}) {
    const auto source = buffer(Words(10), placement);
    const auto dest = buffer(Words(9), placement);
    run({Fill{{source, 4, 36}, bytes_of({1, 2, 3})}, Copy{{dest}, {source, nullptr, 0, 12, 16}, {8, 2, 2}}});
    EXPECT_EQ(words_in(source), (Words{0, 1, 2, 3, 1, 2, 3, 1, 2, 3}));
    EXPECT_EQ(words_in(dest), (Words{0, 1, 3, 1, 1, 2, 1, 2, 0}));
    EXPECT_THROW(run({Fill{{dest, 32, 8}, bytes_of({1})}}), Error);
  }
}

TEST_F(Cuda, TimestampsFollowTheDevicesClock) {
  const Launch command = launch(kCount, buffer(Words(64)), {.size = {1, 64, 1}});
  const auto start = std::make_shared<uint64_t>();
  const auto end = std::make_shared<uint64_t>();
  const uint64_t before = device->now();
  run({Timestamp{start}, command, Timestamp{end}});
  EXPECT_LE(before, *start);
  EXPECT_LT(*start, *end);
  EXPECT_LE(*end, device->now());
}

TEST_F(Cuda, ProgramScopeVariablesLastButAreNotShared) {
  const auto out = buffer({0});
  const Launch bump = launch(kCounter, out);
  run({bump, bump, bump});
  EXPECT_EQ(words_in(out), Words{7});
  EXPECT_THROW(run({Launch{.shader = bump.shader, .entry = 1}}), Error);
}

}  // namespace
}  // namespace spinir::pipe
