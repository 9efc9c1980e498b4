#include "vtn/libclc_corrections.h"

#include <algorithm>

#include "spinir/nir/rewrite.h"

namespace spinir::vtn {
namespace {

// The body of a function that takes the place of one of libclc's.
struct Body {
  Var param(uint32_t index) const { return {b, b.param(index)}; }
  /// Calls libclc's function with another first argument.
  Var original(const Var& x) const {
    const std::array arguments = {x.def(), faulty.params.size() > 1 ? b.param(1) : nullptr};
    return {b, b.call(&faulty, std::span(arguments).first(faulty.params.size()))};
  }
  /// Calls another built-in of one parameter.
  Var call(std::string_view name, const Var& x) const {
    nir::Function* callee = b.shader().add_function(name, faulty.params.first(1), faulty.return_type);
    callee->linkage = nir::Linkage::import_;
    return {b, b.call(callee, std::array{x.def()})};
  }
  /// Stores through the last parameter.
  void store(const Var& integer) const {
    Def* pointer = b.deref_cast(b.param(faulty.params.size() - 1), nir::scalar_type(BaseType::uint32));
    b.store(pointer, integer.def());
  }

  nir::Builder& b;
  nir::Function& faulty;
};

Var keep_signed_zero(const Body& body, const Var& x) { return bcsel(x == 0.0, x, body.original(x)); }

Var sinpi(const Body& body, const Var& x) {
  const Var sine = body.original(x);
  return bcsel(x - ftrunc(x) == 0.0, x & sign_bit(x), sine);
}

Var cospi(const Body& body, const Var& x) { return body.original(x) + 0.0; }

Var tanpi(const Body& body, const Var& x) {
  const Var zero = bcsel(is_odd(x), -x, x) & sign_bit(x);
  return bcsel(x - ftrunc(x) == 0.0, zero, body.original(x));
}

// These two would flush a denormal result.
Var exp(const Body& body, const Var& x) {
  const Var is_denormal = x < -87.3365;
  const Var result = body.original(bcsel(is_denormal, x * 0.5, x));
  return bcsel(is_denormal, result * result, result);
}

Var exp2(const Body& body, const Var& x) {
  const Var is_denormal = x < -126.0;
  const Var result = body.original(bcsel(is_denormal, x + 64.0, x));
  return bcsel(is_denormal, result * 0x1p-64, result);
}

// libclc rounds a sum that holds the square of x, which costs up to 57 ULPs just below 4 and 8.
Var erfc(const Body& body, const Var& x) {
  // x erfc(x) exp(x * x) in 1 / (x * x), for x from 3 to 11, interpolated at Chebyshev nodes to within 2e-8.
  constexpr std::array kTail = {0.564189442, -0.282066043, 0.421122331, -0.990770498, 2.49845068, -3.90230748};
  const Var far = fmin(x, 11.0);
  const Var square = far * far;
  const Var decay = body.call("_Z3expf", -square);
  const Var tail = polynomial(frcp(square), kTail) * (1.0 - ffma(far, far, -square)) / far * decay;
  return bcsel(x > 3.0, tail, body.original(x));
}

// Near zero and at infinity, where libclc goes wrong on the negative side, the function is even.
Var lgamma_r(const Body& body, const Var& x) {
  const Var size = fabs(x);
  const Var result = body.original(bcsel((size < 0x1p-60) | (size == kInfinity), size, x));
  const Var below = ffloor(x);
  const Var one(body.b, body.b.imm32(1));
  body.store(bcsel(x > 0.0, one, bcsel(x == below, 0, bcsel(is_odd(below), -1, one))));
  return result;
}

Var tgamma(const Body& /*body*/, const Var& x) { return gamma_function(x); }

Var fmod(const Body& body, const Var& x) { return divide_exactly(x, body.param(1), false).remainder; }

Var remainder(const Body& body, const Var& x) { return divide_exactly(x, body.param(1), true).remainder; }

Var remquo(const Body& body, const Var& x) {
  const Division division = divide_exactly(x, body.param(1), true);
  body.store(division.quotient);
  return division.remainder;
}

struct Correction {
  std::string_view name;
  size_t num_params;
  Var (*define)(const Body&, const Var& first);
};

constexpr Correction kCorrections[] = {
    {"_Z4atand", 1, keep_signed_zero},
    {"_Z6atanpid", 1, keep_signed_zero},
    {"_Z3erfd", 1, keep_signed_zero},
    {"_Z3sind", 1, keep_signed_zero},
    {"_Z3tand", 1, keep_signed_zero},
    {"_Z5expm1d", 1, keep_signed_zero},
    {"_Z5sinpif", 1, sinpi},
    {"_Z5sinpid", 1, sinpi},
    {"_Z5cospif", 1, cospi},
    {"_Z5cospid", 1, cospi},
    {"_Z5tanpif", 1, tanpi},
    {"_Z5tanpid", 1, tanpi},
    {"_Z4erfcf", 1, erfc},
    {"_Z3expf", 1, exp},
    {"_Z4exp2f", 1, exp2},
    {"_Z8lgamma_rfPi", 2, lgamma_r},
    {"_Z8lgamma_rdPi", 2, lgamma_r},
    {"_Z6tgammaf", 1, tgamma},
    {"_Z6tgammad", 1, tgamma},
    {"_Z4fmodff", 2, fmod},
    {"_Z9remainderff", 2, remainder},
    {"_Z6remquoffPi", 3, remquo},
};

nir::Function& add_export(nir::Shader& library, std::string_view name, std::span<const nir::Param> params,
                          const Type* returns) {
  nir::Function& function = *library.add_function(name, params, returns);
  function.linkage = nir::Linkage::export_;
  return function;
}

void replace(nir::Function& faulty, const Correction& correction) {
  require(faulty.params.size() == correction.num_params, "it defines ", faulty.name, " with other parameters");
  nir::Builder b(add_export(faulty.shader, faulty.name, faulty.params, faulty.return_type));
  faulty.linkage = nir::Linkage::internal;
  const Body body{b, faulty};
  b.jump_return(correction.define(body, body.param(0)).def());
}

// The argument reduction of sin, cos and tan reads this table of bytes in aligned runs of 16, the last of which ends
// past the table.
void pad_pi_table(nir::Shader& part, nir::Variable& table) {
  constexpr uint32_t kRun = 16;
  const Constant* bytes = table.initializer;
  if (!bytes || bytes->kind != nir::ConstantKind::composite || !table.type->is(TypeKind::array)) return;
  Vector<const Constant*> padded(bytes->elements.begin(), bytes->elements.end(), part.memory());
  padded.resize((padded.size() + kRun - 1) / kRun * kRun, padded.back());
  table.type = part.types.array(table.type->element, {static_cast<uint32_t>(padded.size())});
  table.initializer = part.add_constant({.type = table.type, .kind = nir::ConstantKind::composite, .elements = padded});
  table.decorations.set(nir::Field::alignment, kRun);
  rewrite(part, [&](nir::Builder& b, nir::DerefVar& deref) -> Def* {
    return deref.variable() == &table ? b.deref_cast(b.deref_var(&table), deref.type()) : nullptr;
  });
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

void correct_libclc(nir::Shader& part) {
  for (size_t i = 0, count = part.functions.size(); i < count; ++i) {
    nir::Function& function = *part.functions[i];
    const auto* found = std::ranges::find(kCorrections, function.name, &Correction::name);
    if (found != std::end(kCorrections) && function.has_body()) replace(function, *found);
  }
  const auto table = std::ranges::find(part.variables, "PIBITS_TBL", &nir::Variable::name);
  if (table != part.variables.end()) pad_pi_table(part, **table);
}

}  // namespace spinir::vtn
