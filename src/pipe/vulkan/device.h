#pragma once

#include "pipe/loader.h"

namespace spinir::pipe {

/// The devices with Vulkan 1.2, in the Vulkan loader's order, but with those that run on the CPU last.
std::vector<DeviceEntry> probe_vulkan();

}  // namespace spinir::pipe
