#pragma once

#include <span>
#include <vector>

#include "api/context.h"
#include "backend/spirv/spirv.h"

namespace spinir::api {

/// A pass queue from words to words: translates what the options choose, runs the passes, and generates. The target is
/// often Target::of_module(words).
std::vector<uint32_t> recompile(Context& context, std::span<const uint32_t> words, const nir::PassQueue& passes,
                                const backend::spirv::Options& options);

}  // namespace spinir::api
