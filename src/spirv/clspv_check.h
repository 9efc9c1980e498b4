#pragma once

#include <map>
#include <utility>

#include "spirv/clspv.h"

namespace spinir::spv::clspv {

/// Throws unless a runtime could follow the record, taken alone.
void check_record(const Record& record);

/// Finds records that contradict each other: they share a binding or bytes of a block, or answer one question twice.
class Claims {
 public:
  /// The claims of a kernel must also keep clear of `outer`, those of its module.
  explicit Claims(const Claims* outer = nullptr) : outer_(outer) {}

  /// Throws on a contradiction. Returns false for a record that repeats an earlier one, as after linking.
  /// The record must stay where it is while this object lives.
  bool add(const Record& record);

 private:
  /// What is claimed: a push constant block, a binding, an argument, and so on.
  using Space = std::pair<uint32_t, uint64_t>;
  struct Claim {
    uint64_t end;
    const Record* owner;
  };

  const Record* owner_of(const Space& space, uint64_t begin, uint64_t end) const;
  bool claim(const Record& record, const Space& space, uint64_t begin = 0, uint64_t end = UINT64_MAX);

  const Claims* outer_;
  std::map<std::pair<Space, uint64_t>, Claim> claims_;  ///< By their beginning. They do not overlap.
};

}  // namespace spinir::spv::clspv
