#include "vtn/alu_rules.h"

#include <array>

namespace spinir::vtn {
namespace {

using enum AluRule::Form;
using enum AluRule::Class;
using S = spv::Op;

constexpr bool kSwapped = true;
constexpr bool kInverted = true;

constexpr std::pair<spv::Op, AluRule> kRules[] = {
    {S::ConvertFToU, {conversion, any_float, Op::f2u, false, false, integer}},
    {S::ConvertFToS, {conversion, any_float, Op::f2i, false, false, integer}},
    {S::ConvertSToF, {conversion, integer, Op::i2f, false, false, any_float}},
    {S::ConvertUToF, {conversion, integer, Op::u2f, false, false, any_float}},
    {S::UConvert, {conversion, integer, Op::u2u, false, false, integer}},
    {S::SConvert, {conversion, integer, Op::i2i, false, false, integer}},
    {S::FConvert, {conversion, any_float, Op::f2f, false, false, any_float}},
    {S::QuantizeToF16, {plain, floating, Op::fquantize2f16}},
    {S::SNegate, {plain, integer, Op::ineg}},
    {S::FNegate, {plain, floating, Op::fneg}},
    {S::IAdd, {plain, integer, Op::iadd}},
    {S::FAdd, {plain, floating, Op::fadd}},
    {S::ISub, {plain, integer, Op::isub}},
    {S::FSub, {plain, floating, Op::fsub}},
    {S::IMul, {plain, integer, Op::imul}},
    {S::FMul, {plain, floating, Op::fmul}},
    {S::UDiv, {plain, integer, Op::udiv}},
    {S::SDiv, {plain, integer, Op::idiv}},
    {S::FDiv, {plain, floating, Op::fdiv}},
    {S::UMod, {plain, integer, Op::umod}},
    {S::SRem, {plain, integer, Op::irem}},
    {S::SMod, {plain, integer, Op::imod}},
    {S::FRem, {plain, floating, Op::frem}},
    {S::FMod, {plain, floating, Op::fmod}},
    {S::IsFinite, {comparison, floating, Op::fisfinite}},
    {S::IsNormal, {comparison, floating, Op::fisnormal}},
    {S::LogicalEqual, {plain, boolean, Op::ieq}},
    {S::LogicalNotEqual, {plain, boolean, Op::ine}},
    {S::LogicalOr, {plain, boolean, Op::ior}},
    {S::LogicalAnd, {plain, boolean, Op::iand}},
    {S::LogicalNot, {plain, boolean, Op::inot}},
    {S::IEqual, {comparison, integer, Op::ieq}},
    {S::INotEqual, {comparison, integer, Op::ine}},
    {S::UGreaterThan, {comparison, integer, Op::ult, kSwapped}},
    {S::SGreaterThan, {comparison, integer, Op::ilt, kSwapped}},
    {S::UGreaterThanEqual, {comparison, integer, Op::uge}},
    {S::SGreaterThanEqual, {comparison, integer, Op::ige}},
    {S::ULessThan, {comparison, integer, Op::ult}},
    {S::SLessThan, {comparison, integer, Op::ilt}},
    {S::ULessThanEqual, {comparison, integer, Op::uge, kSwapped}},
    {S::SLessThanEqual, {comparison, integer, Op::ige, kSwapped}},
    {S::FOrdEqual, {comparison, floating, Op::feq}},
    {S::FUnordNotEqual, {comparison, floating, Op::fneu}},
    {S::FOrdLessThan, {comparison, floating, Op::flt}},
    {S::FOrdGreaterThan, {comparison, floating, Op::flt, kSwapped}},
    {S::FOrdLessThanEqual, {comparison, floating, Op::fge, kSwapped}},
    {S::FOrdGreaterThanEqual, {comparison, floating, Op::fge}},
    {S::FUnordLessThan, {comparison, floating, Op::fge, false, kInverted}},
    {S::FUnordGreaterThan, {comparison, floating, Op::fge, kSwapped, kInverted}},
    {S::FUnordLessThanEqual, {comparison, floating, Op::flt, kSwapped, kInverted}},
    {S::FUnordGreaterThanEqual, {comparison, floating, Op::flt, false, kInverted}},
    {S::ShiftRightLogical, {shift, integer, Op::ushr}},
    {S::ShiftRightArithmetic, {shift, integer, Op::ishr}},
    {S::ShiftLeftLogical, {shift, integer, Op::ishl}},
    {S::BitwiseOr, {plain, integer, Op::ior}},
    {S::BitwiseXor, {plain, integer, Op::ixor}},
    {S::BitwiseAnd, {plain, integer, Op::iand}},
    {S::Not, {plain, integer, Op::inot}},
    {S::BitReverse, {plain, integer, Op::bitfield_reverse}},
};

// The last entry is for all higher opcodes.
constexpr auto kRulesByOpcode = [] {
  std::array<AluRule, static_cast<size_t>(S::BitReverse) + 2> rules{};
  for (const auto& [opcode, rule] : kRules) rules[static_cast<size_t>(opcode)] = rule;
  return rules;
}();

}  // namespace

const AluRule& alu_rule(spv::Op opcode) {
  return kRulesByOpcode[std::min(static_cast<size_t>(opcode), kRulesByOpcode.size() - 1)];
}

}  // namespace spinir::vtn
