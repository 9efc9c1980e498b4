#pragma once

#include "pipe/loader.h"

namespace spinir::pipe {

/// NVIDIA's GPUs from sm_75 on, in the CUDA driver's order.
std::vector<DeviceEntry> probe_cuda();

}  // namespace spinir::pipe
