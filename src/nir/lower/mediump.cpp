#include <array>
#include <cmath>

#include "spinir/nir/evaluate.h"
#include "spinir/nir/lower_mediump.h"
#include "spinir/nir/rewrite.h"

namespace spinir::nir {
namespace {

bool takes_any_float(const OperandRule& rule) { return rule.kind == OperandKind::float_ && rule.bits == 0; }

// The expansion of a built-in function may hold constants that only 32 bits can.
bool fits_half(const Def& def) {
  constexpr double kLargest = 65504;
  constexpr double kSmallestNormal = 0x1p-14;
  if (def.op != Op::load_const) return true;
  for (const uint64_t bits : def.payload()) {
    const double size = std::fabs(decode_float(bits, 32));
    if (std::isnormal(size) && (size > kLargest || size < kSmallestNormal)) return false;
  }
  return true;
}

Def* narrow_alu(Builder& b, const Instr& alu) {
  const OpInfo& info = alu.info();
  if (!takes_any_float(info.dest) || alu.is(OpProperty::conversion)) return nullptr;
  for (unsigned i = 0; i < alu.num_srcs; ++i) {
    if (takes_any_float(info.srcs[i]) && !fits_half(*alu.src(i))) return nullptr;
  }
  std::array<AluSrc, 3> srcs;
  for (unsigned i = 0; i < alu.num_srcs; ++i) {
    srcs[i] = AluSrc::of(alu, i);
    if (takes_any_float(info.srcs[i])) srcs[i] = b.alu(Op::f2f, {srcs[i]}, 16);
  }
  return b.f2f(b.alu(alu.op, std::span(srcs).first(alu.num_srcs)), 32);
}

}  // namespace

bool lower_mediump(Shader& shader, const MediumpOptions& options) {
  return rewrite(shader, [&](Builder& b, Instr& instr) -> Def* {
    if (!has(instr.flags, InstrFlags::relaxed_precision) || instr.bit_size() != 32) return nullptr;
    if (instr.kind() == OpKind::alu) return options.alu ? narrow_alu(b, instr) : nullptr;
    if (!options.derivatives || instr.op < Op::ddx || instr.op > Op::ddy_coarse) return nullptr;
    Def* half = b.f2f(instr.src(0), 16);
    return b.f2f(b.emit(instr.op, half->shape, {half}), 32);
  });
}

}  // namespace spinir::nir
