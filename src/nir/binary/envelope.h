#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace spinir::nir {

/// The binary form starts with the build's key and a checksum of the rest.
constexpr size_t kEnvelopeBytes = 16;

/// A hash of the sources that this library was built from.
uint64_t build_key();

/// Fills in the first kEnvelopeBytes.
void seal(std::span<std::byte> bytes);
bool is_sealed(std::span<const std::byte> bytes);

}  // namespace spinir::nir
