#include "spinir/nir/evaluate.h"

#include <algorithm>

#include "nir/eval/lanes.h"
#include "spinir/nir/constant.h"
#include "spinir/nir/type.h"

namespace spinir::nir {
namespace {

// Enough for fdot16.
using Operands = std::array<const void*, size_t{2} * kMaxComponents>;

unsigned sized_source(Op op) { return op == Op::bcsel ? 1 : 0; }

// The low bytes of a zero-extended value are an array of one lane.
uint64_t one_lane(LaneOp op, const Operands& operands) {
  uint64_t value = 0;
  op(&value, operands.data(), 1);
  return value & bit_mask(op.mode.dest_bits);
}

}  // namespace

LaneOp lane_op(const Instr& alu, unsigned component) {
  return lane_op(alu.op, {.dest_bits = alu.shape.bits,
                          .src_bits = alu.src(sized_source(alu.op))->shape.bits,
                          .rounding = alu.rounding,
                          .component = static_cast<uint8_t>(component),
                          .flags = alu.flags});
}

void evaluate(const Instr& alu, std::span<const uint64_t* const> srcs, uint64_t* result) {
  if (alu.op == Op::vec) {
    for (unsigned i = 0; i < alu.num_components(); ++i) result[i] = srcs[i][alu.swizzle(i)[0]];
    return;
  }
  const DefaultFloatEnvironment environment;
  const OpInfo& info = alu.info();
  LaneOp op = lane_op(alu);
  for (; op.mode.component < alu.shape.components; ++op.mode.component) {
    Operands operands;
    const void** next = operands.data();
    for (unsigned i = 0; i < alu.num_srcs; ++i) {
      const Swizzle swizzle = alu.swizzle(i);
      if (info.srcs[i].components == 0) *next++ = &srcs[i][swizzle[op.mode.component]];
      for (unsigned part = 0; part < info.srcs[i].components; ++part) *next++ = &srcs[i][swizzle[part]];
    }
    result[op.mode.component] = one_lane(op, operands);
  }
}

uint64_t evaluate(const Constant& expression) {
  Operands operands{};
  std::ranges::transform(expression.elements, operands.begin(), [](const Constant* part) { return &part->value; });
  const Constant& source = *expression.elements[sized_source(expression.op)];
  const DefaultFloatEnvironment environment;
  return one_lane(
      lane_op(expression.op, {.dest_bits = expression.type->shape.bits, .src_bits = source.type->shape.bits}),
      operands);
}

}  // namespace spinir::nir
