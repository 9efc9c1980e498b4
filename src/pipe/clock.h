#pragma once

#include <chrono>
#include <cstdint>

namespace spinir::pipe {

/// The host's clock in nanoseconds, which every device's timestamps are stated in.
inline uint64_t host_time() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace spinir::pipe
