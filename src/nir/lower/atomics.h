#pragma once

#include <functional>

#include "nir/lower/memory_access.h"

namespace spinir::nir {

/// The size in bits of the aligned word whose compare-and-swap stands in for an atomic, or 0 to leave it as it is.
using SwappedWord = std::function<unsigned(const Instr& atomic, Space space)>;

/// Rebuilds lowered atomics that read and write: from a load and a store in scratch memory, and from compare-and-swap
/// in shared and global memory.
bool lower_atomics(Shader& shader, const SwappedWord& swapped_word);

}  // namespace spinir::nir
