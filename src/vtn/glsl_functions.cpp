// GLSL.std.450, apart from matrices and interpolation.

#include "vtn/glsl_math.h"

namespace spinir::vtn {
namespace {

using Glsl = spv::glsl::Op;

Var normalize(const Var& x) { return x.size() == 1 ? Var(fsign(x)) : Var(x * frsq(dot(x, x))); }

Var face_forward(const Var& normal, const Var& incident, const Var& reference) {
  return bcsel(dot(reference, incident) < 0.0, normal, -normal);
}

Var reflect(const Var& incident, const Var& normal) { return incident - 2.0 * dot(normal, incident) * normal; }

Var cross3(const Var& x, const Var& y) {
  require(x.size() == 3, "the operands must have three components");
  return cross(x, y);
}

constexpr BuiltinTable<Glsl::Round, Glsl::NClamp> kBuiltins = {
    {Glsl::Round, on_floats(Op::fround_even)},
    {Glsl::RoundEven, on_floats(Op::fround_even)},
    {Glsl::Trunc, on_floats(Op::ftrunc)},
    {Glsl::FAbs, on_floats(Op::fabs)},
    {Glsl::SAbs, on_integers(Op::iabs)},
    {Glsl::FSign, on_floats(Op::fsign)},
    {Glsl::SSign, on_integers(Op::isign)},
    {Glsl::Floor, on_floats(Op::ffloor)},
    {Glsl::Ceil, on_floats(Op::fceil)},
    {Glsl::Fract, on_floats(Op::ffract)},
    {Glsl::Radians, on_floats(radians)},
    {Glsl::Degrees, on_floats(degrees)},
    {Glsl::Sin, on_floats(Op::fsin)},
    {Glsl::Cos, on_floats(Op::fcos)},
    {Glsl::Tan, on_floats(fast_tan)},
    {Glsl::Asin, on_floats(in_float<glsl::asin>)},
    {Glsl::Acos, on_floats(in_float<glsl::acos>)},
    {Glsl::Atan, on_floats(in_float<glsl::atan>)},
    {Glsl::Sinh, on_floats(glsl::sinh)},
    {Glsl::Cosh, on_floats(glsl::cosh)},
    {Glsl::Tanh, on_floats(in_float<glsl::tanh>)},
    {Glsl::Asinh, on_floats(in_float<glsl::asinh>)},
    {Glsl::Acosh, on_floats(in_float<glsl::acosh>)},
    {Glsl::Atanh, on_floats(glsl::atanh)},
    {Glsl::Atan2, on_floats(glsl::atan2)},
    {Glsl::Pow, on_floats(Op::fpow)},
    {Glsl::Exp, on_floats(fast_exp)},
    {Glsl::Log, on_floats(fast_log)},
    {Glsl::Exp2, on_floats(Op::fexp2)},
    {Glsl::Log2, on_floats(Op::flog2)},
    {Glsl::Sqrt, on_floats(Op::fsqrt)},
    {Glsl::InverseSqrt, on_floats(Op::frsq)},
    {Glsl::FMin, on_floats(Op::fmin)},
    {Glsl::UMin, on_integers(Op::umin)},
    {Glsl::SMin, on_integers(Op::imin)},
    {Glsl::FMax, on_floats(Op::fmax)},
    {Glsl::UMax, on_integers(Op::umax)},
    {Glsl::SMax, on_integers(Op::imax)},
    {Glsl::FClamp, on_floats(clamp<Op::fmin, Op::fmax>)},
    {Glsl::UClamp, on_integers(clamp<Op::umin, Op::umax>)},
    {Glsl::SClamp, on_integers(clamp<Op::imin, Op::imax>)},
    {Glsl::FMix, on_floats(Op::flrp)},
    {Glsl::Step, on_floats(step)},
    {Glsl::SmoothStep, on_floats(smoothstep)},
    {Glsl::Fma, on_floats(Op::ffma)},
    {Glsl::Cross, on_floats(cross3)},
    {Glsl::Normalize, on_floats(normalize)},
    {Glsl::FaceForward, on_floats(face_forward)},
    {Glsl::Reflect, on_floats(reflect)},
    {Glsl::NMin, on_floats(Op::fmin)},
    {Glsl::NMax, on_floats(Op::fmax)},
    {Glsl::NClamp, on_floats(clamp<Op::fmin, Op::fmax>)},
};

// The freedoms that a function does not inherit from its environment.
InstrFlags withheld_freedoms(const Translator& t, Glsl number) {
  constexpr InstrFlags kSpecialValues = InstrFlags::nnan | InstrFlags::ninf;
  if (t.explicit_fast_math) return InstrFlags::none;
  switch (number) {
    case Glsl::NMin:
    case Glsl::NMax:
    case Glsl::NClamp: return kSpecialValues;
    case Glsl::FMin:
    case Glsl::FMax:
    case Glsl::FClamp: return t.options.force_nan_preserve_min_max ? kSpecialValues : InstrFlags::none;
    case Glsl::Fma: return t.options.force_exact_glsl_fma ? nir::kFastMath : InstrFlags::none;
    // These meet infinities and NaNs of their own making, at ordinary operands.
    case Glsl::Atan:
    case Glsl::Atan2: return kSpecialValues | InstrFlags::reassoc;
    default: return InstrFlags::none;
  }
}

Op packing_op(Glsl number) {
  switch (number) {
    case Glsl::PackSnorm4x8: return Op::pack_snorm_4x8;
    case Glsl::PackUnorm4x8: return Op::pack_unorm_4x8;
    case Glsl::PackSnorm2x16: return Op::pack_snorm_2x16;
    case Glsl::PackUnorm2x16: return Op::pack_unorm_2x16;
    case Glsl::PackHalf2x16: return Op::pack_half_2x16;
    case Glsl::PackDouble2x32: return Op::pack_64_2x32;
    case Glsl::UnpackSnorm4x8: return Op::unpack_snorm_4x8;
    case Glsl::UnpackUnorm4x8: return Op::unpack_unorm_4x8;
    case Glsl::UnpackSnorm2x16: return Op::unpack_snorm_2x16;
    case Glsl::UnpackUnorm2x16: return Op::unpack_unorm_2x16;
    case Glsl::UnpackHalf2x16: return Op::unpack_half_2x16;
    default: return Op::unpack_64_2x32;
  }
}

Var float_operand(Translator& t, Id id) { return {t.b, t.floating(id).def}; }

// The fraction and the whole part, or the significand and the exponent.
std::array<Def*, 2> split(const Var& x, bool is_frexp, const Type* second_type) {
  require(second_type && second_type->is_scalar_or_vector() && second_type->shape.components == x.size() &&
              (is_frexp ? is_integer(second_type->base) : second_type->base == nir::float_type(x.bits())),
          "the second result has the wrong type");
  if (is_frexp) {
    const Var significand = frexp_sig(x);
    return {significand.def(), Var(frexp_exp(x)).converted(Op::i2i, second_type->shape.bits).def()};
  }
  const Var whole = ftrunc(x);
  return {fraction(x, whole).def(), whole.def()};
}

}  // namespace

void handle(Translator& t, spv::glsl::Any op) {
  const WithoutFreedoms strict(t.b, withheld_freedoms(t, op.number()));
  kBuiltins.translate(t, op, op.number(), arguments(op));
}

void handle(Translator& t, OneOf<spv::glsl::Modf, spv::glsl::Frexp> op) {
  const Type* type = float_result(t, op);
  const Var x = operand(t, op.x(), type);
  const bool is_frexp = op.number() == Glsl::Frexp;
  const Type* if_untyped = is_frexp ? nir::vector_type(BaseType::int32, x.size()) : type;
  const Type* pointee = t.pointer(op.i()).type->element;
  const Type* second_type = pointee ? pointee : if_untyped;
  const auto [first, second] = split(x, is_frexp, second_type);
  t.store(op.i(), Value(second_type, second));
  t.define(op.result(), type, first);
}

void handle(Translator& t, OneOf<spv::glsl::ModfStruct, spv::glsl::FrexpStruct> op) {
  const Type* type = t.type(op.result_type());
  require(type->members.size() == 2, "the result must be a struct of two members");
  t.require_same_type(t.floating(op.x()).type, type->child(0));
  const Var x = float_operand(t, op.x());
  t.define(op, split(x, op.number() == Glsl::FrexpStruct, type->child(1)));
}

void handle(Translator& t, spv::glsl::Ldexp op) {
  const Type* type = float_result(t, op);
  const Var x = operand(t, op.x(), type);
  Var exponent = integer_operand_of_width(t, op.exp(), x.size());
  if (exponent.bits() == 64) exponent = imin(imax(exponent, INT32_MIN), INT32_MAX);
  t.define(op.result(), type, Var(ldexp(x, exponent.converted(Op::i2i, 32))).def());
}

void handle(
    Translator& t,
    OneOf<spv::glsl::PackSnorm4x8, spv::glsl::PackUnorm4x8, spv::glsl::PackSnorm2x16, spv::glsl::PackUnorm2x16,
          spv::glsl::PackHalf2x16, spv::glsl::PackDouble2x32, spv::glsl::UnpackSnorm2x16, spv::glsl::UnpackUnorm2x16,
          spv::glsl::UnpackHalf2x16, spv::glsl::UnpackSnorm4x8, spv::glsl::UnpackUnorm4x8, spv::glsl::UnpackDouble2x32>
        op) {
  const Op packing = packing_op(op.number());
  const nir::OperandRule& rule = nir::op_info(packing).srcs[0];
  const bool takes_floats = rule.kind == nir::OperandKind::float_ || rule.bits == 64;
  const Type* type = takes_floats ? integer_result(t, op) : float_result(t, op);
  const Var packed = takes_floats ? operand(t, op.v(), nir::vector_type(nir::float_type(rule.bits), rule.components))
                                  : integer_operand(t, op.v(), {rule.bits, rule.components});
  t.define(op.result(), type, t.b.alu(packing, {packed.src()}));
}

void handle(Translator& t, OneOf<spv::glsl::Distance, spv::glsl::Length> op) {
  Var x = float_operand(t, op.p0());
  if (op.number() == Glsl::Distance) x = x - operand(t, op.p1(), t.value(op.p0()).type);
  t.define(op.result(), float_result(t, op), fast_length(x).def());
}

void handle(Translator& t, spv::glsl::Refract op) {
  const Type* type = float_result(t, op);
  const Var incident = operand(t, op.i(), type);
  const Var normal = operand(t, op.n(), type);
  // glslang leaves eta at 32 bits beside vectors of other sizes.
  const Var eta = float_operand(t, op.eta()).converted(Op::f2f, normal.bits());
  require(eta.size() == 1, "eta must be a scalar");
  const Var cosine = dot(normal, incident);
  const Var k = 1.0 - eta * eta * (1.0 - cosine * cosine);
  const Var refracted = bcsel(k < 0.0, 0.0, eta * incident - (eta * cosine + fsqrt(k)) * normal);
  t.define(op.result(), type, refracted.def());
}

void handle(Translator& t, OneOf<spv::glsl::FindILsb, spv::glsl::FindSMsb, spv::glsl::FindUMsb> op) {
  const Type* type = integer_result(t, op);
  const Op highest = op.number() == Glsl::FindSMsb ? Op::ifind_msb : Op::ufind_msb;
  Def* index = t.b.alu(op.number() == Glsl::FindILsb ? Op::find_lsb : highest, {t.integer(op.value()).def});
  t.define(op.result(), type, t.b.i2i(index, type->shape.bits));
}

}  // namespace spinir::vtn
