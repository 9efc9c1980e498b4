#pragma once

#include "vtn/builtin.h"

// Where libclc misses OpenCL's error bounds or prescribed results, NIR of our own takes over.
namespace spinir::vtn {

/// Defines the functions through which libclc asks what the target can do.
void add_libclc_settings(nir::Shader& library);

/// Takes a part of libclc as vtn leaves it. Each faulty function becomes internal, and gives its name to a right one.
void correct_libclc(nir::Shader& part);

/// A local variable, for what a loop carries.
class Mutable {
 public:
  explicit Mutable(const Var& first);

  Var get() const { return {b_, b_.load(deref_)}; }
  void set(const Var& value) const { b_.store(deref_, value.def()); }

 private:
  nir::Builder& b_;
  Def* deref_;
};

inline Var is_odd(const Var& whole) { return ffloor(whole * 0.5) * 2.0 != whole; }

Var gamma_function(const Var& x);

struct Division {
  Var remainder;
  Var quotient;  ///< Its low seven bits, with its sign.
};

/// Of 32-bit floats, exactly. The quotient is rounded to nearest even, or else towards zero.
Division divide_exactly(const Var& x, const Var& y, bool to_nearest);

}  // namespace spinir::vtn
