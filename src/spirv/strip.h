#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace spinir::spv {

/// A copy of a module, in the host's byte order, without what has no bearing on its meaning and needs an extension:
/// the `NonSemantic.` instruction sets and HLSL's reflection decorations. The strings and constants that they used
/// stay. It only follows word counts, so it takes opcodes that the grammar lacks.
std::vector<uint32_t> strip_non_semantic(std::span<const uint32_t> words);

}  // namespace spinir::spv
