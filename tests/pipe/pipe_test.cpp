// What the API drivers need of a device and spinir-run does not reach, on the interpreter.

#include <gtest/gtest.h>

#include <cfenv>
#include <cstring>

#include "pipe/color.h"
#include "pipe/loader.h"
#include "pipe/regions.h"
#include "spinir/nir/text.h"

namespace spinir::pipe {
namespace {

using Words = std::vector<uint32_t>;

template <class T>
Bytes bytes_of(const T& value) {
  const auto bytes = std::as_bytes(std::span(&value, 1));
  return {bytes.begin(), bytes.end()};
}

class Pipe : public testing::Test {
 protected:
  std::shared_ptr<Buffer> buffer(const Words& words) const {
    auto created = device->create_buffer(4 * words.size(), Placement::shared);
    std::memcpy(created->mapped, words.data(), created->size);
    return created;
  }

  static Words words_in(const Buffer& buffer) {
    Words words(buffer.size / 4);
    std::memcpy(words.data(), buffer.mapped, buffer.size);
    return words;
  }

  std::shared_ptr<Shader> shader(std::string_view text) const { return device->create_shader(nir::parse(text), {}); }

  void run(std::vector<Command> commands) const {
    queue->submit({.commands = std::move(commands)});
    queue->finish();
  }

  std::unique_ptr<Device> device = open_device("interp");
  std::unique_ptr<Queue> queue = device->create_queue();
};

// Stores each invocation's id through the address that its argument points to.
constexpr std::string_view kScatter = R"(
  environment: opencl
  decl_function scatter (ptr.global)
  entry_point kernel scatter
  impl scatter {
    ptr.global %raw = @load_param (param_idx=0)
    ptr %link = deref_cast %raw (global ptr.global)
    ptr.global %target = @load_deref (%link)
    ptr %first = deref_cast %target (global uint)
    32x3 %ids = @load_global_invocation_id
    32 %id = mov %ids.x
    ptr %slot = deref_ptr_as_array &%first[%id]
    @store_deref (%slot, %id)
  })";

TEST_F(Pipe, AddressesReachLiveBuffersAlone) {
  auto target = buffer(Words(6));
  const auto link = buffer({0, 0});
  ASSERT_EQ(target->address, reinterpret_cast<uintptr_t>(target->mapped));
  std::memcpy(link->mapped, &target->address, sizeof target->address);
  Launch launch{.shader = shader(kScatter), .grid = Grid::of_groups({1, 1, 1}, {2, 1, 1})};
  launch.arguments = {bytes_of(link->address)};
  launch.grid.base_group = {1, 0, 0};
  launch.indirect = {buffer({9, 2, 1, 1}), 4, 12};
  run({launch});
  EXPECT_EQ(words_in(*target), (Words{0, 0, 2, 3, 4, 5}));

  target.reset();
  EXPECT_THROW(run({launch}), Error);
}

TEST_F(Pipe, EntryPointsShareProgramScopeVariables) {
  const auto program = shader(R"(
    environment: opencl
    decl_var global uint count = 5
    decl_function read (ptr.global)
    entry_point kernel bump
    entry_point kernel read
    impl bump {
      ptr %count = deref_var &count
      32 %one = load_const (1)
      32 %old = @deref_atomic (%count, %one) (atomic_op=iadd)
    }
    impl read {
      ptr %count = deref_var &count
      ptr.global %raw = @load_param (param_idx=0)
      ptr %out = deref_cast %raw (global uint)
      @copy_deref (%out, %count)
    })");
  const auto out = buffer({0});
  run({Launch{.shader = program, .grid = Grid::of_groups({3, 1, 1}, {4, 1, 1})},
       Launch{.shader = program, .entry = 1, .arguments = {BufferRange::whole(out)}}});
  EXPECT_EQ(words_in(*out), Words{17});
}

TEST_F(Pipe, TimelinesOrderQueues) {
  const auto data = buffer({0, 0});
  const auto timeline = std::make_shared<Timeline>();
  const auto other = device->create_queue();
  queue->submit({.waits = {{timeline, 1}},
                 .commands = {Copy{{data, nullptr, 4}, {data}, {4, 1, 1}}},
                 .signals = {{timeline, 2}}});
  EXPECT_FALSE(timeline->wait(2, std::chrono::milliseconds(1)));
  other->submit({.commands = {Fill{{data, 0, 4}, bytes_of(uint8_t{1})}}, .signals = {{timeline, 1}}});
  EXPECT_TRUE(timeline->wait(2));
  EXPECT_EQ(words_in(*data), (Words{0x01010101, 0x01010101}));
}

TEST_F(Pipe, AFailureEndsItsBatchAndStillSignals) {
  const auto data = buffer({7});
  const auto timeline = std::make_shared<Timeline>();
  std::string message;
  queue->submit({.commands = {Fill{{data, 4, 4}, Bytes(1)}, Fill{{data, 0, 4}, Bytes(1)}},
                 .done = [&](const Error* error) { message = error ? error->message : ""; },
                 .signals = {{timeline, 1}}});
  queue->finish();
  EXPECT_EQ(timeline->value(), 1);
  EXPECT_EQ(message, "4 bytes at offset 4 are not within a buffer of 4");
  EXPECT_EQ(words_in(*data), Words{7});
}

TEST_F(Pipe, TheSystemsFailuresAreErrorsToo) {
  const auto refuse = [] { throw std::system_error(std::make_error_code(std::errc::resource_unavailable_try_again)); };
  queue->submit({.commands = {HostCall{refuse}}});
  EXPECT_THROW(queue->finish(), Error);
}

TEST_F(Pipe, CopiesRectanglesThroughImages) {
  const auto source = buffer({1, 2, 3, 4, 5, 6});
  const auto dest = buffer(Words(6));
  const auto image =
      device->create_image({.format = {ChannelOrder::r, ChannelType::uint32}, .extent = {6, 4, 1}, .levels = 2});
  run({FillImage{{image, 1}, {3, 2, 1}, {9}},
       CopyImage{ImagePlace{image, 1, {1, 0, 0}}, Rows{source, nullptr, 0, 12}, {2, 2, 1}},
       CopyImage{Rows{dest}, ImagePlace{image, 1}, {3, 2, 1}}});
  EXPECT_EQ(words_in(*dest), (Words{9, 1, 2, 9, 4, 5}));
  EXPECT_THROW(run({FillImage{{image, 1}, {4, 1, 1}}}), Error);
}

TEST_F(Pipe, EncodesTexels) {
  const auto encode = [&](TexelFormat format, std::array<float, 4> color) {
    const auto memory = buffer({0});
    const auto image = device->create_image({.format = format, .memory = BufferRange::whole(memory)});
    run({FillImage{{image}, {1, 1, 1}, std::bit_cast<std::array<uint32_t, 4>>(color)}});
    return words_in(*memory)[0];
  };
  EXPECT_EQ(encode({ChannelOrder::sbgra, ChannelType::unorm8}, {0.5, 0, 2, 0.5}), 0x80bc00ff);
  EXPECT_EQ(encode({ChannelOrder::rg, ChannelType::snorm16}, {-3, 0.5}), 0x40008001);
  EXPECT_EQ(encode({ChannelOrder::rgb, ChannelType::unorm_565}, {1, 0, 0.5}), 0xf810);
  EXPECT_EQ(encode({ChannelOrder::rgb, ChannelType::ufloat_111110_rev}, {1, -1, 2}), 0x800003c0);
}

TEST(Color, RoundsToNearestWhateverTheApplicationHasChosen) {
  std::fesetround(FE_UPWARD);
  const Bytes texel = encode_color({ChannelOrder::r, ChannelType::unorm8}, {std::bit_cast<uint32_t>(0.001F)});
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(texel, Bytes{std::byte{0}});
}

TEST_F(Pipe, SamplesBetweenTheLevelsOfAView) {
  const auto image =
      device->create_image({.format = {ChannelOrder::r, ChannelType::float32}, .extent = {4, 4, 1}, .levels = 3});
  const auto out = buffer(Words(4));
  ImageView view = ImageView::whole(image);
  view.first_level = 1;
  view.levels = 2;
  view.swizzle = {Channel::one, Channel::r, Channel::zero, Channel::r};
  const auto program = shader(R"(
    decl_var uniform sampled_image<image<base=float32, dim=d2, sampled>> picture (binding=0)
    decl_var ssbo vec4 out (binding=1)
    entry_point compute main { local_size 1, 1, 1 }
    impl main {
      ptr %picture = deref_var &picture
      32x2 %at = load_const (0.5, 0.5)
      32 %lod = load_const (0.25)
      32x4 %texel = (float32)txl %picture (texture_deref), %at (coord), %lod (lod)
      ptr %out = deref_var &out
      @store_deref (%out, %texel)
    })");
  const auto bits = [](float value) { return std::bit_cast<uint32_t>(value); };
  run({FillImage{{image, 1}, {2, 2, 1}, {bits(4)}}, FillImage{{image, 2}, {1, 1, 1}, {bits(8)}},
       Launch{.shader = program,
              .bindings = {{0, 0, 0, SampledImage{view, {.mip_filter = Filter::linear}}},
                           {0, 1, 0, BufferRange::whole(out)}}}});
  EXPECT_EQ(words_in(*out), (Words{bits(1), bits(5), 0, bits(5)}));
}

TEST(Regions, CoverANonUniformAndOversizedGrid) {
  std::vector<std::array<uint64_t, 3>> found;
  for_each_region({.size = {22, 2, 1}, .local = {4, 2, 1}}, {3, 1, 1}, [&](const Region& region) {
    found.push_back({region.first_group[0], region.groups[0], region.local[0]});
  });
  EXPECT_EQ(found, (std::vector<std::array<uint64_t, 3>>{{0, 3, 4}, {3, 2, 4}, {5, 1, 2}}));
}

}  // namespace
}  // namespace spinir::pipe
