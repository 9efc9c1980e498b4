#pragma once

#include "drivers/vulkan/physical_device.h"

namespace spinir::icd {

/// Throws for a format that no device has.
TexelFormat texel_format(VkFormat format);

}  // namespace spinir::icd
