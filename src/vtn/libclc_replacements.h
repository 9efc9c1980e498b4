#pragma once

#include <string_view>

#include "vtn/builtin.h"

// The built-ins that libclc computes outside OpenCL's error bounds, written in NIR.
namespace spinir::vtn {

/// Defines the functions through which libclc asks what the target can do.
void add_libclc_settings(nir::Shader& library);

/// Defines the function with this mangled name, if it is one that we replace.
bool add_libclc_replacement(nir::Shader& library, std::string_view name);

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

Var gamma_function(const Var& x);

}  // namespace spinir::vtn
