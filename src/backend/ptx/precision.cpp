// Spends the error that OpenCL allows a kernel (section 6.5 of its SPIR-V environment) on speed. libclc's own code is
// left as it is, since its bounds were measured with exact steps.
#include <algorithm>
#include <numbers>

#include "backend/ptx/lowering.h"
#include "nir/builder/formula.h"
#include "spinir/nir/rewrite.h"

namespace spinir::backend::ptx {

using namespace nir;

namespace {

using namespace formula;  // NOLINT(google-build-using-namespace)
using std::numbers::ln10;
using std::numbers::ln2;
using std::numbers::log2e;

/// A positive number as the sum of two positive floats.
struct TwoFloats {
  double high;
  double low;
};
constexpr TwoFloats kLog2OfE = {0x1.715476p0, log2e - 0x1.715476p0};
constexpr TwoFloats kLog2Of10 = {0x1.a934fp1, ln10 / ln2 - 0x1.a934fp1};

// ex2 gets a fraction that is nearly exact, so its 2 ulp are most of the error. Past the range of normal floats, it
// also gets the rest of the exponent, and overflows or vanishes by itself.
Var power(const Var& x, TwoFloats log2_of_base) {
  constexpr double kToBiasedInteger = 0x1.8p23 + 127;
  const Var biased = fmin(fmax(x * log2_of_base.high, -126.0), 127.0) + kToBiasedInteger;
  const Var fraction = ffma(x, log2_of_base.low, ffma(x, log2_of_base.high, kToBiasedInteger - biased));
  const Var near_one = fexp2(fraction);
  near_one.def()->flags |= InstrFlags::flush_denorms;
  return near_one * ishl(biased, 23);
}

// x is (1 + f) * 2^e, with 1 + f between the square roots of a half and of two.
Var logarithm(const Var& x, double ln_of_base) {
  // (ln(1 + f) - f) / f^2, interpolated at Chebyshev nodes. It puts the sum within a quarter of an ulp.
  constexpr std::array kTail = {-0.49999997, 0.333333313, -0.250007808, 0.200012341,  -0.166266456,
                                0.142048553, -0.13127555, 0.127226725,  -0.0767364129};
  constexpr uint32_t kRootOfHalf = 0x3f3504f3;
  constexpr uint32_t kSignAndExponent = 0xff800000;
  constexpr uint32_t kLargest = 0x7f7fffff;
  const Var is_tiny = x < 0x1p-126;
  const Var normal = bcsel(is_tiny, x * 0x1p23, x);
  const Var field = isub(normal, kRootOfHalf) & kSignAndExponent;
  const Var f = isub(normal, field) - 1.0;
  const Var lift = bcsel(is_tiny, x.number(-23), 0.0);
  const Var e = ffma(field.converted(Op::i2f, 32), 0x1p-23, lift);
  Var tail = x.number(kTail.back());
  for (size_t i = kTail.size() - 1; i-- > 0;) tail = ffma(tail, f, kTail[i]);
  const Var natural = ffma(tail * f, f, f);
  const Var result = ffma(e, ln2 / ln_of_base, ln_of_base == 1 ? natural : Var(natural * (1 / ln_of_base)));
  // lg2 is right for zeros, infinities, NaN and what is negative.
  const Var special = flog2(normal);
  special.def()->flags |= InstrFlags::flush_denorms;
  return bcsel(Alu{Op::ult}(isub(x, 1), kLargest), result, special);
}

// A negative base is undefined unless the exponent is whole.
Var relaxed_pow(const Var& x, const Var& y) {
  const Var size = bcsel(y == 0.0, 1.0, fexp2(y * flog2(fabs(x))));
  return bcsel(y * 0.5 != ftrunc(y * 0.5), size | (x & sign_bit(x)), size);
}

struct Replacement {
  std::string_view name;
  Var (*ordinary)(const Var& x);  ///< Null if libclc's is as good as it gets.
  Var (*relaxed)(const Var& x);
};

constexpr std::array<Replacement, 9> kReplacements = {{
    {"_Z3expf", [](const Var& x) { return power(x, kLog2OfE); }, [](const Var& x) -> Var { return fexp2(x * log2e); }},
    {"_Z4exp2f", [](const Var& x) -> Var { return fexp2(x); }, nullptr},
    {"_Z5exp10f", [](const Var& x) { return power(x, kLog2Of10); },
     [](const Var& x) -> Var { return fexp2(x * (ln10 / ln2)); }},
    {"_Z3logf", [](const Var& x) { return logarithm(x, 1); }, [](const Var& x) -> Var { return flog2(x) * ln2; }},
    {"_Z4log2f", [](const Var& x) { return logarithm(x, ln2); }, [](const Var& x) -> Var { return flog2(x); }},
    {"_Z5log10f", [](const Var& x) { return logarithm(x, ln10); }, nullptr},
    {"_Z3sinf", nullptr, [](const Var& x) -> Var { return fsin(x); }},
    {"_Z3cosf", nullptr, [](const Var& x) -> Var { return fcos(x); }},
    {"_Z3tanf", nullptr, [](const Var& x) -> Var { return fsin(x) * frcp(fcos(x)); }},
}};

Def* replace_call(Builder& b, const Call& call, Precision precision) {
  const auto is_float = [](const Def* def) { return def->shape == Shape(32); };
  if (!is_float(&call) || !std::ranges::all_of(call.srcs(), is_float)) return nullptr;
  b.flags = InstrFlags::none;
  const std::string_view name = call.callee()->name;
  if (precision == Precision::relaxed && call.num_srcs == 2 && (name == "_Z3powff" || name == "_Z4powrff"))
    return relaxed_pow({b, call.src(0)}, {b, call.src(1)}).def();
  const auto* found = std::ranges::find(kReplacements, name, &Replacement::name);
  if (found == kReplacements.end() || call.num_srcs != 1) return nullptr;
  const auto compute = precision == Precision::relaxed && found->relaxed ? found->relaxed : found->ordinary;
  return compute ? compute({b, call.src(0)}).def() : nullptr;
}

}  // namespace

void use_opencl_bounds(Shader& shader, Precision precision) {
  Arena scratch(shader.memory());
  const std::span<bool> is_reached = scratch.array<bool>(shader.num_functions);
  Vector<Function*> pending(&scratch);
  const auto reach = [&](Function* function) {
    if (!std::exchange(is_reached[function->index], true)) pending.push_back(function);
  };
  for (const EntryPoint* entry : shader.entry_points) reach(entry->function);
  while (!pending.empty()) {
    Function& function = *pending.back();
    pending.pop_back();
    rewrite(function, [&](Builder& b, Instr& instr) -> Def* {
      const bool has_bound = instr.op == Op::fdiv || instr.op == Op::frcp || instr.op == Op::fsqrt;
      if (has_bound && instr.bit_size() == 32 && instr.rounding == Rounding::none && precision != Precision::strict)
        instr.flags |= InstrFlags::relaxed_precision;
      const auto* call = instr.try_as<Call>();
      if (call && has(call->callee()->control, Control::libclc)) return replace_call(b, *call, precision);
      if (call) reach(call->callee());
      return nullptr;
    });
  }
}

}  // namespace spinir::backend::ptx
