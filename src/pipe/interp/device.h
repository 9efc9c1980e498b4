#pragma once

#include "pipe/loader.h"

namespace spinir::pipe {

/// The one device that interprets NIR on the host.
std::vector<DeviceEntry> probe_interp();

}  // namespace spinir::pipe
