#include "drivers/vulkan/formats.h"

#include <bit>

#include "pipe/vulkan/formats.h"

namespace spinir::icd {
namespace {

std::map<VkFormat, TexelFormat> list_formats() {
  using enum ChannelOrder;
  using enum ChannelType;
  // Second names for the same bytes, and formats that pipe's Vulkan device has no use for.
  std::map<VkFormat, TexelFormat> formats = {
      {VK_FORMAT_A8B8G8R8_UNORM_PACK32, {rgba, unorm8}},
      {VK_FORMAT_A8B8G8R8_SNORM_PACK32, {rgba, snorm8}},
      {VK_FORMAT_A8B8G8R8_UINT_PACK32, {rgba, uint8}},
      {VK_FORMAT_A8B8G8R8_SINT_PACK32, {rgba, sint8}},
      {VK_FORMAT_A8B8G8R8_SRGB_PACK32, {srgba, unorm8}},
      {VK_FORMAT_A2R10G10B10_UNORM_PACK32, {bgra, unorm_1010102_rev}},
      {VK_FORMAT_A2R10G10B10_UINT_PACK32, {bgra, uint_1010102_rev}},
      {VK_FORMAT_D16_UNORM, {depth, unorm16}},
      {VK_FORMAT_D32_SFLOAT, {depth, float32}},
  };
  for (const ChannelOrder order : {r, rg, rgb, rgba, bgra, srgba, sbgra}) {
    for (uint8_t type = 0; type <= static_cast<uint8_t>(uint64); ++type) {
      const TexelFormat format{order, ChannelType{type}};
      formats.emplace(pipe::vulkan::to_vulkan(format), format);
    }
  }
  formats.erase(VK_FORMAT_UNDEFINED);
  return formats;
}

const TexelFormat* find_format(VkFormat format) {
  static const std::map<VkFormat, TexelFormat> kFormats = list_formats();
  const auto found = kFormats.find(format);
  return found != kFormats.end() ? &found->second : nullptr;
}

bool has_atomics(const Features& features, TexelFormat format) {
  if (format.order != ChannelOrder::r) return false;
  if (format.type == ChannelType::float32) return features.shaderImageFloat32Atomics;
  return format.is_integer() && (format.size() == 4 || (format.size() == 8 && features.shaderImageInt64Atomics));
}

/// Both tilings have the same layout, and so the same features.
struct FormatFeatures {
  VkFormatFeatureFlags2 image = 0;
  VkFormatFeatureFlags2 buffer = 0;
};

FormatFeatures features_of(PhysicalDevice& physical, VkFormat vulkan) {
  const TexelFormat* format = find_format(vulkan);
  if (!format || !physical.open().supports(*format, false)) return {};
  FormatFeatures features{VK_FORMAT_FEATURE_2_TRANSFER_SRC_BIT | VK_FORMAT_FEATURE_2_TRANSFER_DST_BIT |
                          VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_BIT};
  if (!format->is_integer())
    features.image |=
        VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_FILTER_LINEAR_BIT | VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_FILTER_MINMAX_BIT;
  if (format->order == ChannelOrder::depth)
    return {features.image | VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_DEPTH_COMPARISON_BIT};
  // Vulkan requires this of most formats, and Amber asks for it before any script. It is true that such an image can be
  // made, though no queue draws to it.
  features.image |= VK_FORMAT_FEATURE_2_COLOR_ATTACHMENT_BIT;
  features.buffer = VK_FORMAT_FEATURE_2_UNIFORM_TEXEL_BUFFER_BIT;
  if (!physical.open().supports(*format, true)) return features;

  constexpr VkFormatFeatureFlags2 kWithoutFormat =
      VK_FORMAT_FEATURE_2_STORAGE_READ_WITHOUT_FORMAT_BIT | VK_FORMAT_FEATURE_2_STORAGE_WRITE_WITHOUT_FORMAT_BIT;
  features.image |= VK_FORMAT_FEATURE_2_STORAGE_IMAGE_BIT | kWithoutFormat;
  features.buffer |= VK_FORMAT_FEATURE_2_STORAGE_TEXEL_BUFFER_BIT | kWithoutFormat;
  if (has_atomics(physical.features, *format)) {
    features.image |= VK_FORMAT_FEATURE_2_STORAGE_IMAGE_ATOMIC_BIT;
    features.buffer |= VK_FORMAT_FEATURE_2_STORAGE_TEXEL_BUFFER_ATOMIC_BIT;
  }
  return features;
}

VkImageUsageFlags usages_of(VkFormatFeatureFlags2 features) {
  VkImageUsageFlags usages =
      VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT | VK_IMAGE_USAGE_SAMPLED_BIT;
  if ((features & VK_FORMAT_FEATURE_2_STORAGE_IMAGE_BIT) != 0) usages |= VK_IMAGE_USAGE_STORAGE_BIT;
  if ((features & VK_FORMAT_FEATURE_2_COLOR_ATTACHMENT_BIT) != 0) usages |= VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT;
  return usages;
}

}  // namespace

TexelFormat texel_format(VkFormat format) {
  const TexelFormat* found = find_format(format);
  if (!found) throw Failure(VK_ERROR_FORMAT_NOT_SUPPORTED, concat("the driver lacks the format ", int{format}));
  return *found;
}

void get_physical_device_format_properties(PhysicalDevice& physical, VkFormat format, VkFormatProperties& properties) {
  const auto [image, buffer] = features_of(physical, format);
  // The first generation of flags has 31 bits.
  const auto narrow = [](VkFormatFeatureFlags2 flags) { return static_cast<VkFormatFeatureFlags>(flags & INT32_MAX); };
  properties = {narrow(image), narrow(image), narrow(buffer)};
}

void get_physical_device_format_properties2(PhysicalDevice& physical, VkFormat format,
                                            VkFormatProperties2& properties) {
  get_physical_device_format_properties(physical, format, properties.formatProperties);
  if (auto* wide = find_output<VkFormatProperties3>(properties.pNext, VK_STRUCTURE_TYPE_FORMAT_PROPERTIES_3)) {
    const auto [image, buffer] = features_of(physical, format);
    *wide = {wide->sType, wide->pNext, image, image, buffer};
  }
}

VkResult get_physical_device_image_format_properties(PhysicalDevice& physical, VkFormat format, VkImageType type,
                                                     VkImageTiling tiling, VkImageUsageFlags usage,
                                                     VkImageCreateFlags flags, VkImageFormatProperties& properties) {
  constexpr VkImageCreateFlags kKnownFlags = VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT | VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT |
                                             VK_IMAGE_CREATE_ALIAS_BIT | VK_IMAGE_CREATE_EXTENDED_USAGE_BIT |
                                             VK_IMAGE_CREATE_2D_ARRAY_COMPATIBLE_BIT;
  properties = {};
  const VkFormatFeatureFlags2 features = features_of(physical, format).image;
  const bool is_extended = (flags & VK_IMAGE_CREATE_EXTENDED_USAGE_BIT) != 0;
  const VkImageUsageFlags usages = usages_of(is_extended ? ~VkFormatFeatureFlags2{0} : features);
  if (features == 0 || (flags & ~kKnownFlags) != 0 || (usage & ~usages) != 0) return VK_ERROR_FORMAT_NOT_SUPPORTED;

  const pipe::DeviceInfo& info = physical.info();
  const bool is_3d = type == VK_IMAGE_TYPE_3D;
  const uint32_t size = is_3d ? info.max_image_size_3d : info.max_image_size;
  const bool has_samples = type == VK_IMAGE_TYPE_2D && tiling == VK_IMAGE_TILING_OPTIMAL &&
                           (flags & VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT) == 0;
  properties = {.maxExtent = {size, type == VK_IMAGE_TYPE_1D ? 1 : size, is_3d ? size : 1},
                .maxMipLevels = static_cast<uint32_t>(std::bit_width(size)),
                .maxArrayLayers = is_3d ? 1 : info.max_image_layers,
                .sampleCounts = has_samples ? sample_counts(info) : VkSampleCountFlags{VK_SAMPLE_COUNT_1_BIT},
                .maxResourceSize = info.max_buffer_size};
  return VK_SUCCESS;
}

VkResult get_physical_device_image_format_properties2(PhysicalDevice& physical,
                                                      const VkPhysicalDeviceImageFormatInfo2& info,
                                                      VkImageFormatProperties2& properties) {
  const auto* external = find_in_chain<VkPhysicalDeviceExternalImageFormatInfo>(
      info.pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_IMAGE_FORMAT_INFO);
  const VkFormat format = external && external->handleType != 0 ? VK_FORMAT_UNDEFINED : info.format;
  return get_physical_device_image_format_properties(physical, format, info.type, info.tiling, info.usage, info.flags,
                                                     properties.imageFormatProperties);
}

}  // namespace spinir::icd
