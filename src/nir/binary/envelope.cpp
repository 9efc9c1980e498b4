#include "nir/binary/envelope.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

namespace spinir::nir {
namespace {

// Each step is one to one, so damage within one word always shows. It guards against accidents, not against forgery.
std::array<uint64_t, 2> envelope_for(std::span<const std::byte> bytes) {
  uint64_t sum = bytes.size();
  for (size_t at = kEnvelopeBytes; at < bytes.size(); at += sizeof(uint64_t)) {
    uint64_t word = 0;
    std::memcpy(&word, &bytes[at], std::min(sizeof(word), bytes.size() - at));
    sum = std::rotl((sum ^ word) * 0x9e3779b97f4a7c15, 29);
  }
  return {build_key(), sum};
}

}  // namespace

void seal(std::span<std::byte> bytes) { std::memcpy(bytes.data(), envelope_for(bytes).data(), kEnvelopeBytes); }

bool is_sealed(std::span<const std::byte> bytes) {
  return bytes.size() >= kEnvelopeBytes && std::memcmp(bytes.data(), envelope_for(bytes).data(), kEnvelopeBytes) == 0;
}

}  // namespace spinir::nir
