#pragma once

#include <bitset>

#include "spirv/grammar.h"

namespace spinir::spv {

/// Values that the grammar lacks are never members.
class CapabilitySet {
 public:
  bool contains(Capability capability) const {
    const unsigned index = index_of(capability);
    return index != kNumCapabilities && bits_[index];
  }

  void insert(Capability capability) {
    if (const unsigned index = index_of(capability); index != kNumCapabilities) bits_[index] = true;
  }

  /// Inserts a capability and those that it implies.
  void insert_with_implied(Capability capability) {
    insert(capability);
    for (const Capability implied : requirements_of(capability).capabilities) insert_with_implied(implied);
  }

 private:
  std::bitset<kNumCapabilities> bits_;
};

}  // namespace spinir::spv
