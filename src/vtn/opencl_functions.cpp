// The functions of OpenCL.std that are computed in line.

#include "nir/eval/float_format.h"
#include "vtn/opencl_math.h"

namespace spinir::vtn {
namespace {

using Std = spv::opencl::Op;

Var identity(const Var& x) { return x; }

constexpr BuiltinTable<Std::Ceil, Std::UMadHi> kBuiltins = {
    {Std::Ceil, on_floats(Op::fceil)},
    {Std::Copysign, on_floats(opencl::copysign)},
    {Std::Fabs, on_floats(Op::fabs)},
    {Std::Fdim, on_floats(opencl::fdim)},
    {Std::Floor, on_floats(Op::ffloor)},
    {Std::Fma, on_floats(Op::ffma)},
    {Std::Fmax, on_floats(Op::fmax)},
    {Std::Fmin, on_floats(Op::fmin)},
    {Std::Logb, on_floats(opencl::logb)},
    {Std::Mad, on_floats(opencl::mad)},
    {Std::Maxmag, on_floats(opencl::maxmag)},
    {Std::Minmag, on_floats(opencl::minmag)},
    {Std::Nextafter, on_floats(opencl::nextafter)},
    {Std::Rint, on_floats(Op::fround_even)},
    {Std::Round, on_floats(opencl::round)},
    {Std::Rsqrt, on_floats(in_float<opencl::rsqrt>)},
    {Std::Sqrt, on_floats(Op::fsqrt)},
    {Std::Trunc, on_floats(Op::ftrunc)},
    {Std::HalfDivide, on_floats(Op::fdiv)},
    {Std::HalfRecip, on_floats(Op::frcp)},
    {Std::HalfRsqrt, on_floats(Op::frsq)},
    {Std::HalfSqrt, on_floats(Op::fsqrt)},
    {Std::NativeCos, on_floats(Op::fcos)},
    {Std::NativeDivide, on_floats(Op::fdiv)},
    {Std::NativeExp, on_floats(fast_exp)},
    {Std::NativeExp2, on_floats(Op::fexp2)},
    {Std::NativeExp10, on_floats(opencl::native_exp10)},
    {Std::NativeLog, on_floats(fast_log)},
    {Std::NativeLog2, on_floats(Op::flog2)},
    {Std::NativeLog10, on_floats(opencl::native_log10)},
    {Std::NativePowr, on_floats(Op::fpow)},
    {Std::NativeRecip, on_floats(Op::frcp)},
    {Std::NativeRsqrt, on_floats(Op::frsq)},
    {Std::NativeSin, on_floats(Op::fsin)},
    {Std::NativeSqrt, on_floats(Op::fsqrt)},
    {Std::NativeTan, on_floats(fast_tan)},
    {Std::Fclamp, on_floats(clamp<Op::fmin, Op::fmax>)},
    {Std::Degrees, on_floats(degrees)},
    {Std::FmaxCommon, on_floats(Op::fmax)},
    {Std::FminCommon, on_floats(Op::fmin)},
    {Std::Mix, on_floats(opencl::mix)},
    {Std::Radians, on_floats(radians)},
    {Std::Step, on_floats(step)},
    {Std::Smoothstep, on_floats(smoothstep)},
    {Std::Sign, on_floats(Op::fsign)},
    {Std::Cross, on_floats(opencl::cross)},
    {Std::Normalize, on_floats(in_float<opencl::normalize>)},
    {Std::FastNormalize, on_floats(in_float<opencl::fast_normalize>)},
    {Std::SAbs, on_integers(Op::iabs)},
    {Std::UAbs, on_integers(identity)},
    {Std::SAbsDiff, on_integers(absolute_difference<Op::imin, Op::imax>)},
    {Std::UAbsDiff, on_integers(absolute_difference<Op::umin, Op::umax>)},
    {Std::SAddSat, on_integers(Op::iadd_sat)},
    {Std::UAddSat, on_integers(Op::uadd_sat)},
    {Std::SSubSat, on_integers(Op::isub_sat)},
    {Std::USubSat, on_integers(Op::usub_sat)},
    {Std::SHadd, on_integers(Op::ihadd)},
    {Std::UHadd, on_integers(Op::uhadd)},
    {Std::SRhadd, on_integers(Op::irhadd)},
    {Std::URhadd, on_integers(Op::urhadd)},
    {Std::SClamp, on_integers(clamp<Op::imin, Op::imax>)},
    {Std::UClamp, on_integers(clamp<Op::umin, Op::umax>)},
    {Std::SMax, on_integers(Op::imax)},
    {Std::UMax, on_integers(Op::umax)},
    {Std::SMin, on_integers(Op::imin)},
    {Std::UMin, on_integers(Op::umin)},
    {Std::SMulHi, on_integers(Op::imul_high)},
    {Std::UMulHi, on_integers(Op::umul_high)},
    {Std::SMadHi, on_integers(opencl::integer_mad<Op::imul_high>)},
    {Std::UMadHi, on_integers(opencl::integer_mad<Op::umul_high>)},
    {Std::SMadSat, on_integers(opencl::signed_mad_sat)},
    {Std::UMadSat, on_integers(opencl::unsigned_mad_sat)},
    {Std::SMul24, on_integers(Op::imul)},
    {Std::UMul24, on_integers(Op::imul)},
    {Std::SMad24, on_integers(opencl::integer_mad<Op::imul>)},
    {Std::UMad24, on_integers(opencl::integer_mad<Op::imul>)},
    {Std::Clz, on_integers(count_leading_zeros)},
    {Std::Ctz, on_integers(count_trailing_zeros)},
    {Std::Popcount, on_integers(opencl::popcount)},
    {Std::Rotate, on_integers(opencl::rotate)},
};

// Whatever the caller allows itself, the steps of a built-in keep their order and fuse with nothing around them.
constexpr InstrFlags kReordering = InstrFlags::reassoc | InstrFlags::contract;

const Type* numeric_result(Translator& t, spv::Instruction op) {
  const Type* type = t.type(op.result_type_id());
  require(type->is_scalar_or_vector() && type->base != BaseType::bool_, "the result must be a number or numbers");
  return type;
}

}  // namespace

void handle(Translator& t, spv::opencl::Any op) {
  const WithoutFreedoms in_order(t.b, kReordering);
  kBuiltins.translate(t, op, op.number(), arguments(op));
}

void handle(Translator& t, OneOf<spv::opencl::Fract, spv::opencl::Modf> op) {
  const WithoutFreedoms in_order(t.b, kReordering);
  const Type* type = float_result(t, op);
  const Var x = operand(t, op.x(), type);
  const bool is_fract = op.number() == Std::Fract;
  const Var whole = (is_fract ? ffloor : ftrunc)(x);
  t.store(op.ptr(), Value(type, whole.def()));
  t.define(op.result(), type, (is_fract ? opencl::fract : fraction)(x, whole).def());
}

void handle(Translator& t, spv::opencl::Frexp op) {
  const Type* type = float_result(t, op);
  Def* x = t.value(op.x(), type).def;
  store_integers(t, op.exp(), t.b.frexp_exp(x));
  t.define(op.result(), type, t.b.frexp_sig(x));
}

void handle(Translator& t, spv::opencl::Ldexp op) {
  const Type* type = float_result(t, op);
  const Var x = operand(t, op.x(), type);
  t.define(op.result(), type, Var(ldexp(x, exponent_operand(t, op.k(), x.size()))).def());
}

void handle(Translator& t, spv::opencl::Ilogb op) {
  t.define(op.result(), integer_result(t, op), opencl::ilogb({t.b, t.floating(op.x()).def}).def());
}

void handle(Translator& t, spv::opencl::Nan op) {
  const Type* type = float_result(t, op);
  const nir::FloatFormat format = nir::float_format(type->shape.bits);
  const Var code = integer_operand_of_width(t, op.nancode(), type->shape.components);
  const Var nan = (code.converted(Op::u2u, type->shape.bits) & ~format.sign_bit()) | format.nan();
  t.define(op.result(), type, nan.def());
}

void handle(Translator& t,
            OneOf<spv::opencl::Distance, spv::opencl::FastDistance, spv::opencl::Length, spv::opencl::FastLength> op) {
  const WithoutFreedoms in_order(t.b, kReordering);
  const Value& point = t.floating(op.p0());
  Var x = widened({t.b, point.def});
  if (arguments(op).size() == 2) x = x - widened(operand(t, op.p1(), point.type));
  const bool is_fast = op.number() == Std::FastDistance || op.number() == Std::FastLength;
  const Var length = is_fast ? fast_length(x) : opencl::length(x);
  t.define(op.result(), float_result(t, op), length.converted(Op::f2f, point.def->bit_size()).def());
}

void handle(Translator& t, OneOf<spv::opencl::UUpsample, spv::opencl::SUpsample> op) {
  const Type* type = integer_result(t, op);
  const Shape half(type->shape.bits / 2, type->shape.components);
  const Var high = integer_operand(t, op.hi(), half).converted(Op::u2u, type->shape.bits);
  const Var low = integer_operand(t, op.lo(), half).converted(Op::u2u, type->shape.bits);
  t.define(op.result(), type, Var(ishl(high, half.bits) | low).def());
}

void handle(Translator& t, spv::opencl::Bitselect op) {
  const Type* type = numeric_result(t, op);
  const Var a = operand(t, op.a(), type);
  const Var b = operand(t, op.b(), type);
  const Var mask = operand(t, op.c(), type);
  t.define(op.result(), type, Var((a & ~mask) | (b & mask)).def());
}

// A scalar condition counts as a whole, and a vector's by its top bits.
void handle(Translator& t, spv::opencl::Select op) {
  const Type* type = numeric_result(t, op);
  const Var a = operand(t, op.a(), type);
  const Var b = operand(t, op.b(), type);
  const Var c = integer_operand(t, op.c(), type->shape);
  t.define(op.result(), type, Var(bcsel((c.size() == 1 ? ine : ilt)(c, 0), b, a)).def());
}

void handle(Translator& t, OneOf<spv::opencl::Shuffle2, spv::opencl::Shuffle> op) {
  const Type* type = numeric_result(t, op);
  const Value& first = t.vector(op.x());
  const bool has_two = op.number() == Std::Shuffle2;
  const std::array sources = {first.def, has_two ? t.value(op.y(), first.type).def : nullptr};
  const unsigned width = first.def->num_components();
  require(first.type->base == type->base && std::has_single_bit(width),
          "the source must have 2, 4, 8 or 16 of the result's components");
  const unsigned count = has_two ? 2 * width : width;
  const auto component = [&](uint64_t index) { return nir::AluSrc(sources[index % count / width], index % width); };

  const Var mask = integer_operand(t, arguments(op).back(), type->shape);
  if (mask.def()->op == Op::load_const) {
    std::array<nir::AluSrc, nir::kMaxComponents> parts;
    for (unsigned i = 0; i < mask.size(); ++i) parts[i] = component(mask.def()->value(i));
    return t.define(op.result(), type, t.b.vec(std::span(parts).first(mask.size())));
  }
  const Var index = mask & (count - 1);
  Var result(t.b, component(0));
  for (unsigned i = 1; i < count; ++i) result = bcsel(ieq(index, i), Var(t.b, component(i)), result);
  t.define(op.result(), type, result.def());
}

}  // namespace spinir::vtn
