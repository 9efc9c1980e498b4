#include <numeric>

#include "driver_test.h"

namespace spinir::test {
namespace {

constexpr VkImageLayout kGeneral = VK_IMAGE_LAYOUT_GENERAL;
constexpr VkImageAspectFlags kColor = VK_IMAGE_ASPECT_COLOR_BIT;
constexpr VkImageSubresourceRange kWhole{kColor, 0, VK_REMAINING_MIP_LEVELS, 0, VK_REMAINING_ARRAY_LAYERS};
constexpr VkDescriptorType kStorageImage = VK_DESCRIPTOR_TYPE_STORAGE_IMAGE;
constexpr VkDescriptorType kCombined = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;

struct Shape {
  VkFormat format = VK_FORMAT_R32_UINT;
  VkExtent3D extent{1, 1, 1};
  uint32_t levels = 1;
  uint32_t layers = 1;
  VkSampleCountFlagBits samples = VK_SAMPLE_COUNT_1_BIT;
  VkImageTiling tiling = VK_IMAGE_TILING_OPTIMAL;
  VkImageCreateFlags flags = 0;
};

struct Bound {
  VkDescriptorType type;
  VkImageView view{};
  VkSampler sampler{};
  VkBufferView texels{};
};

class ImageTest : public DriverTest {
 protected:
  void SetUp() override {
    open();
    commands = begin();
  }

  VkImage image(const Shape& shape, const Memory* given = nullptr) {
    const bool is_depth = shape.format == VK_FORMAT_D32_SFLOAT;
    const VkImageUsageFlags usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT |
                                    VK_IMAGE_USAGE_SAMPLED_BIT | (is_depth ? 0 : VK_IMAGE_USAGE_STORAGE_BIT);
    VkImage made = make(vkCreateImage, vkDestroyImage,
                        {VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO, nullptr, shape.flags,
                         shape.extent.depth > 1 ? VK_IMAGE_TYPE_3D : VK_IMAGE_TYPE_2D, shape.format, shape.extent,
                         shape.levels, shape.layers, shape.samples, shape.tiling, usage});
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(device, made, &needs);
    const Memory memory = given ? *given : allocate(needs.alignment + needs.size, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
    EXPECT_VK(vkBindImageMemory(device, made, memory.handle, given ? 0 : needs.alignment));
    VkImageMemoryBarrier2 change{.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER_2,
                                 .dstStageMask = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT,
                                 .newLayout = kGeneral,
                                 .image = made,
                                 .subresourceRange = kWhole};
    if (is_depth) change.subresourceRange.aspectMask = VK_IMAGE_ASPECT_DEPTH_BIT;
    const VkDependencyInfo dependency{
        .sType = VK_STRUCTURE_TYPE_DEPENDENCY_INFO, .imageMemoryBarrierCount = 1, .pImageMemoryBarriers = &change};
    vkCmdPipelineBarrier2(commands, &dependency);
    return made;
  }

  VkImageView view(VkImage of, VkFormat format, VkImageViewType type = VK_IMAGE_VIEW_TYPE_2D,
                   const VkImageSubresourceRange& range = kWhole, const VkComponentMapping& swizzle = {}) {
    return make(vkCreateImageView, vkDestroyImageView,
                {VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO, nullptr, 0, of, type, format, swizzle, range});
  }

  VkSampler sampler(VkSamplerCreateInfo info) {
    info.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO;
    return make(vkCreateSampler, vkDestroySampler, info);
  }

  void upload(VkImage dest, const VkBufferImageCopy& region, const Words& words) {
    vkCmdCopyBufferToImage(commands, buffer(words).handle, dest, kGeneral, 1, &region);
    barrier(commands);
  }

  /// Runs the commands so far and then one workgroup, which has `o` and from binding 1 on the images.
  Words run_with(const std::string& glsl, const std::vector<Bound>& images, size_t words,
                 const VkSampler* immutable = nullptr) {
    std::vector<Binding> bindings(1);
    for (const Bound& one : images) bindings.push_back({one.type, 1, 0, immutable});
    const Layout all = layout(bindings);
    const Buffer output = zeros(words);
    VkDescriptorSet set = set_of(all, {output.whole()});
    for (uint32_t i = 0; i < images.size(); ++i) {
      const VkDescriptorImageInfo info{images[i].sampler, images[i].view, kGeneral};
      const VkWriteDescriptorSet update{VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                        nullptr,
                                        set,
                                        i + 1,
                                        0,
                                        1,
                                        images[i].type,
                                        &info,
                                        nullptr,
                                        &images[i].texels};
      vkUpdateDescriptorSets(device, 1, &update, 0, nullptr);
    }
    bind(commands, pipeline(kOutput + glsl, all), all, set);
    vkCmdDispatch(commands, 1, 1, 1);
    EXPECT_VK(finish(commands));
    return output.read();
  }

  VkCommandBuffer commands{};
};

TEST_F(ImageTest, CopiesGoBetweenPitchedRowsLayersAndSlices) {
  VkImage layers = image({.extent = {8, 8, 1}, .levels = 2, .layers = 3});
  VkImage volume = image({.extent = {3, 3, 3}});
  const VkClearColorValue nine{.uint32 = {9}};
  vkCmdClearColorImage(commands, volume, kGeneral, &nine, 1, &kWhole);
  Words numbers(20);
  std::iota(numbers.begin(), numbers.end(), 100);
  upload(layers, {4, 3, 3, {kColor, 1, 1, VK_REMAINING_ARRAY_LAYERS}, {1, 2, 0}, {2, 2, 1}}, numbers);
  const VkImageCopy across{{kColor, 1, 1, 2}, {1, 3, 0}, {kColor, 0, 0, 1}, {1, 2, 1}, {2, 1, 2}};
  vkCmdCopyImage(commands, layers, kGeneral, volume, kGeneral, 1, &across);
  barrier(commands);
  const Buffer result = zeros(9);
  const VkBufferImageCopy back{0, 0, 0, {kColor, 0, 0, 1}, {0, 2, 0}, {3, 1, 3}};
  vkCmdCopyImageToBuffer(commands, volume, kGeneral, result.handle, 1, &back);
  ASSERT_VK(finish(commands));
  EXPECT_EQ(result.read(), (Words{9, 9, 9, 9, 104, 105, 9, 113, 114}));
}

TEST_F(ImageTest, ALinearImageLiesWhereItsLayoutSays) {
  const Memory memory = allocate(4096);
  VkImage linear = image({.extent = {5, 3, 1}, .levels = 2, .layers = 2, .tiling = VK_IMAGE_TILING_LINEAR}, &memory);
  run_with(R"(
    layout(binding = 1, r32ui) uniform uimage2D i;
    void main() { imageStore(i, ivec2(1, 0), uvec4(77)); })",
           {{kStorageImage, view(linear, VK_FORMAT_R32_UINT, VK_IMAGE_VIEW_TYPE_2D, {kColor, 1, 1, 1, 1})}}, 1);
  const VkImageSubresource part{kColor, 1, 1};
  VkSubresourceLayout place;
  vkGetImageSubresourceLayout(device, linear, &part, &place);
  EXPECT_EQ(memory.words[place.offset / 4 + 1], 77U);
}

TEST_F(ImageTest, AliasesSeeEachOtherInOtherFormats) {
  const Memory memory = allocate(4096, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
  const Shape shape{.extent = {2, 2, 1}, .flags = VK_IMAGE_CREATE_ALIAS_BIT | VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT};
  VkImage first = image(shape, &memory);
  VkImage second = image(shape, &memory);
  upload(first, {0, 0, 0, {kColor, 0, 0, 1}, {1, 1, 0}, {1, 1, 1}}, {0x04030201});
  const VkComponentMapping swizzle{VK_COMPONENT_SWIZZLE_A, VK_COMPONENT_SWIZZLE_ONE, VK_COMPONENT_SWIZZLE_IDENTITY,
                                   VK_COMPONENT_SWIZZLE_G};
  EXPECT_EQ(
      run_with(
          R"(
    layout(binding = 1) uniform usampler2D s;
    void main() { for (int i = 0; i < 4; ++i) o[i] = texelFetch(s, ivec2(1), 0)[i]; })",
          {{kCombined, view(second, VK_FORMAT_R8G8B8A8_UINT, VK_IMAGE_VIEW_TYPE_2D, kWhole, swizzle), sampler({})}}, 4),
      (Words{4, 1, 3, 2}));
}

TEST_F(ImageTest, SamplersFilterWrapAndReduce) {
  VkImage levels = image({.format = VK_FORMAT_R32_SFLOAT, .extent = {2, 1, 1}, .levels = 2});
  upload(levels, {0, 0, 0, {kColor, 0, 0, 1}, {}, {2, 1, 1}}, {bits(2), bits(6)});
  upload(levels, {0, 0, 0, {kColor, 1, 0, 1}, {}, {1, 1, 1}}, {bits(10)});
  const VkSamplerReductionModeCreateInfo most{VK_STRUCTURE_TYPE_SAMPLER_REDUCTION_MODE_CREATE_INFO, nullptr,
                                              VK_SAMPLER_REDUCTION_MODE_MAX};
  VkSampler smooth = sampler({.magFilter = VK_FILTER_LINEAR,
                              .minFilter = VK_FILTER_LINEAR,
                              .mipmapMode = VK_SAMPLER_MIPMAP_MODE_LINEAR,
                              .maxLod = 9});
  VkSampler bordered = sampler(
      {.addressModeU = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER, .borderColor = VK_BORDER_COLOR_FLOAT_OPAQUE_WHITE});
  VkSampler mirrored = sampler({.addressModeU = VK_SAMPLER_ADDRESS_MODE_MIRROR_CLAMP_TO_EDGE});
  VkSampler reducing = sampler({.pNext = &most, .magFilter = VK_FILTER_LINEAR, .minFilter = VK_FILTER_LINEAR});
  constexpr VkDescriptorType kSampler = VK_DESCRIPTOR_TYPE_SAMPLER;
  EXPECT_EQ(run_with(R"(
    layout(binding = 1) uniform texture2D t;
    layout(binding = 2) uniform sampler smoothed;
    layout(binding = 3) uniform sampler bordered;
    layout(binding = 4) uniform sampler mirrored;
    layout(binding = 5) uniform sampler reducing;
    #define AT(s, u, lod) uint(textureLod(sampler2D(t, s), vec2(u, 0.5), lod).x)
    void main() {
      o[0] = AT(smoothed, 0.5, 0); o[1] = AT(smoothed, 0.5, 0.5); o[2] = AT(bordered, 1.3, 0);
      o[3] = AT(mirrored, -0.8, 0); o[4] = AT(reducing, 0.4, 0);
    })",
                     {{VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, view(levels, VK_FORMAT_R32_SFLOAT)},
                      {kSampler, {}, smooth},
                      {kSampler, {}, bordered},
                      {kSampler, {}, mirrored},
                      {kSampler, {}, reducing}},
                     5),
            (Words{4, 7, 1, 6, 6}));
}

TEST_F(ImageTest, AnImmutableSamplerComparesDepthsOfACubeArray) {
  // A queue without graphics may not copy depths, so the host writes them.
  const Memory memory = allocate(256);
  VkImage cubes = image({.format = VK_FORMAT_D32_SFLOAT,
                         .layers = 12,
                         .tiling = VK_IMAGE_TILING_LINEAR,
                         .flags = VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT},
                        &memory);
  std::fill_n(memory.words, 12, bits(0.25F));
  memory.words[6 + 3] = bits(0.75F);
  VkSampler less = sampler({.compareEnable = VK_TRUE, .compareOp = VK_COMPARE_OP_LESS});
  EXPECT_EQ(run_with(R"(
    layout(binding = 1) uniform samplerCubeArrayShadow s;
    void main() { for (int i = 0; i < 2; ++i) o[i] = uint(textureGather(s, vec4(0, -1, 0, i), 0.5).w); })",
                     {{kCombined, view(cubes, VK_FORMAT_D32_SFLOAT, VK_IMAGE_VIEW_TYPE_CUBE_ARRAY,
                                       {VK_IMAGE_ASPECT_DEPTH_BIT, 0, 1, 0, 12})}},
                     2, &less),
            (Words{0, 1}));
}

TEST_F(ImageTest, SamplesAreApartAndThoseThatAnImageLacksAreDropped) {
  VkImage samples = image({.extent = {2, 2, 1}, .samples = VK_SAMPLE_COUNT_4_BIT});
  const VkClearColorValue one{.uint32 = {1}};
  vkCmdClearColorImage(commands, samples, kGeneral, &one, 1, &kWhole);
  barrier(commands);
  EXPECT_EQ(run_with(R"(
    layout(binding = 1, r32ui) coherent uniform uimage2DMS i;
    void main() {
      for (int s = -9; s < 9; ++s) if (s != 0) imageStore(i, ivec2(1, 0), s, uvec4(10 + s));
      imageStore(i, ivec2(2, 0), 0, uvec4(99));
      imageAtomicAdd(i, ivec2(1, 0), 2, 100);
      for (int s = 0; s < 4; ++s) o[s] = imageLoad(i, ivec2(1, 0), s).x;
      o[4] = imageLoad(i, ivec2(0, 1), 0).x;
      o[5] = imageSamples(i);
    })",
                     {{kStorageImage, view(samples, VK_FORMAT_R32_UINT)}}, 6),
            (Words{1, 11, 112, 13, 1, 4}));
}

TEST_F(ImageTest, WideAndFloatTexelsAreAtomic) {
  VkImage wide = image({.format = VK_FORMAT_R64_UINT});
  VkImage real = image({.format = VK_FORMAT_R32_SFLOAT});
  upload(wide, {0, 0, 0, {kColor, 0, 0, 1}, {}, {1, 1, 1}}, {0xffffffff, 1});
  upload(real, {0, 0, 0, {kColor, 0, 0, 1}, {}, {1, 1, 1}}, {bits(1)});
  EXPECT_EQ(
      run_with(R"(
    #extension GL_EXT_shader_explicit_arithmetic_types : require
    #extension GL_EXT_shader_image_int64 : require
    #extension GL_EXT_shader_atomic_float : require
    layout(local_size_x = 64) in;
    layout(binding = 1, r64ui) coherent uniform u64image2D wide;
    layout(binding = 2, r32f) coherent uniform image2D real;
    void main() {
      imageAtomicAdd(wide, ivec2(0), 1ul);
      imageAtomicAdd(real, ivec2(0), 0.5);
      memoryBarrierImage(); barrier();
      if (gl_LocalInvocationIndex != 0) return;
      uvec2 halves = unpack32(imageLoad(wide, ivec2(0)).x);
      o[0] = halves.x; o[1] = halves.y; o[2] = uint(imageLoad(real, ivec2(0)).x);
    })",
               {{kStorageImage, view(wide, VK_FORMAT_R64_UINT)}, {kStorageImage, view(real, VK_FORMAT_R32_SFLOAT)}}, 3),
      (Words{63, 2, 33}));
}

TEST_F(ImageTest, TexelBuffersConvertAtTheirOffsets) {
  const Buffer texels = buffer({0, 0, 0, 0, 0x00ff0000, 0, 0, 0, 0, 0});
  const auto part = [&](VkFormat format, VkDeviceSize offset, VkDeviceSize range) {
    return make(vkCreateBufferView, vkDestroyBufferView,
                {VK_STRUCTURE_TYPE_BUFFER_VIEW_CREATE_INFO, nullptr, 0, texels.handle, format, offset, range});
  };
  EXPECT_EQ(
      run_with(R"(
    layout(binding = 1) uniform samplerBuffer source;
    layout(binding = 2) writeonly uniform imageBuffer dest;
    void main() { imageStore(dest, 1, 2 * texelFetch(source, 0).rrrr); o[0] = textureSize(source); o[1] = imageSize(dest); })",
               {{.type = VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER, .texels = part(VK_FORMAT_B8G8R8A8_UNORM, 16, 12)},
                {.type = VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER,
                 .texels = part(VK_FORMAT_R16G16_SFLOAT, 32, VK_WHOLE_SIZE)}},
               2),
      (Words{3, 2}));
  EXPECT_EQ(texels.words[9], 0x40004000U);
}

TEST_F(ImageTest, AReadOutsideAnImageIsOnlyAWarning) {
  VkImage small = image({});
  EXPECT_EQ(run_with(R"(layout(binding = 1, r32ui) uniform uimage2D i;
    void main() { o[0] = imageLoad(i, ivec2(0, 5)).x; o[1] = 8; })",
                     {{kStorageImage, view(small, VK_FORMAT_R32_UINT)}}, 2)[1],
            8U);
  if (properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_CPU) return;
  const std::vector<Said> said = std::exchange(instance->said, {});
  ASSERT_EQ(said.size(), 1U);
  EXPECT_EQ(said[0].severity, VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT);
  EXPECT_TRUE(said[0].text.starts_with("test.comp:2: out-of-bounds read of texel (0, 5, 0)")) << said[0].text;
}

}  // namespace
}  // namespace spinir::test
