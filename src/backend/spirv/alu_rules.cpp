#include "backend/spirv/alu_rules.h"

#include <array>
#include <utility>

namespace spinir::backend::spirv {
namespace {

using Glsl = spv::glsl::Op;
using nir::Op;
using enum spv::Op;

constexpr AluRule glsl(Glsl function) { return {ExtInst, Nop, Demand::none, function}; }
constexpr AluRule demanding(spv::Op op, Demand demands) { return {op, Nop, demands}; }

constexpr std::pair<Op, AluRule> kRows[] = {
    {Op::bcsel, {Select}},
    {Op::i2i, {SConvert}},
    {Op::u2u, demanding(UConvert, Demand::unsigned_result)},
    {Op::i2f, {ConvertSToF}},
    {Op::u2f, {ConvertUToF}},
    {Op::f2i, {ConvertFToS}},
    {Op::f2u, demanding(ConvertFToU, Demand::unsigned_result)},
    {Op::f2f, {FConvert}},

    {Op::fneg, {FNegate}},
    {Op::fadd, {FAdd}},
    {Op::fsub, {FSub}},
    {Op::fmul, {FMul}},
    {Op::fdiv, {FDiv}},
    {Op::fmod, {FMod}},
    {Op::frem, {FRem}},
    {Op::fdot2, {Dot}},
    {Op::fdot3, {Dot}},
    {Op::fdot4, {Dot}},
    {Op::fquantize2f16, {QuantizeToF16}},
    {Op::flt, {FOrdLessThan}},
    {Op::fge, {FOrdGreaterThanEqual}},
    {Op::feq, {FOrdEqual}},
    {Op::fneu, {FUnordNotEqual}},
    {Op::fabs, glsl(Glsl::FAbs)},
    {Op::fsign, glsl(Glsl::FSign)},
    {Op::fsqrt, glsl(Glsl::Sqrt)},
    {Op::frsq, glsl(Glsl::InverseSqrt)},
    {Op::fexp2, glsl(Glsl::Exp2)},
    {Op::flog2, glsl(Glsl::Log2)},
    {Op::fsin, glsl(Glsl::Sin)},
    {Op::fcos, glsl(Glsl::Cos)},
    {Op::ftrunc, glsl(Glsl::Trunc)},
    {Op::fceil, glsl(Glsl::Ceil)},
    {Op::ffloor, glsl(Glsl::Floor)},
    {Op::fround_even, glsl(Glsl::RoundEven)},
    {Op::ffract, glsl(Glsl::Fract)},
    {Op::fmin, glsl(Glsl::FMin)},
    {Op::fmax, glsl(Glsl::FMax)},
    {Op::fpow, glsl(Glsl::Pow)},
    {Op::ldexp, glsl(Glsl::Ldexp)},
    {Op::ffma, glsl(Glsl::Fma)},
    {Op::flrp, glsl(Glsl::FMix)},

    {Op::ineg, {SNegate}},
    {Op::iadd, {IAdd}},
    {Op::isub, {ISub}},
    {Op::imul, {IMul}},
    {Op::idiv, {SDiv}},
    {Op::imod, {SMod}},
    {Op::irem, {SRem}},
    {Op::udiv, demanding(UDiv, Demand::unsigned_result | Demand::same_types)},
    {Op::umod, demanding(UMod, Demand::unsigned_result | Demand::same_types)},
    {Op::ilt, {SLessThan}},
    {Op::ige, {SGreaterThanEqual}},
    {Op::ult, {ULessThan}},
    {Op::uge, {UGreaterThanEqual}},
    {Op::ieq, {IEqual, LogicalEqual}},
    {Op::ine, {INotEqual, LogicalNotEqual}},
    {Op::inot, {Not, LogicalNot}},
    {Op::iand, {BitwiseAnd, LogicalAnd}},
    {Op::ior, {BitwiseOr, LogicalOr}},
    {Op::ixor, {BitwiseXor, LogicalNotEqual}},
    {Op::ishl, {ShiftLeftLogical}},
    {Op::ishr, {ShiftRightArithmetic}},
    {Op::ushr, {ShiftRightLogical}},
    {Op::ibitfield_extract, demanding(BitFieldSExtract, Demand::same_types)},
    {Op::ubitfield_extract, demanding(BitFieldUExtract, Demand::same_types)},
    {Op::bitfield_insert, demanding(BitFieldInsert, Demand::same_types)},
    {Op::bitfield_reverse, demanding(BitReverse, Demand::same_types)},
    {Op::bit_count, {BitCount}},
    {Op::iabs, glsl(Glsl::SAbs)},
    {Op::isign, glsl(Glsl::SSign)},
    {Op::imin, glsl(Glsl::SMin)},
    {Op::imax, glsl(Glsl::SMax)},
    {Op::umin, glsl(Glsl::UMin)},
    {Op::umax, glsl(Glsl::UMax)},
    {Op::find_lsb, glsl(Glsl::FindILsb)},
    {Op::ufind_msb, glsl(Glsl::FindUMsb)},
    {Op::ifind_msb, glsl(Glsl::FindSMsb)},

    {Op::pack_half_2x16, glsl(Glsl::PackHalf2x16)},
    {Op::pack_snorm_2x16, glsl(Glsl::PackSnorm2x16)},
    {Op::pack_unorm_2x16, glsl(Glsl::PackUnorm2x16)},
    {Op::pack_snorm_4x8, glsl(Glsl::PackSnorm4x8)},
    {Op::pack_unorm_4x8, glsl(Glsl::PackUnorm4x8)},
    {Op::unpack_half_2x16, glsl(Glsl::UnpackHalf2x16)},
    {Op::unpack_snorm_2x16, glsl(Glsl::UnpackSnorm2x16)},
    {Op::unpack_unorm_2x16, glsl(Glsl::UnpackUnorm2x16)},
    {Op::unpack_snorm_4x8, glsl(Glsl::UnpackSnorm4x8)},
    {Op::unpack_unorm_4x8, glsl(Glsl::UnpackUnorm4x8)},
};

constexpr auto kRules = [] {
  std::array<AluRule, nir::kNumOps> rules{};
  for (const auto& [op, rule] : kRows) rules[static_cast<unsigned>(op)] = rule;
  return rules;
}();

}  // namespace

const AluRule& alu_rule(Op op) { return kRules[static_cast<unsigned>(op)]; }

}  // namespace spinir::backend::spirv
