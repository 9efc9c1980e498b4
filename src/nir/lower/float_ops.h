#pragma once

#include "spinir/nir/builder.h"

namespace spinir::nir {

/// A scalar float op that hardware seldom has exactly, such as frem, ldexp or fsign, in terms of simpler ones. Null
/// for any other op. The result may hold more such ops, but none leads back to itself.
Def* expand_float_op(Builder& b, const Instr& alu);

/// Flushes the operands and results of ops with InstrFlags::flush_denorms by integer arithmetic, unless the target has
/// a form of the instruction that does it.
bool lower_denormal_flushing(Shader& shader, bool (*flushes_natively)(const Instr& alu));

}  // namespace spinir::nir
