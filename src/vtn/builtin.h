#pragma once

#include <array>
#include <limits>
#include <span>
#include <utility>

#include "nir/builder/formula.h"
#include "vtn/translator.h"

// What the built-in functions of GLSL, OpenCL and the vendors' extensions have in common.
namespace spinir::vtn {

using namespace nir::formula;  // NOLINT(google-build-using-namespace)

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

/// The result type, which must be a scalar or vector of floats or of integers.
const Type* float_result(Translator& t, spv::Instruction op);
const Type* integer_result(Translator& t, spv::Instruction op);

inline Var operand(Translator& t, Id id, const Type* type) { return {t.b, t.value(id, type).def}; }
/// Of either signedness.
Var integer_operand(Translator& t, Id id, Shape shape);
/// Of any size, with so many components.
Var integer_operand_of_width(Translator& t, Id id, unsigned components);
/// 32-bit integers, or one for all components: some translators pass the `int` of ldexp(floatn, int) as it is.
Var exponent_operand(Translator& t, Id id, unsigned components);
/// Stores through a pointer to integers of either signedness.
void store_integers(Translator& t, Id pointer, Def* value);

/// The ids that follow the header of an extended instruction.
inline std::span<const Id> arguments(spv::ExtInst op) { return op.words().subspan(5); }

/// A function whose operands all have the shape of its result: one ALU op, or an expansion.
class Builtin {
 public:
  enum Domain : uint8_t { none, floats, integers };

  constexpr Builtin() = default;
  constexpr Builtin(Domain domain, Op op) : domain_(domain), op_(op) {}
  constexpr Builtin(Domain domain, Var (*expand)(const Var&)) : domain_(domain), unary_(expand) {}
  constexpr Builtin(Domain domain, Var (*expand)(const Var&, const Var&)) : domain_(domain), binary_(expand) {}
  constexpr Builtin(Domain domain, Var (*expand)(const Var&, const Var&, const Var&))
      : domain_(domain), ternary_(expand) {}

  explicit operator bool() const { return domain_ != none; }
  /// Checks the types and defines the result. There are as many operands as the function takes.
  void translate(Translator& t, spv::Instruction op, std::span<const Id> operands) const;

 private:
  Domain domain_ = none;
  Op op_{};
  Var (*unary_)(const Var&) = nullptr;
  Var (*binary_)(const Var&, const Var&) = nullptr;
  Var (*ternary_)(const Var&, const Var&, const Var&) = nullptr;
};

constexpr Builtin on_floats(auto meaning) { return {Builtin::floats, meaning}; }
constexpr Builtin on_integers(auto meaning) { return {Builtin::integers, meaning}; }

/// The built-ins whose numbers lie between two, for look-up in one step.
template <auto kFirst, auto kLast>
class BuiltinTable {
 public:
  using Number = decltype(kFirst);

  constexpr BuiltinTable(std::initializer_list<std::pair<Number, Builtin>> rows) {
    for (const auto& [number, builtin] : rows) rows_[place(number)] = builtin;
  }

  void translate(Translator& t, spv::Instruction op, Number number, std::span<const Id> operands) const {
    if (place(number) >= rows_.size() || !rows_[place(number)]) unsupported(number);
    rows_[place(number)].translate(t, op, operands);
  }

 private:
  static constexpr size_t place(Number number) { return static_cast<size_t>(number) - static_cast<size_t>(kFirst); }

  std::array<Builtin, place(kLast) + 1> rows_{};
};

/// Takes freedoms from the float ops that are emitted while it lives.
class WithoutFreedoms {
 public:
  WithoutFreedoms(nir::Builder& b, InstrFlags freedoms) : b_(b), flags_(b.flags) { b.flags &= ~freedoms; }
  ~WithoutFreedoms() { b_.flags = flags_; }
  WithoutFreedoms(const WithoutFreedoms&) = delete;
  WithoutFreedoms& operator=(const WithoutFreedoms&) = delete;

 private:
  nir::Builder& b_;
  InstrFlags flags_;
};

/// An expansion that is computed in single precision for a half.
template <Var (*kExpand)(const Var&)>
Var in_float(const Var& x) {
  return kExpand(widened(x)).converted(Op::f2f, x.bits());
}

template <Op kMin, Op kMax>
Var clamp(const Var& x, const Var& least, const Var& most) {
  return Alu{kMin}(Alu{kMax}(x, least), most);
}

Var radians(const Var& x);
Var degrees(const Var& x);
Var step(const Var& edge, const Var& x);
Var smoothstep(const Var& from, const Var& to, const Var& x);
/// Of the first three components.
Var cross(const Var& x, const Var& y);
/// What is left of `x` after its whole part, with its sign; a zero for an infinity.
Var fraction(const Var& x, const Var& whole);

// To a shader's precision.
Var fast_tan(const Var& x);
Var fast_exp(const Var& x);
Var fast_log(const Var& x);
Var fast_length(const Var& x);

Var count_leading_zeros(const Var& x);
Var count_trailing_zeros(const Var& x);

template <Op kMin, Op kMax>
Var absolute_difference(const Var& x, const Var& y) {
  return isub(Alu{kMax}(x, y), Alu{kMin}(x, y));
}

}  // namespace spinir::vtn
