#pragma once

#include "vtn/builtin.h"

// The functions of OpenCL.std that are short sequences of ops.
namespace spinir::vtn::opencl {

Var copysign(const Var& x, const Var& y);
Var fdim(const Var& x, const Var& y);
Var fract(const Var& x, const Var& floor);
Var ilogb(const Var& x);
Var logb(const Var& x);
Var mad(const Var& x, const Var& y, const Var& z);
Var maxmag(const Var& x, const Var& y);
Var minmag(const Var& x, const Var& y);
Var mix(const Var& x, const Var& y, const Var& along);
Var nextafter(const Var& x, const Var& y);
Var round(const Var& x);
Var rsqrt(const Var& x);
Var native_exp10(const Var& x);
Var native_log10(const Var& x);

Var cross(const Var& x, const Var& y);
/// These three are for 32 bits or more.
Var length(const Var& x);
Var normalize(const Var& x);
Var fast_normalize(const Var& x);

Var signed_mad_sat(const Var& x, const Var& y, const Var& z);
Var unsigned_mad_sat(const Var& x, const Var& y, const Var& z);
Var popcount(const Var& x);
Var rotate(const Var& x, const Var& count);

/// The low or high half of a product, plus `z`.
template <Op kMultiply>
Var integer_mad(const Var& x, const Var& y, const Var& z) {
  return iadd(Alu{kMultiply}(x, y), z);
}

}  // namespace spinir::vtn::opencl
