#include "backend/ptx/arithmetic.h"

#include <algorithm>

#include "backend/ptx/lowering.h"
#include "nir/lower/float_ops.h"
#include "spinir/nir/lower_ops.h"
#include "spinir/nir/rewrite.h"

namespace spinir::backend::ptx {

using namespace nir;

namespace {

Def* expand(Builder& b, const Instr& instr) {
  if (instr.kind() != OpKind::alu || has_plain_instruction(instr.op)) return nullptr;
  if (Def* result = expand_integer_op(b, instr)) return result;
  if (Def* result = expand_float_op(b, instr)) return result;
  return expand_encoding_op(b, instr);
}

}  // namespace

bool flushes_natively(const Instr& alu) {
  constexpr std::array kOps = {Op::fadd,  Op::fsub, Op::fmul,  Op::ffma,  Op::fdiv, Op::frcp,
                               Op::fsqrt, Op::frsq, Op::fexp2, Op::flog2, Op::fsin, Op::fcos,
                               Op::fmin,  Op::fmax, Op::flt,   Op::fge,   Op::feq,  Op::fneu};
  return alu.src(0)->bit_size() == 32 && std::ranges::find(kOps, alu.op) != kOps.end();
}

void lower_arithmetic(Shader& shader) {
  lower_alu_to_scalar(shader);
  lower_denormal_flushing(shader, flushes_natively);
  lower_bit_size(shader, {.float16 = true});
  // An expansion may use ops that are expanded in turn, but none leads back to itself.
  while (rewrite(shader, [](Builder& b, Instr& instr) -> Def* { return expand(b, instr); })) continue;
  lower_division(shader);
}

}  // namespace spinir::backend::ptx
