// SPV_INTEL_shader_integer_functions2.

#include "vtn/builtin.h"

namespace spinir::vtn {
namespace {

template <Op kExtend>
Var multiply_by_low_half(const Var& x, const Var& y) {
  require(x.bits() == 32, "the operands must have 32 bits");
  return imul(x, Alu{kExtend}(ishl(y, 16), 16));
}

constexpr BuiltinTable<spv::Op::UCountLeadingZerosINTEL, spv::Op::UMul32x16INTEL> kBuiltins = {
    {spv::Op::UCountLeadingZerosINTEL, on_integers(count_leading_zeros)},
    {spv::Op::UCountTrailingZerosINTEL, on_integers(count_trailing_zeros)},
    {spv::Op::AbsISubINTEL, on_integers(absolute_difference<Op::imin, Op::imax>)},
    {spv::Op::AbsUSubINTEL, on_integers(absolute_difference<Op::umin, Op::umax>)},
    {spv::Op::IAddSatINTEL, on_integers(Op::iadd_sat)},
    {spv::Op::UAddSatINTEL, on_integers(Op::uadd_sat)},
    {spv::Op::IAverageINTEL, on_integers(Op::ihadd)},
    {spv::Op::UAverageINTEL, on_integers(Op::uhadd)},
    {spv::Op::IAverageRoundedINTEL, on_integers(Op::irhadd)},
    {spv::Op::UAverageRoundedINTEL, on_integers(Op::urhadd)},
    {spv::Op::ISubSatINTEL, on_integers(Op::isub_sat)},
    {spv::Op::USubSatINTEL, on_integers(Op::usub_sat)},
    {spv::Op::IMul32x16INTEL, on_integers(multiply_by_low_half<Op::ishr>)},
    {spv::Op::UMul32x16INTEL, on_integers(multiply_by_low_half<Op::ushr>)},
};

}  // namespace

void handle(
    Translator& t,
    OneOf<spv::UCountLeadingZerosINTEL, spv::UCountTrailingZerosINTEL, spv::AbsISubINTEL, spv::AbsUSubINTEL,
          spv::IAddSatINTEL, spv::UAddSatINTEL, spv::IAverageINTEL, spv::UAverageINTEL, spv::IAverageRoundedINTEL,
          spv::UAverageRoundedINTEL, spv::ISubSatINTEL, spv::USubSatINTEL, spv::IMul32x16INTEL, spv::UMul32x16INTEL>
        op) {
  kBuiltins.translate(t, op, op.opcode(), op.operands_from(3).rest());
}

}  // namespace spinir::vtn
