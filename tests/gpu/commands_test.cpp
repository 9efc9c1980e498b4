// The commands of the CUDA device, where spinir-run does not reach them.
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <numeric>

#include "gpu/rig.h"
#include "pipe/loader.h"
#include "support/files.h"

namespace spinir::test {
namespace {

using namespace pipe;  // NOLINT(google-build-using-namespace)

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

Words counting(size_t size) {
  Words words(size);
  std::iota(words.begin(), words.end(), 0);
  return words;
}

Rows rows_of(Words& words, uint64_t row_pitch = 0, uint64_t slice_pitch = 0) {
  return {nullptr, reinterpret_cast<std::byte*>(words.data()), 0, row_pitch, slice_pitch};
}

class Cuda : public testing::Test {
 protected:
  void SetUp() override {
    if (!rig) GTEST_SKIP() << "needs an NVIDIA GPU";
  }

  Launch launch(std::string_view text, const std::shared_ptr<Buffer>& out, const Grid& grid = {}) const {
    return {.shader = rig->shader(text), .grid = grid, .arguments = {BufferRange::whole(out)}};
  }

  /// `test` returns words, which must be those that it returns on the interpreter.
  template <class Test>
  void agree(const Test& test) const {
    EXPECT_TRUE(test(*rig) == test(*Rig::find("interp")));
  }

  const Rig* rig = Rig::find("cuda");
};

TEST_F(Cuda, SplitsAnOversizedGridWithAShortLastGroup) {
  Words expected(200'000);
  const auto out = rig->buffer(expected);
  for (uint32_t i = 0; i + 1 < expected.size(); ++i) expected[i] = i;
  rig->run({launch(kCount, out, {.size = {1, expected.size() - 1, 1}, .local = {1, 3, 1}})});
  EXPECT_TRUE(rig->words_in(out) == expected);
}

TEST_F(Cuda, LaunchesIndirectlyFromABaseThroughASharedAddress) {
  const auto out = rig->buffer(Words(7), Placement::shared);
  ASSERT_EQ(out->address, reinterpret_cast<uintptr_t>(out->mapped));
  EXPECT_EQ(out->address % 256, 0U);
  Launch command = launch(kCount, out, {.local = {1, 2, 1}, .base_group = {0, 1, 0}});
  command.arguments = {bytes_of({static_cast<uint32_t>(out->address), static_cast<uint32_t>(out->address >> 32)})};
  command.indirect = {rig->buffer({9, 1, 2, 1}), 4, 12};
  Words seen(7);
  rig->run({command, HostCall{[&] { std::memcpy(seen.data(), out->mapped, out->size); }}});
  EXPECT_EQ(seen, (Words{0, 0, 2, 3, 4, 5, 0}));
}

TEST_F(Cuda, FillsAndCopiesRows) {
  for (const Placement placement : {Placement::device, Placement::host}) {
    const auto source = rig->buffer(Words(10), placement);
    const auto dest = rig->buffer(Words(9), placement);
    rig->run({Fill{{source, 4, 36}, bytes_of({1, 2, 3})}, Copy{{dest}, {source, nullptr, 0, 12, 16}, {8, 2, 2}}});
    EXPECT_EQ(rig->words_in(source), (Words{0, 1, 2, 3, 1, 2, 3, 1, 2, 3}));
    EXPECT_EQ(rig->words_in(dest), (Words{0, 1, 3, 1, 1, 2, 1, 2, 0}));
    EXPECT_THROW(rig->run({Fill{{dest, 32, 8}, bytes_of({1})}}), Error);
  }
}

TEST_F(Cuda, ABufferDroppedInFlightIsNotLentToAnother) {
  const std::unique_ptr<Queue> queue = rig->device->create_queue();
  const auto gate = std::make_shared<Timeline>();
  const auto dest = rig->buffer({0}, Placement::device);
  queue->submit({.waits = {{gate, 1}}, .commands = {Copy{{dest}, {rig->buffer({7}, Placement::device)}, {4, 1, 1}}}});
  const auto other = rig->buffer({9}, Placement::device);
  gate->signal(1);
  queue->finish();
  EXPECT_EQ(rig->words_in(dest), Words{7});
}

TEST_F(Cuda, TimestampsFollowTheDevicesClock) {
  const Launch command = launch(kCount, rig->buffer(Words(64)), {.size = {1, 64, 1}});
  const auto start = std::make_shared<uint64_t>();
  const auto end = std::make_shared<uint64_t>();
  const uint64_t before = rig->device->now();
  rig->run({Timestamp{start}, command, Timestamp{end}});
  EXPECT_LE(before, *start);
  EXPECT_LT(*start, *end);
  EXPECT_LE(*end, rig->device->now());
}

TEST_F(Cuda, TheLastGroupFallsShortOfARequiredSize) {
  std::string text(kCount);
  text.insert(text.find("\n", text.find("entry_point")), " { local_size 1, 4, 1 }");
  const auto out = rig->buffer(Words(8));
  rig->run({launch(text, out, {.size = {1, 7, 1}, .local = {1, 4, 1}})});
  EXPECT_EQ(rig->words_in(out), (Words{0, 1, 2, 3, 4, 5, 6, 0}));
}

TEST_F(Cuda, CopiesPageableMemoryOfEverySize) {
  for (const size_t size : {1, 16384, 16385, 1'000'003, 10'000'001}) {
    const Words words = counting(size);
    for (const Placement placement : {Placement::device, Placement::host})
      EXPECT_TRUE(rig->words_in(rig->buffer(words, placement)) == words) << size;
  }
}

TEST_F(Cuda, CopiesBoxesOfPageableMemory) {
  for (const std::array<uint64_t, 3> size : {std::array<uint64_t, 3>{7, 3, 2}, {4001, 900, 3}, {300'001, 2, 2}}) {
    agree([&](const Rig& on) {
      Words host = counting((size[0] + 9) * (size[1] + 1) * size[2]);
      const auto buffer = on.buffer(Words(host.size()));
      const Rows inside{buffer, nullptr, 3, size[0] + 5};
      on.run({Copy{inside, rows_of(host, size[0] + 9, (size[0] + 9) * (size[1] + 1)), size},
              Copy{rows_of(host), inside, size}});
      return host;
    });
  }
}

TEST_F(Cuda, BatchesInFlightSeeWhatEarlierOnesWroteOnTheHost) {
  const auto source = rig->buffer(counting(1000));
  const auto dest = rig->buffer(Words(1000));
  const auto timeline = std::make_shared<Timeline>();
  Words between(1000);
  for (uint64_t i = 0; i < between.size(); ++i) {
    const Rows host{nullptr, rows_of(between).host, 4 * i};
    rig->queue->submit({.commands = {Copy{host, {source, nullptr, 4 * i}, {4, 1, 1}}},
                        .done = [&, i](const Error*) { EXPECT_EQ(between[i], i); },
                        .signals = {{timeline, i + 1}}});
    if (i % 2 == 0) rig->queue->submit({.commands = {Copy{{dest, nullptr, 2 * i}, host, {4, 1, 1}}}});
  }
  timeline->wait(between.size());
  const Words found = rig->words_in(dest);
  for (size_t i = 0; i < found.size() / 2; ++i) EXPECT_EQ(found[i], 2 * i);
}

TEST_F(Cuda, FillsWithPatternsOfEverySize) {
  for (const size_t size : {1, 2, 3, 4, 16, 128}) {
    for (const uint64_t offset : {1, 16}) {
      agree([&](const Rig& on) {
        const auto buffer = on.buffer(counting(2'000'000));
        Bytes pattern = bytes_of(Words(32, 0x04030201));
        pattern.resize(size);
        pattern.back() = std::byte{9};
        on.run({Fill{{buffer, offset, size * 50'002}, pattern}});
        return on.words_in(buffer);
      });
    }
  }
}

TEST_F(Cuda, FillsAndCopiesImages) {
  for (const ChannelType type : {ChannelType::uint8, ChannelType::uint32}) {
    agree([&](const Rig& on) {
      const TexelFormat format{ChannelOrder::rgba, type};
      const auto solid = on.device->create_image({nir::Dim::d3, format, {22, 14, 10}, 1, 2});
      const auto layered = on.device->create_image({nir::Dim::d2, format, {11, 7, 1}, 5});
      Words host = counting(11 * 7 * 5 * 4);
      on.run({CopyImage{ImagePlace{solid, 1}, rows_of(host), {11, 7, 5}},
              FillImage{{layered}, {11, 7, 5}, {1, 2, 3, 4}},
              FillImage{{solid, 1, {1, 2, 1}}, {5, 3, 3}, {5, 6, 7, 300}},
              CopyImage{ImagePlace{layered, 0, {2, 1, 1}}, ImagePlace{solid, 1}, {8, 6, 4}},
              CopyImage{rows_of(host), ImagePlace{layered}, {11, 7, 5}}});
      EXPECT_THROW(on.run({FillImage{{solid, 1}, {12, 1, 1}}}), Error);
      return host;
    });
  }
}

TEST_F(Cuda, KernelsWriteTheCallersMemory) {
  Words own(3000);
  const std::span<std::byte> all = std::as_writable_bytes(std::span(own));
  const auto outer = rig->device->wrap_host_memory(all.subspan(4, 4000));
  const auto inner = rig->device->wrap_host_memory(all.subspan(400, 16));
  rig->run({launch(kCount, inner, {.size = {1, 4, 1}})});
  EXPECT_EQ(own[103], 3U);
  const auto copy = rig->buffer(Words(own.size()));
  rig->run({Copy{{copy}, rows_of(own), {all.size(), 1, 1}}});
  EXPECT_EQ(rig->words_in(copy), own);
}

TEST_F(Cuda, KeepsMachineCodeOnDiskAndOutlivesDamageToIt) {
  const std::string directory = concat(testing::TempDir(), "spinir-cubins-", getpid());
  setenv("SPINIR_CACHE_DIR", directory.c_str(), 1);
  const Rig fresh(open_device("cuda"));
  rig = &fresh;
  const auto cached_after_launch = [&] {
    const auto out = rig->buffer(Words(4));
    rig->run({launch(kCount, out, {.size = {1, 4, 1}})});
    EXPECT_EQ(rig->words_in(out), counting(4));
    return list_files(directory, ".spinir").at(0);
  };
  const std::string path = cached_after_launch();
  const std::string whole = read_file(path);
  // A store would put another file in its place.
  std::filesystem::create_hard_link(path, directory + "/link");
  EXPECT_EQ(std::filesystem::hard_link_count(cached_after_launch()), 2U);
  write_file(path, whole.substr(0, whole.size() / 2));
  EXPECT_EQ(read_file(cached_after_launch()), whole);
  std::filesystem::remove_all(directory);
}

}  // namespace
}  // namespace spinir::test
