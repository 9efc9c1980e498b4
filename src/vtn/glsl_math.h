#pragma once

#include "vtn/builtin.h"

// The functions of GLSL.std.450 that need an approximation or an identity. Each is for 32 bits or more.
namespace spinir::vtn::glsl {

Var asin(const Var& x);
Var acos(const Var& x);
Var atan(const Var& x);
/// This one takes a half too.
Var atan2(const Var& y, const Var& x);
Var sinh(const Var& x);
Var cosh(const Var& x);
Var tanh(const Var& x);
Var asinh(const Var& x);
Var acosh(const Var& x);
Var atanh(const Var& x);

}  // namespace spinir::vtn::glsl
