#pragma once

#include "spinir/nir/function.h"

namespace spinir::backend::ptx {

/// Where the threads of a warp may be apart.
///
/// A *nest* is a construct together with those that jumps tie to it: every jump stays within one nest, so the threads
/// that enter its outermost construct all come to that one's merge, unless they return. Making this renumbers the
/// blocks, and it holds until the function changes.
class Convergence {
 public:
  struct Nest {
    const nir::Construct* outermost = nullptr;
    bool splits = false;   ///< Whether threads that enter together may take different ways through it.
    bool returns = false;  ///< Whether it holds a return. One from an entry point ties nothing: the thread just ends.
  };

  Convergence(nir::Function& function, Arena& scratch);

  const Nest& nest_of(const nir::Construct& construct) const { return nests_[tops_[construct.merge->index]]; }
  /// Whether all the threads of a warp that began the function run the block together.
  bool is_whole(const nir::Block& block) const {
    return !loses_threads_ && (!block.parent || !is_apart_[block.parent->merge->index]);
  }

 private:
  uint32_t top_of(uint32_t merge);
  void tie(const nir::Block& jump, const nir::Construct* target);

  // Each by the index of a merge.
  std::span<Nest> nests_;
  std::span<uint32_t> tops_;  // A construct further out in the same nest; in the end, the outermost.
  std::span<bool> is_apart_;  // Whether its nest splits, or one around it.
  bool loses_threads_ = false;
};

}  // namespace spinir::backend::ptx
