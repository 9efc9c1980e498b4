// Generated from src/nir/tables: each ALU op as a loop over lanes.
<%
    ALU = [op for op in OPS if op.kind == "alu"]
    SIZES = (8, 16, 32, 64)

    def operands(op):
        return [op.dest, *op.srcs]

    def is_float(op, operand):
        return operand.kind == "float" and not op.bitwise

    def cpp_type(op, operand, open_bits):
        bits = max(operand.bits or open_bits, 8)
        if is_float(op, operand):
            return {32: "float", 64: "double"}.get(bits)
        return f"int{bits}_t" if operand.kind == "int" else f"uint{bits}_t"

    def instance(op, machine, dest_bits, src_bits):
        types = [cpp_type(op, op.dest, dest_bits), *(cpp_type(op, src, src_bits) for src in op.srcs)]
        return f"{op.name}_lanes<{machine}, {', '.join(types)}>" if all(types) else "nullptr"

    def emulated(op):
        has_modes = any(is_float(op, operand) and not operand.bits for operand in operands(op))
        return instance(op, "Emulated", 64, 64) if has_modes else "nullptr"

    def natives(op):
        """The instances of an op, and how far apart they stand for successive sizes of the result and the source."""
        if "conversion" in op.properties and not op.srcs[0].bits:
            return [instance(op, "Native", dest, src) for dest in SIZES for src in SIZES], len(SIZES), 1
        if all(operand.bits for operand in operands(op)):
            return [instance(op, "Native", 0, 0)], 0, 0
        return [instance(op, "Native", size, size) for size in SIZES], int(not op.dest.bits), int(op.dest.bits > 0)

    LOOPS = [op for op in ALU if op.expression]
    first = {}
    total = 0
    for op in LOOPS:
        first[op.name] = total
        total += len(natives(op)[0])
%>\
#include "nir/eval/functions.h"
#include "nir/eval/machines.h"

namespace spinir::nir {
namespace eval {
namespace {
% for op in LOOPS:

template <class Machine, class R${"".join(f", class {src.name.upper()}" for src in op.srcs)}>
void ${op.name}_lanes(void* dest, const void* const* srcs, unsigned count, LaneMode mode) {
  const Machine m(mode);
  % for array in range(sum(src.components or 1 for src in op.srcs)):
  const void* const src${array} = srcs[${array}];
  % endfor
  for (size_t lane = 0; lane < count; ++lane) {
<% array = 0 %>\
  % for src in op.srcs:
<%
    loads = [f"m.template load<{src.name.upper()}>(src{array + i}, lane)" for i in range(src.components or 1)]
    array += len(loads)
%>\
    const auto ${src.name} = ${loads[0] if len(loads) == 1 else "std::array{" + ", ".join(loads) + "}"};
  % endfor
    m.store(dest, lane, static_cast<R>(${op.expression}));
  }
}
% endfor

constexpr LaneFunction kNative[] = {
% for op in LOOPS:
    ${", ".join(natives(op)[0])},
% endfor
};

struct Row {
  uint16_t first;
  uint8_t dest_step;
  uint8_t src_step;
  LaneFunction emulated;
};

constexpr Row kRows[] = {
% for op in ALU:
<% row = op if op.expression else LOOPS[0] %>\
    {${first[row.name]}, ${natives(row)[1]}, ${natives(row)[2]}, ${emulated(row)}},  // ${op.name}
% endfor
};

unsigned size_index(unsigned bits) { return (bits > 8 ? 1 : 0) + (bits > 16 ? 1 : 0) + (bits > 32 ? 1 : 0); }

}  // namespace
}  // namespace eval

LaneOp lane_op(Op op, LaneMode mode) {
  using namespace eval;
  const Row& row = kRows[static_cast<unsigned>(op) - static_cast<unsigned>(Op::${ALU[0].name})];
  const LaneFunction native =
      kNative[row.first + row.dest_step * size_index(mode.dest_bits) + row.src_step * size_index(mode.src_bits)];
  const bool is_plain = (mode.rounding == Rounding::none || (mode.rounding == Rounding::rtne && op != Op::f2i && op != Op::f2u)) &&
                        !has(mode.flags, InstrFlags::flush_denorms);
  return {row.emulated == nullptr || (native != nullptr && is_plain) ? native : row.emulated, mode};
}

}  // namespace spinir::nir
