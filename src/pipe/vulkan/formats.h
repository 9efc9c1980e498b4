#pragma once

#include "pipe/vulkan/instance.h"
#include "util/texel_format.h"

namespace spinir::pipe::vulkan {

/// The format with the same bytes and the same meaning. It is undefined where Vulkan has none.
VkFormat to_vulkan(TexelFormat format);

/// What the adapter can do with the format: nothing, if Vulkan lacks it.
VkFormatProperties properties_of(const Adapter& adapter, TexelFormat format);

}  // namespace spinir::pipe::vulkan
