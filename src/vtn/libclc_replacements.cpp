#include "vtn/libclc_replacements.h"

#include <algorithm>

namespace spinir::vtn {
namespace {

struct Replacement {
  std::string_view name;
  Var (*unary)(const Var&);
};

constexpr std::array kReplacements = {
    Replacement{"_Z6tgammaf", gamma_function},
    Replacement{"_Z6tgammad", gamma_function},
};

nir::Function& add_export(nir::Shader& library, std::string_view name, std::span<const nir::Param> params,
                          const Type* returns) {
  nir::Function& function = *library.add_function(name, params, returns);
  function.linkage = nir::Linkage::export_;
  return function;
}

}  // namespace

Mutable::Mutable(const Var& first)
    : b_(first.builder()),
      deref_(b_.deref_var(b_.function().add_local(nir::scalar_type(nir::integer_type(first.bits()))))) {
  set(first);
}

// NIR's ops keep denormals, and its ffma is fused.
void add_libclc_settings(nir::Shader& library) {
  for (const char* name :
       {"__clc_fp32_subnormals_supported", "__clc_fp64_subnormals_supported", "__clc_runtime_has_hw_fma32"}) {
    nir::Builder b(add_export(library, name, {}, nir::scalar_type(BaseType::bool_)));
    b.jump_return(b.imm_bool(true));
  }
}

bool add_libclc_replacement(nir::Shader& library, std::string_view name) {
  const auto* found = std::ranges::find(kReplacements, name, &Replacement::name);
  if (found == kReplacements.end()) return false;
  const Type* real = nir::scalar_type(name.back() == 'f' ? BaseType::float32 : BaseType::float64);
  const std::array params = {nir::Param{real}};
  nir::Builder b(add_export(library, name, params, real));
  b.jump_return(found->unary({b, b.param(0)}).def());
  return true;
}

}  // namespace spinir::vtn
