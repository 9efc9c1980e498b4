// Constants, ALU ops and registers.
#include "backend/interp/decoder.h"
#include "backend/interp/machine.h"

namespace spinir::interp {

using namespace nir;

namespace {

/// With fewer than one lane in so many active, computing them one by one is faster.
constexpr unsigned kSparse = 24;

void copy_active(const Active& active, unsigned size, std::byte* dest, const std::byte* src) {
  with_size(size, [&]<class T>(T) {
    for (const unsigned lane : active) std::memcpy(dest + lane * sizeof(T), src + lane * sizeof(T), sizeof(T));
  });
}

void run_copy(Machine& m, const Step& step) {
  const Active& active = m.active();
  const Reg dest = step.dests[0];
  if (!active.is_dense()) return copy_active(active, dest.size, m.lanes(dest), m.lanes(step.srcs[0]));
  const size_t start = size_t{active.first()} * dest.size;
  std::memcpy(m.lanes(dest) + start, m.lanes(step.srcs[0]) + start, size_t{active.width()} * dest.size);
}

void compute(const Machine& m, const Step& step, std::byte* dest, size_t first, unsigned count) {
  std::array<const void*, size_t{2} * kMaxComponents> srcs;
  const void** next = srcs.data();
  for (const Reg src : step.srcs) *next++ = m.lanes(src) + first * src.size;
  step.alu(dest + first * step.dests[0].size, srcs.data(), count);
}

void run_alu(Machine& m, const Step& step) {
  const Active& active = m.active();
  const Reg dest = step.dests[0];
  if (active.lanes().size() * kSparse < active.width()) {
    for (const unsigned lane : active) compute(m, step, m.lanes(dest), lane, 1);
  } else if (active.is_dense() || dest.is_temporary) {
    compute(m, step, m.lanes(dest), active.first(), active.width());
  } else {
    std::array<std::byte, kMaxInvocations * sizeof(uint64_t)> results;
    compute(m, step, results.data(), active.first(), active.width());
    copy_active(active, dest.size, m.lanes(dest), results.data());
  }
}

void shadow_select(Machine& m, const Step& step) {
  for (const unsigned lane : m.active()) {
    const Reg chosen = step.srcs[m.get(step.srcs[0], lane) != 0 ? 1 : 2];
    m.undefined(step.dests[0])[lane] = m.undefined(step.srcs[0])[lane] | m.undefined(chosen)[lane];
  }
}

/// A defined operand that equals imm[0] settles the result alone, as 0 does for `and`.
void shadow_absorbing(Machine& m, const Step& step) {
  for (const unsigned lane : m.active()) {
    uint8_t any = 0;
    bool is_settled = false;
    for (const Reg src : step.srcs) {
      any |= m.undefined(src)[lane];
      is_settled |= m.undefined(src)[lane] == 0 && m.get(src, lane) == step.imm[0];
    }
    m.undefined(step.dests[0])[lane] = is_settled ? 0 : any;
  }
}

Step& emit_step(Decoder& d, LaneOp op, Regs srcs) {
  const Reg dest = d.fresh_reg(register_size(op.mode.dest_bits));
  Step& step = d.emit(run_alu, {dest}, std::move(srcs));
  step.alu = op;
  step.is_pure = true;
  return step;
}

Reg decode_component(Decoder& d, const Instr& alu, unsigned component) {
  if (alu.op == Op::mov) return d.value(alu.src(0))[alu.swizzle(0)[component]];
  if (alu.op == Op::vec) return d.value(alu.src(component))[alu.swizzle(component)[0]];
  Regs srcs;
  for (unsigned i = 0; i < alu.num_srcs; ++i) {
    const Regs& value = d.value(alu.src(i));
    const unsigned fixed = alu.info().srcs[i].components;
    if (fixed == 0) srcs.push_back(value[alu.swizzle(i)[component]]);
    for (unsigned part = 0; part < fixed; ++part) srcs.push_back(value[alu.swizzle(i)[part]]);
  }
  Step& step = emit_step(d, lane_op(alu, component), std::move(srcs));
  if (alu.op == Op::bcsel) step.shadow = shadow_select;
  if (alu.op == Op::iand || alu.op == Op::imul || alu.op == Op::ior) step.shadow = shadow_absorbing;
  if (alu.op == Op::ior) step.imm[0] = bit_mask(alu.bit_size());
  return step.dests[0];
}

template <class Component>
void define_each(Decoder& d, const Instr& instr, Component component) {
  Regs regs(instr.num_components());
  for (unsigned i = 0; i < regs.size(); ++i) regs[i] = component(i);
  d.define(instr, std::move(regs));
}

}  // namespace

Reg emit_alu(Decoder& d, LaneOp op, Regs srcs) { return emit_step(d, op, std::move(srcs)).dests[0]; }

Reg emit_alu(Decoder& d, Op op, unsigned bits, Regs srcs) {
  const LaneMode mode{.dest_bits = static_cast<uint8_t>(bits), .src_bits = static_cast<uint8_t>(8 * srcs[0].size)};
  return emit_alu(d, lane_op(op, mode), std::move(srcs));
}

Reg emit_resize(Decoder& d, Reg value, unsigned size) {
  if (const std::optional<uint64_t> bits = d.known(value)) return d.constant(size, *bits);
  return value.size == size ? value : emit_alu(d, Op::u2u, 8 * size, {value});
}

void emit_copy(Decoder& d, const Regs& dests, const Regs& srcs) {
  for (size_t i = 0; i < dests.size(); ++i) d.emit(run_copy, {dests[i]}, {srcs[i]}).is_pure = true;
}

bool decode_alu(Decoder& d, const Instr& instr) {
  const unsigned size = register_size(instr.shape);
  switch (instr.op) {
    case Op::load_const: define_each(d, instr, [&](unsigned i) { return d.constant(size, instr.value(i)); }); break;
    case Op::undefined: define_each(d, instr, [&](unsigned) { return d.undefined(size); }); break;
    case Op::load_spec_constant:
      d.define(instr, {d.constant(size, instr.as<LoadSpecConstant>().constant()->value)});
      break;
    case Op::decl_reg: emit_copy(d, d.define(instr), Regs(instr.num_components(), d.undefined(size))); break;
    case Op::load_reg: emit_copy(d, d.define(instr), d.value(instr.src(0))); break;
    case Op::store_reg: emit_copy(d, d.value(instr.src(1)), d.value(instr.src(0))); break;
    default:
      if (instr.kind() != OpKind::alu) return false;
      define_each(d, instr, [&](unsigned i) { return decode_component(d, instr, i); });
  }
  return true;
}

}  // namespace spinir::interp
