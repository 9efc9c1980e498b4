#pragma once

#include <cstdint>
#include <span>

#include "spinir/util/arena.h"

namespace spinir::spv {

/// Checks a module's header, and returns its words in the host's byte order: the same ones, or a copy in `arena`.
std::span<const uint32_t> checked_words(std::span<const uint32_t> words, Arena& arena);

}  // namespace spinir::spv
