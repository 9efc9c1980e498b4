#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace spinir::pipe {

using Digest = std::array<std::byte, 32>;

/// SHA-256 of FIPS 180-4. A driver lives in the application's process, where a second OpenSSL could clash.
Digest sha256(std::span<const std::byte> message);

}  // namespace spinir::pipe
