// What spinir-run does not reach of the Vulkan device.

#include <gtest/gtest.h>

#include <bit>
#include <cstring>

#include "pipe/loader.h"
#include "spinir/nir/text.h"

namespace spinir::pipe {
namespace {

using Words = std::vector<uint32_t>;

Rows host(Words& words) { return {nullptr, reinterpret_cast<std::byte*>(words.data())}; }

class VulkanDevice : public testing::Test {
 protected:
  void SetUp() override {
    if (list_devices("vulkan").empty()) GTEST_SKIP() << "needs a Vulkan driver";
    device = open_device("vulkan");
  }

  void run(std::vector<Command> commands) const {
    const auto queue = device->create_queue();
    queue->submit({.commands = std::move(commands)});
    queue->finish();
  }

  std::shared_ptr<Buffer> buffer(Words words) const {
    auto created = device->create_buffer(4 * words.size(), Placement::device);
    run({Copy{{created}, host(words), {created->size, 1, 1}}});
    return created;
  }

  Words words_in(const std::shared_ptr<Buffer>& source) const {
    Words words(source->size / 4);
    run({Copy{host(words), {source}, {source->size, 1, 1}}});
    return words;
  }

  std::shared_ptr<Shader> shader(std::string_view text) const { return device->create_shader(nir::parse(text), {}); }

  std::unique_ptr<Device> device;
};

TEST_F(VulkanDevice, LaunchesIndirectlyAndReachesAddresses) {
  const auto target = buffer(Words(6));
  EXPECT_EQ(target->address % 256, 0);
  const auto address = std::bit_cast<std::array<std::byte, 8>>(target->address);
  const auto program = shader(R"(
    decl_type Push = struct<block> { 0: ptr.global address }
    decl_type Words = struct<block> { 0: uint[stride=4] words }
    decl_var push_const Push push
    entry_point compute main { local_size 2, 1, 1 }
    impl main {
      ptr %push = deref_var &push
      ptr %member = deref_struct &%push->address
      ptr.global %address = @load_deref (%member)
      ptr %block = deref_cast %address (global Words)
      ptr %words = deref_struct &%block->words
      32x3 %ids = @load_global_invocation_id
      32 %id = mov %ids.x
      ptr %slot = deref_array &%words[%id]
      @store_deref (%slot, %id)
    })");
  Launch launch{.shader = program, .grid = {.local = {2, 1, 1}}};
  launch.indirect = {buffer({9, 2, 1, 1}), 4, 12};
  launch.push_constants.assign(address.begin(), address.end());
  run({launch});
  EXPECT_EQ(words_in(target), (Words{0, 1, 2, 3, 0, 0}));
  launch.grid.base_group = {1, 0, 0};
  run({Fill{BufferRange::whole(target), Bytes(1)}, launch});
  EXPECT_EQ(words_in(target), (Words{0, 0, 2, 3, 4, 5}));
}

TEST_F(VulkanDevice, FillsAndCopiesInOrderUpToAFailure) {
  const auto data = buffer({0, 0, 0, 0});
  const auto mapped = device->create_buffer(4, Placement::host);
  uint32_t seen = 0;
  EXPECT_THROW(run({Fill{{data, 1, 6}, {std::byte{1}, std::byte{2}, std::byte{3}}}, Copy{{mapped}, {data}, {4, 1, 1}},
                    HostCall{[&] { std::memcpy(&seen, mapped->mapped, 4); }},
                    Copy{{data, nullptr, 8, 4}, {data, nullptr, 1}, {1, 2, 1}}, Fill{{data, 16, 4}, Bytes(1)},
                    Fill{{data, 0, 4}, Bytes(1)}}),
               Error);
  EXPECT_EQ(seen, 0x03020100);
  EXPECT_EQ(words_in(data), (Words{0x03020100, 0x00030201, 1, 2}));
}

TEST_F(VulkanDevice, CopiesRectanglesThroughImages) {
  const auto source = buffer({1, 2, 3, 4, 5, 6});
  const auto dest = buffer(Words(6));
  const TexelFormat format{ChannelOrder::r, ChannelType::uint32};
  const auto image = device->create_image({.format = format, .extent = {6, 4, 1}, .layers = 2, .levels = 2});
  const auto volume = device->create_image({.dim = nir::Dim::d3, .format = format, .extent = {3, 2, 4}});
  run({FillImage{{image, 1, {0, 0, 1}}, {3, 2, 1}, {9}},
       CopyImage{ImagePlace{image, 1, {1, 0, 1}}, Rows{source, nullptr, 0, 12}, {2, 2, 1}},
       CopyImage{ImagePlace{volume, 0, {0, 0, 3}}, ImagePlace{image, 1, {0, 0, 1}}, {3, 2, 1}},
       CopyImage{Rows{dest}, ImagePlace{volume, 0, {0, 0, 3}}, {3, 2, 1}}});
  EXPECT_EQ(words_in(dest), (Words{9, 1, 2, 9, 4, 5}));
  EXPECT_THROW(run({FillImage{{image, 1}, {4, 1, 1}}}), Error);
}

TEST_F(VulkanDevice, SamplesAViewIntoStorageImagesAndTexelBuffers) {
  const auto image =
      device->create_image({.format = {ChannelOrder::r, ChannelType::float32}, .extent = {4, 4, 1}, .levels = 3});
  ImageView view = ImageView::whole(image);
  view.first_level = 1;
  view.levels = 2;
  view.swizzle = {Channel::one, Channel::r, Channel::zero, Channel::r};
  const auto bits = [](float value) { return std::bit_cast<uint32_t>(value); };
  for (const nir::Dim dim : {nir::Dim::d1, nir::Dim::buffer}) {
    const auto program = shader(concat(R"(
      decl_var uniform sampled_image<image<base=float32, dim=d2, sampled>> picture (descriptor_set=0, binding=0)
      decl_var uniform image<base=float32, format=rgba32f, storage, dim=)",
                                       dim, R"(> out (descriptor_set=0, binding=1)
      entry_point compute main { local_size 1, 1, 1 }
      impl main {
        ptr %picture = deref_var &picture
        32x2 %at = load_const (0.5, 0.5)
        32 %lod = load_const (0.25)
        32x4 %texel = (float32)txl %picture (texture_deref), %at (coord), %lod (lod)
        ptr %out = deref_var &out
        32 %zero = load_const (0)
        @image_deref_store (%out, %zero, %zero, %texel, %zero) (src_type=float32)
      })"));
    const auto out = device->create_image({.dim = dim, .format = {ChannelOrder::rgba, ChannelType::float32}});
    Words texel(4);
    run({FillImage{{image, 1}, {2, 2, 1}, {bits(4)}}, FillImage{{image, 2}, {1, 1, 1}, {bits(8)}},
         Launch{.shader = program,
                .bindings = {{0, 0, 0, SampledImage{view, {.mip_filter = Filter::linear}}},
                             {0, 1, 0, ImageView::whole(out)}}},
         CopyImage{host(texel), ImagePlace{out}}});
    EXPECT_EQ(texel, (Words{bits(1), bits(5), 0, bits(5)}));
    EXPECT_THROW(run({Launch{.shader = program}}), Error);
  }
}

}  // namespace
}  // namespace spinir::pipe
