#include "pipe/sha256.h"

#include <algorithm>
#include <bit>

namespace spinir::pipe {
namespace {

constexpr size_t kBlockSize = 64;
using State = std::array<uint32_t, 8>;

/// The first 32 bits of the fraction of a root.
constexpr uint32_t root_fraction(uint32_t number, unsigned degree) {
  uint64_t root = 0;
  for (uint64_t bit = uint64_t{1} << 35; bit != 0; bit >>= 1) {
    __uint128_t power = 1;
    for (unsigned i = 0; i < degree; ++i) power *= root | bit;
    if (power <= __uint128_t{number} << (32 * degree)) root |= bit;
  }
  return static_cast<uint32_t>(root);
}

/// Sections 4.2.2 and 5.3.3: the constants come from roots of the first primes.
template <size_t kCount>
constexpr std::array<uint32_t, kCount> roots_of_primes(unsigned degree) {
  std::array<uint32_t, kCount> roots{};
  for (uint32_t number = 2, found = 0; found < kCount; ++number) {
    uint32_t divisor = 2;
    while (number % divisor != 0) ++divisor;
    if (divisor == number) roots[found++] = root_fraction(number, degree);
  }
  return roots;
}

constexpr State kInitial = roots_of_primes<8>(2);
constexpr std::array<uint32_t, 64> kRounds = roots_of_primes<64>(3);

void compress(State& state, std::span<const std::byte> block) {
  using std::rotr;
  std::array<uint32_t, kRounds.size()> w{};
  for (size_t i = 0; i < kBlockSize; ++i) w[i / 4] = w[i / 4] << 8 | std::to_integer<uint32_t>(block[i]);
  for (size_t i = 16; i < w.size(); ++i) {
    const uint32_t far = w[i - 15];
    const uint32_t near = w[i - 2];
    w[i] = w[i - 16] + (rotr(far, 7) ^ rotr(far, 18) ^ far >> 3) + w[i - 7] +
           (rotr(near, 17) ^ rotr(near, 19) ^ near >> 10);
  }
  State s = state;
  for (size_t i = 0; i < w.size(); ++i) {
    const auto [a, b, c, d, e, f, g, h] = s;
    const uint32_t first = h + (rotr(e, 6) ^ rotr(e, 11) ^ rotr(e, 25)) + ((e & f) ^ (~e & g)) + kRounds[i] + w[i];
    const uint32_t second = (rotr(a, 2) ^ rotr(a, 13) ^ rotr(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
    s = {first + second, a, b, c, d + first, e, f, g};
  }
  for (size_t i = 0; i < state.size(); ++i) state[i] += s[i];
}

}  // namespace

Digest sha256(std::span<const std::byte> message) {
  const uint64_t bits = message.size() * 8;
  State state = kInitial;
  for (; message.size() >= kBlockSize; message = message.subspan(kBlockSize)) compress(state, message);

  std::array<std::byte, 2 * kBlockSize> tail{};
  *std::copy(message.begin(), message.end(), tail.begin()) = std::byte{0x80};
  const size_t end = message.size() + sizeof(bits) < kBlockSize ? kBlockSize : 2 * kBlockSize;
  for (size_t i = 0; i < sizeof(bits); ++i) tail[end - 1 - i] = static_cast<std::byte>(bits >> (8 * i));
  for (size_t at = 0; at < end; at += kBlockSize) compress(state, std::span(tail).subspan(at));

  Digest digest{};
  for (size_t i = 0; i < digest.size(); ++i) digest[i] = static_cast<std::byte>(state[i / 4] >> (24 - 8 * (i % 4)));
  return digest;
}

}  // namespace spinir::pipe
