// Compare "Precision and Operation of SPIR-V Instructions" in Vulkan with "Relative Error as ULPs" in OpenCL.

#include <algorithm>

#include "backend/spirv/kernels/lowering.h"
#include "backend/spirv/kernels/soft_float.h"
#include "nir/eval/float_format.h"
#include "nir/lower/derefs.h"
#include "nir/lower/float_ops.h"
#include "spinir/nir/lower_ops.h"
#include "spinir/nir/optimize.h"
#include "spinir/nir/rewrite.h"

namespace spinir::backend::spirv::kernels {

using namespace nir;
using namespace formula;  // NOLINT(google-build-using-namespace)

namespace {

/// Without the algebraic rules, which could bring back an op that was expanded.
constexpr Step kTidying = Step::fold | Step::number_values | Step::dead_code | Step::dead_variables;

/// Makes one scalar op precise enough. What it emits needs no more of that.
class Refinement {
 public:
  Refinement(Builder& b, const Instr& alu, const KernelTarget& target) : b_(b), alu_(alu), target_(target) {
    b.flags = InstrFlags::none;
    b.rounding = Rounding::none;
  }

  std::optional<Var> run() {
    if (alu_.op == Op::f2f) return convert_float(src(0));
    if (alu_.op == Op::i2f || alu_.op == Op::u2f) return from_integer(src(0));
    if (alu_.op == Op::f2i || alu_.op == Op::f2u) return to_integer(src(0));
    if (alu_.rounding > Rounding::rtne) refuse("Vulkan cannot give ", alu_.op, " the rounding ", alu_.rounding);
    switch (alu_.op) {
      // As an integer, a half needs no capability.
      case Op::b2f: return alu_.bit_size() == 16 ? std::optional(half_one_if(src(0))) : std::nullopt;
      case Op::irem:
      case Op::imod: return remainder(src(0), src(1));
      case Op::fadd:
      case Op::fsub: return target_.fused_fma && allows(InstrFlags::contract) ? contract() : std::nullopt;
      case Op::ffma:
        if (target_.fused_fma || allows(InstrFlags::contract)) return std::nullopt;
        return soft::fma(src(0), src(1), src(2));
      case Op::fdiv: return divide(src(0), src(1));
      case Op::frcp: return divide(src(0).number(1), src(0));
      case Op::fsqrt: return root(src(0));
      case Op::fround_even: return nearest_whole(src(0));
      case Op::ftrunc: return truncated(src(0));
      default: return std::nullopt;
    }
  }

 private:
  Var src(unsigned i) const { return {b_, AluSrc::of(alu_, i)}; }
  bool allows(InstrFlags freedom) const { return has(alu_.flags, freedom); }
  bool is_relaxed() const { return target_.precision == Precision::relaxed || has_all(alu_.flags, kFastMath); }

  Var half_one_if(const Var& condition) const { return bcsel(condition, Var(b_, b_.imm_float(16, 1)), 0); }

  // Vulkan leaves the remainders of negative numbers undefined.
  Var remainder(const Var& x, const Var& y) const {
    const Var rest = isub(x, imul(Alu{Op::idiv}(x, y), y));
    return alu_.op == Op::irem ? rest : Var(bcsel(ine(rest, 0) & ilt(rest ^ y, 0), iadd(rest, y), rest));
  }

  // Without SPV_KHR_float_controls2, a shader cannot allow fusing and still forbid reordering.
  std::optional<Var> contract() const {
    for (const unsigned i : {0U, 1U}) {
      const Def* product = alu_.src(i);
      if (product->op != Op::fmul || !has(product->flags, InstrFlags::contract)) continue;
      b_.flags = alu_.flags & product->flags & kFastMath;
      const Var x(b_, AluSrc::of(*product, 0));
      const Var y(b_, AluSrc::of(*product, 1));
      if (alu_.op == Op::fadd) return Var(ffma(x, y, src(1 - i)));
      return i == 0 ? Var(ffma(x, y, -src(1))) : Var(ffma(-x, y, src(0)));
    }
    return std::nullopt;
  }

  // Vulkan's bound holds for divisors from 2^-126 to 2^126. Past those, a divisor or its reciprocal is a denormal.
  std::optional<Var> divide_in_range(const Var& x, const Var& y) const {
    const bool keeps_denormals = (target_.denormal_sizes & 32) != 0;
    if (!keeps_denormals && x.def()->as_constant() == kFloat32.encode(1.0)) return std::nullopt;
    Var scale = bcsel(fabs(y) > 0x1p126, 0.25, y.number(1));
    if (keeps_denormals) scale = bcsel(fabs(y) < 0x1p-126, 0x1p24, scale);
    return Var((x * scale) / (y * scale));
  }

  std::optional<Var> divide(const Var& x, const Var& y) const {
    if (x.bits() == 64) return target_.exact_doubles ? std::nullopt : std::optional(soft::divide(x, y));
    if (is_relaxed() || allows(InstrFlags::arcp)) return std::nullopt;
    if (target_.precision == Precision::strict) return soft::divide(x, y);
    return target_.full_range_division ? std::nullopt : divide_in_range(x, y);
  }

  // Vulkan's root may be a reciprocal of a reciprocal root. One step of Heron's method leaves half a division's error.
  std::optional<Var> root(const Var& x) const {
    if (x.bits() == 64) return target_.exact_doubles ? std::nullopt : std::optional(soft::sqrt(x));
    if (is_relaxed()) return std::nullopt;
    if (target_.precision == Precision::strict) return soft::sqrt(x);
    if (target_.precise_sqrt) return std::nullopt;
    const Var rough = fsqrt(x);
    const Var is_ordinary = (rough > 0.0) & (rough < __builtin_inf());
    return Var(bcsel(x < 0.0, kFloat32.nan(), bcsel(is_ordinary, 0.5 * (rough + x / rough), rough)));
  }

  // Vulkan asks no more of doubles than of floats, and without AVX-512 lavapipe's RoundEven and Trunc give no more.
  static Var nearest_whole(const Var& x) {
    if (x.bits() != 64) return fround_even(x);
    const Var size = fabs(x);
    return bcsel(size < 0x1p52, Var((size + 0x1p52) - 0x1p52) | (x & sign_bit(x)), x);
  }

  static Var truncated(const Var& x) {
    return x.bits() == 64 ? Var(ffloor(fabs(x)) | (x & sign_bit(x))) : Var(ftrunc(x));
  }

  Var widened(const Var& x) const {
    if (x.bits() != 16) return x;
    return target_.exact_halves ? x.converted(Op::f2f, 32) : soft::half_to_float(x);
  }

  Var convert_float(const Var& x) const {
    const unsigned bits = alu_.bit_size();
    if (bits == x.bits()) return x;
    if (bits > x.bits()) return widened(x).converted(Op::f2f, bits);
    // A driver may take a double to a half by way of a float, and so round twice.
    const bool is_native = alu_.rounding <= Rounding::rtne && (bits == 32 || (x.bits() == 32 && target_.exact_halves));
    return is_native ? x.converted(Op::f2f, bits) : soft::narrow(x, bits, alu_.rounding);
  }

  Var from_integer(const Var& x) const {
    const unsigned bits = alu_.bit_size();
    const bool is_native = bits != 16 && (alu_.rounding <= Rounding::rtne || x.bits() < bits);
    return is_native ? x.converted(alu_.op, bits) : soft::from_integer(x, alu_.op == Op::i2f, bits, alu_.rounding);
  }

  Var to_integer(const Var& source) const {
    const Var x = widened(source);
    const Op rounder = alu_.rounding == Rounding::ru ? Op::fceil : alu_.rounding == Rounding::rd ? Op::ffloor : Op::mov;
    const Var whole = alu_.rounding == Rounding::rtne ? nearest_whole(x) : Var(Alu{rounder}(x));
    b_.flags = alu_.flags & InstrFlags::saturate;
    const Var result = whole.converted(alu_.op, alu_.bit_size());
    // libclc indexes tables with what NaN converts to, which is zero on the GPUs that it was written for.
    return allows(InstrFlags::saturate | InstrFlags::nnan)
               ? result
               : Var(bcsel(whole == whole, result, 0));  // NOLINT(misc-redundant-expression)
  }

  Builder& b_;
  const Instr& alu_;
  const KernelTarget& target_;
};

/// The sizes of float that the shader computes with, each as its own bit.
unsigned float_sizes(const Shader& shader) {
  unsigned sizes = 0;
  for_each_instr(shader, [&](const Instr& instr) {
    if (instr.kind() != OpKind::alu || instr.num_srcs == 0) return;
    if (instr.info().dest.kind == OperandKind::float_) sizes |= instr.bit_size();
    if (instr.info().srcs[0].kind == OperandKind::float_) sizes |= instr.src(0)->bit_size();
  });
  return sizes;
}

void set_float_controls(Shader& shader, const KernelTarget& target) {
  const unsigned sizes = float_sizes(shader);
  for (const unsigned bits : {16U, 32U, 64U}) {
    if ((sizes & bits) == 0 || (bits == 16 && !target.exact_halves)) continue;
    const auto set = [&](ExecutionMode mode) {
      shader.entry_point().modes.push_back({mode, {shader.scalar_constant(BaseType::uint32, bits)}});
    };
    set(ExecutionMode::signed_zero_inf_nan_preserve);
    set(ExecutionMode::rounding_mode_rte);
    if (bits == 16 || (target.denormal_sizes & bits) != 0) set(ExecutionMode::denorm_preserve);
  }
}

}  // namespace

void lower_arithmetic(Shader& shader, const KernelTarget& target, Arena& scratch) {
  bool progress = lower_alu_to_scalar(shader);
  progress |= lower_phis_to_scalar(shader);
  // This passes each scalar on to its users, which can then see the product that they add.
  if (progress) optimize(shader, {.steps = Step::dead_code, .scratch = &scratch});
  progress |= lower_denormal_flushing(shader, [](const Instr&) { return false; });
  progress |= lower_bit_size(shader, {.float16 = true});
  const auto expand = [](Builder& b, Instr& alu) -> Def* {
    return alu.kind() == OpKind::alu ? expand_float_op(b, alu) : nullptr;
  };
  while (rewrite(shader, expand)) progress = true;
  progress |= rewrite(shader, [&](Builder& b, Instr& alu) -> Def* {
    const std::optional<Var> refined = alu.kind() == OpKind::alu ? Refinement(b, alu, target).run() : std::nullopt;
    return refined ? refined->def() : nullptr;
  });
  set_float_controls(shader, target);
  if (progress) optimize(shader, {.steps = kTidying, .scratch = &scratch});
}

}  // namespace spinir::backend::spirv::kernels
