// The functions of OpenCL.std that become calls, for libclc.h to resolve.
//
// Only the scalar forms for float and double are called, with private memory for a second result. Vectors, halves and
// other address spaces are dealt with here, so that a few library functions serve every overload.

#include <algorithm>

#include "vtn/builtin.h"

namespace spinir::vtn {
namespace {

using Std = spv::opencl::Op;

// What a function takes after its floats.
enum class Extra : uint8_t { nothing, integer, integer_result };

// In the Itanium C++ ABI, as Clang applies it to OpenCL C.
class MangledName {
 public:
  explicit MangledName(std::string_view function) {
    add("_Z");
    text_[size_++] = static_cast<char>('0' + function.size());
    add(function);
  }

  void add(std::string_view part) { size_ = std::ranges::copy(part, text_.begin() + size_).out - text_.begin(); }
  std::string_view view() const { return {text_.data(), size_}; }

 private:
  std::array<char, 24> text_;
  size_t size_ = 0;
};

nir::Function* library_function(Translator& t, Std number, unsigned bits, size_t num_floats, Extra extra) {
  // The half_ forms allow more error than the full ones, but need the same reduction of their argument.
  std::string_view function = name_of(number);
  if (function.starts_with("half_")) function.remove_prefix(5);
  assert(function.size() < 10);

  MangledName name(function);
  const Type* real = nir::scalar_type(nir::float_type(bits));
  const Type* integer = nir::scalar_type(BaseType::uint32);
  std::array<const Type*, 3> params{real, real};
  for (size_t i = 0; i < num_floats; ++i) name.add(bits == 32 ? "f" : "d");
  if (extra != Extra::nothing) {
    name.add(extra == Extra::integer ? "i" : "Pi");
    params[num_floats++] = extra == Extra::integer ? integer : t.types.pointer(Mode::function_temp, integer);
  }
  return t.import_function(name.view(), std::span(params).first(num_floats), real);
}

// Calls the function once for each component.
Def* call_library(Translator& t, Std number, const Type* type, std::span<const Id> operands, Extra extra) {
  const unsigned count = type->shape.components;
  const size_t num_floats = operands.size() - (extra == Extra::nothing ? 0 : 1);
  std::array<Var, 2> floats;
  for (size_t i = 0; i < num_floats; ++i) floats[i] = widened(operand(t, operands[i], type));
  nir::Function* function = library_function(t, number, floats[0].bits(), num_floats, extra);

  Def* last = nullptr;
  if (extra == Extra::integer) last = exponent_operand(t, operands.back(), count).def();
  if (extra == Extra::integer_result) last = t.temporary(nir::scalar_type(BaseType::uint32));
  std::array<nir::AluSrc, nir::kMaxComponents> results;
  std::array<nir::AluSrc, nir::kMaxComponents> integers;
  for (unsigned i = 0; i < count; ++i) {
    std::array<Def*, 3> passed{};
    for (size_t k = 0; k < num_floats; ++k) passed[k] = floats[k][i].def();
    passed[num_floats] = last && last->num_components() > 1 ? t.b.channel(last, i) : last;
    results[i] = t.b.call(function, std::span(passed).first(operands.size()));
    if (extra == Extra::integer_result) integers[i] = t.b.load(last);
  }
  if (extra == Extra::integer_result) store_integers(t, operands.back(), t.b.vec(std::span(integers).first(count)));
  return t.b.f2f(t.b.vec(std::span(results).first(count)), type->shape.bits);
}

void define_by_call(Translator& t, spv::opencl::Any op, Extra extra) {
  const Type* type = float_result(t, op);
  t.define(op.result(), type, call_library(t, op.number(), type, arguments(op), extra));
}

}  // namespace

void handle(
    Translator& t,
    OneOf<spv::opencl::Acos, spv::opencl::Acosh, spv::opencl::Acospi, spv::opencl::Asin, spv::opencl::Asinh,
          spv::opencl::Asinpi, spv::opencl::Atan, spv::opencl::Atan2, spv::opencl::Atanh, spv::opencl::Atanpi,
          spv::opencl::Atan2pi, spv::opencl::Cbrt, spv::opencl::Cos, spv::opencl::Cosh, spv::opencl::Cospi,
          spv::opencl::Erfc, spv::opencl::Erf, spv::opencl::Exp, spv::opencl::Exp2, spv::opencl::Exp10,
          spv::opencl::Expm1, spv::opencl::Fmod, spv::opencl::Hypot, spv::opencl::Lgamma, spv::opencl::Log,
          spv::opencl::Log2, spv::opencl::Log10, spv::opencl::Log1p, spv::opencl::Pow, spv::opencl::Powr,
          spv::opencl::Remainder, spv::opencl::Sin, spv::opencl::Sinh, spv::opencl::Sinpi, spv::opencl::Tan,
          spv::opencl::Tanh, spv::opencl::Tanpi, spv::opencl::Tgamma, spv::opencl::HalfCos, spv::opencl::HalfExp,
          spv::opencl::HalfExp2, spv::opencl::HalfExp10, spv::opencl::HalfLog, spv::opencl::HalfLog2,
          spv::opencl::HalfLog10, spv::opencl::HalfPowr, spv::opencl::HalfSin, spv::opencl::HalfTan>
        op) {
  define_by_call(t, op, Extra::nothing);
}

void handle(Translator& t, OneOf<spv::opencl::Pown, spv::opencl::Rootn> op) { define_by_call(t, op, Extra::integer); }

void handle(Translator& t, OneOf<spv::opencl::LgammaR, spv::opencl::Remquo> op) {
  define_by_call(t, op, Extra::integer_result);
}

void handle(Translator& t, spv::opencl::Sincos op) {
  const Type* type = float_result(t, op);
  const auto angle = arguments(op).first(1);
  t.store(op.cosval(), Value(type, call_library(t, Std::Cos, type, angle, Extra::nothing)));
  t.define(op.result(), type, call_library(t, Std::Sin, type, angle, Extra::nothing));
}

}  // namespace spinir::vtn
