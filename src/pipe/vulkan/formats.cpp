#include "pipe/vulkan/formats.h"

namespace spinir::pipe::vulkan {
namespace {

using enum ChannelType;

struct Family {
  ChannelType type;
  VkFormat r, rg, rgba;
};

#define SPINIR_FAMILY(type, bits, kind)                                   \
  {type, VK_FORMAT_R##bits##_##kind, VK_FORMAT_R##bits##G##bits##_##kind, \
   VK_FORMAT_R##bits##G##bits##B##bits##A##bits##_##kind}
constexpr Family kFamilies[] = {
    SPINIR_FAMILY(unorm8, 8, UNORM),    SPINIR_FAMILY(snorm8, 8, SNORM),    SPINIR_FAMILY(unorm16, 16, UNORM),
    SPINIR_FAMILY(snorm16, 16, SNORM),  SPINIR_FAMILY(uint8, 8, UINT),      SPINIR_FAMILY(sint8, 8, SINT),
    SPINIR_FAMILY(uint16, 16, UINT),    SPINIR_FAMILY(sint16, 16, SINT),    SPINIR_FAMILY(uint32, 32, UINT),
    SPINIR_FAMILY(sint32, 32, SINT),    SPINIR_FAMILY(uint64, 64, UINT),    SPINIR_FAMILY(sint64, 64, SINT),
    SPINIR_FAMILY(float16, 16, SFLOAT), SPINIR_FAMILY(float32, 32, SFLOAT),
};
#undef SPINIR_FAMILY

struct Single {
  TexelFormat format;
  VkFormat vulkan;
};

constexpr Single kSingles[] = {
    {{ChannelOrder::bgra, unorm8}, VK_FORMAT_B8G8R8A8_UNORM},
    {{ChannelOrder::srgba, unorm8}, VK_FORMAT_R8G8B8A8_SRGB},
    {{ChannelOrder::sbgra, unorm8}, VK_FORMAT_B8G8R8A8_SRGB},
    {{ChannelOrder::rgb, unorm_565}, VK_FORMAT_R5G6B5_UNORM_PACK16},
    {{ChannelOrder::rgb, ufloat_111110_rev}, VK_FORMAT_B10G11R11_UFLOAT_PACK32},
    {{ChannelOrder::rgba, unorm_1010102_rev}, VK_FORMAT_A2B10G10R10_UNORM_PACK32},
    {{ChannelOrder::rgba, uint_1010102_rev}, VK_FORMAT_A2B10G10R10_UINT_PACK32},
};

}  // namespace

VkFormat to_vulkan(TexelFormat format) {
  for (const Family& family : kFamilies) {
    if (family.type != format.type) continue;
    if (format.order == ChannelOrder::r) return family.r;
    if (format.order == ChannelOrder::rg) return family.rg;
    if (format.order == ChannelOrder::rgba) return family.rgba;
  }
  for (const Single& single : kSingles) {
    if (single.format == format) return single.vulkan;
  }
  return VK_FORMAT_UNDEFINED;
}

VkFormatProperties properties_of(const Adapter& adapter, TexelFormat format) {
  VkFormatProperties properties{};
  if (const VkFormat known = to_vulkan(format); known != VK_FORMAT_UNDEFINED)
    adapter.instance->vk.vkGetPhysicalDeviceFormatProperties(adapter.handle, known, &properties);
  return properties;
}

}  // namespace spinir::pipe::vulkan
