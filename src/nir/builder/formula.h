#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "spinir/nir/builder.h"

/// Arithmetic in the notation of C++: `const Var y = fsqrt(1.0 - x * x);`
///
/// An operator only describes its op. The ops are emitted when the formula becomes a Var, operands from left to right,
/// so the output does not depend on the order in which a compiler evaluates arguments.
namespace spinir::nir::formula {

class Formula;

/// Components of a def, together with the builder that emits what is computed from them.
class Var {
 public:
  Var() = default;
  Var(Builder& builder, AluSrc src) : builder_(&builder), src_(src) {}
  Var(const Formula& formula);  // NOLINT(google-explicit-constructor)

  Builder& builder() const { return *builder_; }
  AluSrc src() const { return src_; }
  Def* def() const { return builder_->swizzle(src_); }
  unsigned bits() const { return src_.def->bit_size(); }
  unsigned size() const { return src_.count; }

  Var operator[](unsigned i) const { return {*builder_, {src_.def, src_.swizzle[i]}}; }
  Var swizzled(std::initializer_list<unsigned> components) const;
  /// A float scalar of this bit size.
  Var number(double value) const { return {*builder_, builder_->imm_float(bits(), value)}; }
  Var converted(Op op, unsigned to_bits) const { return {*builder_, builder_->convert(op, def(), to_bits)}; }

 private:
  Builder* builder_;
  AluSrc src_;
};

/// Points at the temporaries of the statement that it stands in, so never keep or return one.
/// A literal takes its size from the other operands. It is a float if it is written as one.
class Formula {
 public:
  // NOLINTBEGIN(google-explicit-constructor)
  Formula(const Var& var) : kind_(Kind::var), var_(&var) {}
  Formula(double number) : kind_(Kind::number), number_(number) {}
  Formula(std::integral auto bits) : kind_(Kind::bits), bits_(static_cast<uint64_t>(bits)) {}
  // NOLINTEND(google-explicit-constructor)
  Formula(Op op, const Formula* a, const Formula* b = nullptr, const Formula* c = nullptr)
      : kind_(Kind::op), op_(op), operands_{a, b, c} {}
  Formula(const Formula&) = delete;
  Formula& operator=(const Formula&) = delete;

  Var emit() const;

 private:
  enum class Kind : uint8_t { var, op, number, bits };

  Kind kind_;
  Op op_{};
  union {
    const Var* var_;
    std::array<const Formula*, 3> operands_;
    double number_;
    uint64_t bits_;
  };
};

inline Var::Var(const Formula& formula) : Var(formula.emit()) {}

/// An ALU op, to be called with its operands.
struct Alu {
  Formula operator()(const Formula& a) const { return {op, &a}; }
  Formula operator()(const Formula& a, const Formula& b) const { return {op, &a, &b}; }
  Formula operator()(const Formula& a, const Formula& b, const Formula& c) const { return {op, &a, &b, &c}; }

  Op op;
};

// NOLINTBEGIN(readability-identifier-naming): they are used as functions.
constexpr Alu bcsel{Op::bcsel}, fabs{Op::fabs}, fsat{Op::fsat}, fsign{Op::fsign}, frcp{Op::frcp}, fsqrt{Op::fsqrt},
    frsq{Op::frsq}, fexp2{Op::fexp2}, flog2{Op::flog2}, fsin{Op::fsin}, fcos{Op::fcos}, ftrunc{Op::ftrunc},
    ffloor{Op::ffloor}, fround_even{Op::fround_even}, frexp_sig{Op::frexp_sig}, frexp_exp{Op::frexp_exp},
    fisfinite{Op::fisfinite}, fmin{Op::fmin}, fmax{Op::fmax}, ldexp{Op::ldexp}, ffma{Op::ffma};
constexpr Alu iadd{Op::iadd}, isub{Op::isub}, ineg{Op::ineg}, imul{Op::imul}, udiv{Op::udiv}, imin{Op::imin},
    imax{Op::imax}, umin{Op::umin}, umax{Op::umax}, ieq{Op::ieq}, ine{Op::ine}, ilt{Op::ilt}, ishl{Op::ishl},
    ishr{Op::ishr}, ushr{Op::ushr};
// NOLINTEND(readability-identifier-naming)

// The arithmetic and comparing operators are those of floats.
inline Formula operator-(const Formula& a) { return {Op::fneg, &a}; }
inline Formula operator+(const Formula& a, const Formula& b) { return {Op::fadd, &a, &b}; }
inline Formula operator-(const Formula& a, const Formula& b) { return {Op::fsub, &a, &b}; }
inline Formula operator*(const Formula& a, const Formula& b) { return {Op::fmul, &a, &b}; }
inline Formula operator/(const Formula& a, const Formula& b) { return {Op::fdiv, &a, &b}; }
inline Formula operator<(const Formula& a, const Formula& b) { return {Op::flt, &a, &b}; }
inline Formula operator>(const Formula& a, const Formula& b) { return {Op::flt, &b, &a}; }
inline Formula operator>=(const Formula& a, const Formula& b) { return {Op::fge, &a, &b}; }
inline Formula operator<=(const Formula& a, const Formula& b) { return {Op::fge, &b, &a}; }
inline Formula operator==(const Formula& a, const Formula& b) { return {Op::feq, &a, &b}; }
inline Formula operator!=(const Formula& a, const Formula& b) { return {Op::fneu, &a, &b}; }
inline Formula operator~(const Formula& a) { return {Op::inot, &a}; }
inline Formula operator&(const Formula& a, const Formula& b) { return {Op::iand, &a, &b}; }
inline Formula operator|(const Formula& a, const Formula& b) { return {Op::ior, &a, &b}; }
inline Formula operator^(const Formula& a, const Formula& b) { return {Op::ixor, &a, &b}; }

inline uint64_t sign_bit(const Var& x) { return uint64_t{1} << (x.bits() - 1); }

// These emit at once, so a statement may call only one of them.

Var dot(const Var& a, const Var& b);
/// By Horner's rule. The constant term comes first.
Var polynomial(const Var& x, std::span<const double> coefficients);
/// `magnitude`, whose sign bit is clear, with the sign of `x`.
Var with_sign_of(const Var& magnitude, const Var& x);
/// A half as a float, and any other size as it is.
inline Var widened(const Var& x) { return x.bits() == 16 ? x.converted(Op::f2f, 32) : x; }

}  // namespace spinir::nir::formula
