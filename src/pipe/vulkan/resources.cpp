#include "pipe/vulkan/resources.h"

#include <algorithm>

#include "pipe/checks.h"
#include "pipe/vulkan/formats.h"
#include "pipe/vulkan/recorder.h"
#include "spinir/util/error.h"

namespace spinir::pipe::vulkan {
namespace {

using nir::Dim;

constexpr VkBufferUsageFlags kBufferUsage =
    VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
    VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT |
    VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT | VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT;
constexpr VkMemoryPropertyFlags kMappable = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;

bool can_be_cube(const ImageInfo& info) {
  return info.dim == Dim::d2 && info.extent[0] == info.extent[1] && info.layers >= 6;
}

VkImageUsageFlags usage_for(const Adapter& adapter, TexelFormat format) {
  const VkFormatFeatureFlags features = properties_of(adapter, format).optimalTilingFeatures;
  return ((features & VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT) != 0 ? VK_IMAGE_USAGE_SAMPLED_BIT : 0) |
         ((features & VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT) != 0 ? VK_IMAGE_USAGE_STORAGE_BIT : 0);
}

void check_limits(const Adapter& adapter, const VkImageCreateInfo& image) {
  VkImageFormatProperties most{};
  check(adapter.instance->vk.vkGetPhysicalDeviceImageFormatProperties(adapter.handle, image.format, image.imageType,
                                                                      image.tiling, image.usage, image.flags, &most),
        "make such an image");
  const auto [width, height, depth] = most.maxExtent;
  if (image.extent.width > width || image.extent.height > height || image.extent.depth > depth ||
      image.arrayLayers > most.maxArrayLayers) {
    fail(ErrorCode::limit, "an image is larger than the device's ", width, "x", height, "x", depth, " with ",
         most.maxArrayLayers, " layers");
  }
}

VkImageViewType view_type(const ImageView& view, const nir::Type& type) {
  const ImageInfo& info = view.image->info;
  const bool is_arrayed = has(type.flags, nir::TypeFlags::arrayed);
  require(type.dim == Dim::cube ? can_be_cube(info) && view.layers % 6 == 0 : type.dim == info.dim, "a ", info.dim,
          " image is bound where the shader has ", &type);
  if (type.dim == Dim::cube) return is_arrayed ? VK_IMAGE_VIEW_TYPE_CUBE_ARRAY : VK_IMAGE_VIEW_TYPE_CUBE;
  if (type.dim == Dim::d1) return is_arrayed ? VK_IMAGE_VIEW_TYPE_1D_ARRAY : VK_IMAGE_VIEW_TYPE_1D;
  if (type.dim == Dim::d2) return is_arrayed ? VK_IMAGE_VIEW_TYPE_2D_ARRAY : VK_IMAGE_VIEW_TYPE_2D;
  return VK_IMAGE_VIEW_TYPE_3D;
}

void check_format(const ImageView& view, const nir::Type& type, bool is_supported) {
  require(view.format.size() == view.image->info.format.size(), "a view's format does not fit its image");
  require(view.format.is_integer() == nir::is_integer(type.base), "a view's format does not fit ", &type);
  if (!is_supported) fail(ErrorCode::unsupported, "the device cannot use this texel format for ", &type);
}

VkComponentSwizzle swizzle_of(Channel channel) {
  constexpr std::array kSwizzles = {VK_COMPONENT_SWIZZLE_R, VK_COMPONENT_SWIZZLE_G,    VK_COMPONENT_SWIZZLE_B,
                                    VK_COMPONENT_SWIZZLE_A, VK_COMPONENT_SWIZZLE_ZERO, VK_COMPONENT_SWIZZLE_ONE};
  return kSwizzles[static_cast<size_t>(channel)];
}

VkBorderColor border_of(const Sampler& sampler, bool for_integers) {
  using Color = std::array<float, 4>;
  if (sampler.border == Color{} || std::ranges::count(sampler.wrap, Wrap::clamp_to_border) == 0)
    return for_integers ? VK_BORDER_COLOR_INT_TRANSPARENT_BLACK : VK_BORDER_COLOR_FLOAT_TRANSPARENT_BLACK;
  if (sampler.border == Color{0, 0, 0, 1})
    return for_integers ? VK_BORDER_COLOR_INT_OPAQUE_BLACK : VK_BORDER_COLOR_FLOAT_OPAQUE_BLACK;
  if (sampler.border == Color{1, 1, 1, 1})
    return for_integers ? VK_BORDER_COLOR_INT_OPAQUE_WHITE : VK_BORDER_COLOR_FLOAT_OPAQUE_WHITE;
  fail(ErrorCode::unsupported, "the Vulkan device has only transparent, black and white borders");
}

void check_sampler(const Adapter& adapter, const Sampler& sampler) {
  if (sampler.reduction != Reduction::average && !adapter.features12.samplerFilterMinmax)
    fail(ErrorCode::unsupported, "the device lacks samplerFilterMinmax");
  if (std::ranges::count(sampler.wrap, Wrap::mirror_clamp_to_edge) != 0 && !adapter.features12.samplerMirrorClampToEdge)
    fail(ErrorCode::unsupported, "the device lacks samplerMirrorClampToEdge");
  const auto clamps = [](Wrap wrap) { return wrap == Wrap::clamp_to_edge || wrap == Wrap::clamp_to_border; };
  require(sampler.normalized ||
              (sampler.min_filter == sampler.mag_filter && clamps(sampler.wrap[0]) && clamps(sampler.wrap[1])),
          "in Vulkan, a sampler with unnormalised coordinates has one filter, and clamps");
}

}  // namespace

uint64_t max_buffer_size(const Adapter& adapter) {
  const uint64_t allocation = adapter.properties11.maxMemoryAllocationSize;
  const uint64_t buffer = adapter.properties13.maxBufferSize;
  return (buffer != 0 ? std::min(buffer, allocation) : allocation) - kBufferAlignment;
}

VulkanBuffer::VulkanBuffer(const Context& context, uint64_t bytes, Placement placement) {
  const DeviceFunctions& vk = context.vk;
  if (placement == Placement::shared) fail(ErrorCode::unsupported, "the Vulkan device has no shared virtual memory");
  if (const uint64_t most = max_buffer_size(*context.adapter); bytes > most)
    fail(ErrorCode::limit, "a buffer is larger than ", most, " bytes");
  const bool has_address = context.adapter->features12.bufferDeviceAddress;
  size = bytes;
  handle = context.create(vk.vkCreateBuffer, vk.vkDestroyBuffer,
                          {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                           .size = bytes + kBufferAlignment,
                           .usage = kBufferUsage | (has_address ? VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT : 0)},
                          "create a buffer");
  VkMemoryRequirements requirements{};
  vk.vkGetBufferMemoryRequirements(context.handle, handle.get(), &requirements);
  memory = placement == Placement::host ? context.allocate(requirements, kMappable, VK_MEMORY_PROPERTY_HOST_CACHED_BIT)
                                        : context.allocate(requirements, 0, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
  check(vk.vkBindBufferMemory(context.handle, handle.get(), memory.get(), 0), "bind a buffer's memory");
  if (has_address) {
    const VkBufferDeviceAddressInfo which{VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, nullptr, handle.get()};
    const uint64_t first = vk.vkGetBufferDeviceAddress(context.handle, &which);
    start = -first % kBufferAlignment;
    address = first + start;
  }
  if (placement != Placement::host) return;
  void* data = nullptr;
  check(vk.vkMapMemory(context.handle, memory.get(), 0, VK_WHOLE_SIZE, 0, &data), "map a buffer");
  mapped = static_cast<std::byte*>(data) + start;
}

VkDescriptorBufferInfo locate(const BufferRange& range) {
  require(range.buffer != nullptr, "a command names no buffer");
  check_range(range);
  const auto& buffer = static_cast<const VulkanBuffer&>(*range.buffer);
  return {buffer.handle.get(), buffer.start + range.offset, range.size};
}

VulkanImage::VulkanImage(const Context& context, const ImageInfo& description) {
  info = description;
  check_shape(info);
  if (info.samples != 1) fail(ErrorCode::unsupported, "the Vulkan device has no multisampled images");
  if (info.dim == Dim::buffer) {
    create_texel_buffer(context);
  } else {
    create_image(context);
  }
}

void VulkanImage::create_texel_buffer(const Context& context) {
  if (const uint32_t most = context.adapter->limits().maxTexelBufferElements; info.extent[0] > most)
    fail(ErrorCode::limit, "a texel buffer has more than ", most, " texels");
  const uint64_t bytes = uint64_t{info.extent[0]} * info.format.size();
  if (!info.memory.buffer)
    info.memory = BufferRange::whole(std::make_shared<VulkanBuffer>(context, bytes, Placement::device));
  require(bytes <= locate(info.memory).range, "an image needs ", bytes, " bytes, and its buffer has ",
          info.memory.size);
}

void VulkanImage::create_image(const Context& context) {
  const DeviceFunctions& vk = context.vk;
  if (info.memory.buffer) fail(ErrorCode::unsupported, "the Vulkan device keeps only texel buffers in a buffer");
  usage = usage_for(*context.adapter, info.format);
  if (usage == 0) fail(ErrorCode::unsupported, "the device lacks this texel format");
  const VkImageCreateInfo image{.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                                .flags = VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT |
                                         (can_be_cube(info) ? VkFlags{VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT} : 0U),
                                .imageType = static_cast<VkImageType>(info.dim),
                                .format = to_vulkan(info.format),
                                .extent = {info.extent[0], info.extent[1], info.extent[2]},
                                .mipLevels = info.levels,
                                .arrayLayers = info.layers,
                                .samples = VK_SAMPLE_COUNT_1_BIT,
                                .usage = usage | VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT};
  check_limits(*context.adapter, image);
  handle = context.create(vk.vkCreateImage, vk.vkDestroyImage, image, "create an image");
  VkMemoryRequirements requirements{};
  vk.vkGetImageMemoryRequirements(context.handle, handle.get(), &requirements);
  memory = context.allocate(requirements, 0, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
  check(vk.vkBindImageMemory(context.handle, handle.get(), memory.get(), 0), "bind an image's memory");

  const VkImageMemoryBarrier general{.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                     .newLayout = VK_IMAGE_LAYOUT_GENERAL,
                                     .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                     .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                     .image = handle.get(),
                                     .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, info.levels, 0, info.layers}};
  Recorder recorder(context);
  vk.vkCmdPipelineBarrier(recorder.next(), VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0,
                          nullptr, 0, nullptr, 1, &general);
  recorder.flush();
}

Owned<VkImageView> create_view(const Context& context, const ImageView& view, const nir::Type& type) {
  const auto& image = static_cast<const VulkanImage&>(*view.image);
  check_view(view);
  require(!has(type.flags, nir::TypeFlags::multisampled), "an image with one sample is bound to ", &type);
  const VkImageViewType shape = view_type(view, type);
  const VkImageViewUsageCreateInfo usage{
      VK_STRUCTURE_TYPE_IMAGE_VIEW_USAGE_CREATE_INFO, nullptr,
      has(type.flags, nir::TypeFlags::storage) ? VK_IMAGE_USAGE_STORAGE_BIT : VK_IMAGE_USAGE_SAMPLED_BIT};
  check_format(view, type, (usage.usage & image.usage & usage_for(*context.adapter, view.format)) != 0);
  const uint32_t layers = has(type.flags, nir::TypeFlags::arrayed) ? view.layers : type.dim == Dim::cube ? 6 : 1;
  const auto [r, g, b, a] = view.swizzle;
  return context.create(
      context.vk.vkCreateImageView, context.vk.vkDestroyImageView,
      {.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
       .pNext = &usage,
       .image = image.handle.get(),
       .viewType = shape,
       .format = to_vulkan(view.format),
       .components = {swizzle_of(r), swizzle_of(g), swizzle_of(b), swizzle_of(a)},
       .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, view.first_level, view.levels, view.first_layer, layers}},
      "create an image view");
}

Owned<VkBufferView> create_texel_view(const Context& context, const ImageView& view, const nir::Type& type) {
  const ImageInfo& info = view.image->info;
  require(info.dim == Dim::buffer, "a ", info.dim, " image is bound where the shader has ", &type);
  const VkFormatFeatureFlags needed = has(type.flags, nir::TypeFlags::storage)
                                          ? VK_FORMAT_FEATURE_STORAGE_TEXEL_BUFFER_BIT
                                          : VK_FORMAT_FEATURE_UNIFORM_TEXEL_BUFFER_BIT;
  check_format(view, type, (properties_of(*context.adapter, view.format).bufferFeatures & needed) != 0);
  const VkDescriptorBufferInfo place = locate(info.memory);
  const uint64_t alignment = context.adapter->limits().minTexelBufferOffsetAlignment;
  require(place.offset % alignment == 0, "a texel buffer's offset is no multiple of ", alignment);
  return context.create(context.vk.vkCreateBufferView, context.vk.vkDestroyBufferView,
                        {.sType = VK_STRUCTURE_TYPE_BUFFER_VIEW_CREATE_INFO,
                         .buffer = place.buffer,
                         .format = to_vulkan(view.format),
                         .offset = place.offset,
                         .range = uint64_t{info.extent[0]} * info.format.size()},
                        "create a view of a texel buffer");
}

// Filter, Wrap and Reduction count as Vulkan's enumerations do.
Owned<VkSampler> create_sampler(const Context& context, const Sampler& sampler, bool for_integers) {
  check_sampler(*context.adapter, sampler);
  const VkSamplerReductionModeCreateInfo reduction{VK_STRUCTURE_TYPE_SAMPLER_REDUCTION_MODE_CREATE_INFO, nullptr,
                                                   static_cast<VkSamplerReductionMode>(sampler.reduction)};
  const bool has_levels = sampler.normalized;
  return context.create(context.vk.vkCreateSampler, context.vk.vkDestroySampler,
                        {.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
                         .pNext = sampler.reduction != Reduction::average ? &reduction : nullptr,
                         .magFilter = static_cast<VkFilter>(sampler.mag_filter),
                         .minFilter = static_cast<VkFilter>(sampler.min_filter),
                         .mipmapMode = static_cast<VkSamplerMipmapMode>(has_levels ? sampler.mip_filter : Filter{}),
                         .addressModeU = static_cast<VkSamplerAddressMode>(sampler.wrap[0]),
                         .addressModeV = static_cast<VkSamplerAddressMode>(sampler.wrap[1]),
                         .addressModeW = static_cast<VkSamplerAddressMode>(sampler.wrap[2]),
                         .mipLodBias = sampler.lod_bias,
                         .minLod = has_levels ? sampler.min_lod : 0,
                         .maxLod = has_levels ? sampler.max_lod : 0,
                         .borderColor = border_of(sampler, for_integers),
                         .unnormalizedCoordinates = !sampler.normalized},
                        "create a sampler");
}

}  // namespace spinir::pipe::vulkan
