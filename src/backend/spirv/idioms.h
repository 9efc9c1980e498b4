#pragma once

#include "backend/spirv/emitter.h"

// NIR has no matrices and few library functions. These find them again in what has been written so far. The parts that
// an idiom replaces vanish unless something else needs them.
namespace spinir::backend::spirv {

/// A shorter way to say an instruction that may be contracted and reassociated, or null.
Id find_idiom(Emitter& e, spv::Op op, Operands operands, Trait traits);

/// The same for a vector of these components.
Id find_vector_idiom(Emitter& e, const Lanes& lanes);

/// For the sum of two vectors, and for their dot product.
Id find_matrix_times_vector(Emitter& e, Id a, Id b, Trait traits);
Id find_vector_times_matrix(Emitter& e, Id a, Id b, Trait traits);

/// The x of a comparison of |x| with infinity, or null.
Id tested_for_infinity(Id a, Id b);

/// Whether an instruction that was written may be contracted and reassociated.
inline bool is_free(Id value) { return !has(value->traits, Trait::no_contraction) && !value->notes; }

/// A number that no component of an integer, taken as unsigned, exceeds.
uint64_t upper_bound(Id value);

}  // namespace spinir::backend::spirv
