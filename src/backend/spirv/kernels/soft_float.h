#pragma once

#include "nir/builder/formula.h"

/// Correctly rounded floating point in integer ops, denormals included. All values are scalars.
namespace spinir::backend::spirv::kernels::soft {

using nir::formula::Var;

/// These take floats or doubles, and round to nearest even.
Var fma(const Var& x, const Var& y, const Var& z);
Var divide(const Var& x, const Var& y);
Var sqrt(const Var& x);

/// A float or a double in a format of fewer bits.
Var narrow(const Var& x, unsigned bits, nir::Rounding rounding);
Var half_to_float(const Var& x);
Var from_integer(const Var& integer, bool with_sign, unsigned bits, nir::Rounding rounding);

}  // namespace spinir::backend::spirv::kernels::soft
