#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>

#include "backend/interp/interp.h"

namespace spinir::interp {

/// A set of the lanes of a workgroup.
struct Mask {
  static constexpr unsigned kWords = kMaxInvocations / 64;

  /// The lanes below `count`.
  static Mask below(unsigned count) {
    Mask mask;
    for (unsigned i = 0; 64 * i < count; ++i) mask.words[i] = nir::bit_mask(count - 64 * i);
    return mask;
  }

  bool empty() const { return *this == Mask(); }
  bool test(unsigned lane) const { return (words[lane / 64] >> lane % 64 & 1) != 0; }
  void set(unsigned lane) { words[lane / 64] |= uint64_t{1} << lane % 64; }
  Mask& operator|=(const Mask& other) {
    for (unsigned i = 0; i < kWords; ++i) words[i] |= other.words[i];
    return *this;
  }
  Mask operator&(const Mask& other) const {
    Mask both;
    for (unsigned i = 0; i < kWords; ++i) both.words[i] = words[i] & other.words[i];
    return both;
  }
  Mask without(const Mask& other) const {
    Mask rest;
    for (unsigned i = 0; i < kWords; ++i) rest.words[i] = words[i] & ~other.words[i];
    return rest;
  }
  /// Of a set that is not empty.
  unsigned lowest() const {
    unsigned i = 0;
    while (words[i] == 0) ++i;
    return 64 * i + std::countr_zero(words[i]);
  }
  bool operator==(const Mask&) const = default;

  std::array<uint64_t, kWords> words{};
};

using Lanes = std::span<const uint16_t>;

/// The lanes that are running, of which there is at least one. Iterating gives them in order.
class Active {
 public:
  void assign(const Mask& lanes);

  const Mask& mask() const { return mask_; }
  Lanes lanes() const { return lanes_; }
  auto begin() const { return lanes_.begin(); }
  auto end() const { return lanes_.end(); }
  unsigned first() const { return first_; }
  /// How many lanes there are from the first active one to the last.
  unsigned width() const { return width_; }
  bool is_dense() const { return lanes_.size() == width_; }

 private:
  Mask mask_;
  Lanes lanes_;
  unsigned first_ = 0;
  unsigned width_ = 0;
  std::array<uint16_t, kMaxInvocations> list_{};
};

}  // namespace spinir::interp
