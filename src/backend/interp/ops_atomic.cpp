// Atomics. They are the host's own, so they hold between workgroups, launches and the host.
#include <algorithm>

#include "backend/interp/decoder.h"
#include "backend/interp/machine.h"

namespace spinir::interp {

using namespace nir;

namespace {

/// By AtomicOp. An exchange moves its operand.
constexpr std::array kAluOps = {Op::iadd, Op::imin, Op::umin, Op::imax, Op::umax, Op::iand, Op::ior,
                                Op::ixor, Op::mov,  Op::mov,  Op::fadd, Op::fmin, Op::fmax};
static_assert(kAluOps.size() == kNumAtomicOps);

Use use_of(AtomicKind kind) { return kind == AtomicKind::load ? Use::atomic_read : Use::atomic_write; }

void run_locate(Machine& m, const Step& step) {
  const auto& [offset, size, use] = step.imm;
  const Machine::Places& places = m.locate_all(step, offset, size, static_cast<Use>(use));
  auto* results = m.lanes<uint64_t>(step.dests[0]);
  for (const unsigned lane : m.active()) results[lane] = reinterpret_cast<uintptr_t>(places[lane]);
}

template <class T>
T apply(const Machine& m, const Step& step, unsigned lane, std::atomic_ref<T> memory) {
  const auto kind = static_cast<AtomicKind>(step.imm[0]);
  if (kind == AtomicKind::load) return memory.load();
  const T value = m.lanes<T>(step.srcs.back())[lane];
  if (kind == AtomicKind::store) return memory.exchange(value);
  if (kind == AtomicKind::swap) {
    T old = m.lanes<T>(step.srcs[1])[lane];
    memory.compare_exchange_strong(old, value);
    return old;
  }
  if (static_cast<Op>(step.imm[1]) == Op::iadd) return memory.fetch_add(value);
  T old = memory.load();
  T result = 0;
  const std::array<const void*, 2> operands = {&value, &old};
  do step.alu(&result, operands.data(), 1);
  while (!memory.compare_exchange_weak(old, result));
  return old;
}

void track_undefined(const Machine& m, const Step& step, unsigned lane, uint8_t* shadow) {
  const unsigned size = step.dests[0].size;
  m.undefined(step.dests[0])[lane] = *std::max_element(shadow, shadow + size);
  const auto kind = static_cast<AtomicKind>(step.imm[0]);
  if (kind == AtomicKind::store || (kind == AtomicKind::update && static_cast<Op>(step.imm[1]) == Op::mov))
    std::memset(shadow, 0, size);
}

void run_atomic(Machine& m, const Step& step) {
  const auto* places = m.lanes<uint64_t>(step.srcs[0]);
  with_size(step.dests[0].size, [&]<class T>(T) {
    T* results = m.lanes<T>(step.dests[0]);
    for (const unsigned lane : m.active()) {
      if (places[lane] % sizeof(T) != 0)
        m.fault(step.origin, lane, concat("an atomic access of ", sizeof(T), " bytes is not aligned to its size"));
      auto* place = reinterpret_cast<T*>(places[lane]);
      results[lane] = place ? apply(m, step, lane, std::atomic_ref(*place)) : 0;
      if (uint8_t* shadow = m.undefined(reinterpret_cast<std::byte*>(place))) track_undefined(m, step, lane, shadow);
    }
  });
  if (RaceDetector* races = m.races())
    races->atomic(m.active().lanes(), use_of(static_cast<AtomicKind>(step.imm[0])),
                  static_cast<Semantics>(step.imm[2]));
}

}  // namespace

Reg emit_atomic_at(Decoder& d, const Instr& instr, AtomicKind kind, Reg place, unsigned size, const Regs& operands) {
  Regs srcs = {place};
  srcs.insert(srcs.end(), operands.begin(), operands.end());
  const Op op = kAluOps[index_of<unsigned>(instr, Index::atomic_op)];
  const Reg old = d.fresh_reg(size);
  Step& step =
      d.emit(run_atomic, {old}, srcs,
             {static_cast<uint64_t>(kind), static_cast<uint64_t>(op), index_of<uint64_t>(instr, Index::semantics)});
  const auto bits = static_cast<uint8_t>(8 * size);
  step.alu = lane_op(op, {.dest_bits = bits, .src_bits = bits});
  step.checked = srcs.size();
  return old;
}

void emit_atomic(Decoder& d, const Instr& instr, AtomicKind kind, Reg pointer, std::span<Def* const> operands) {
  const Shape shape = kind == AtomicKind::store ? operands[0]->shape : instr.shape;
  const unsigned size = register_size(shape);
  Regs result;
  for (uint64_t i = 0; i < shape.components; ++i) {
    const Reg place = d.fresh_reg(sizeof(uint64_t));
    d.emit(run_locate, {place}, {pointer}, {i * size, size, static_cast<uint64_t>(use_of(kind))}).checked = 1;
    Regs values;
    for (const Def* operand : operands) values.push_back(d.value(operand)[i]);
    result.push_back(emit_atomic_at(d, instr, kind, place, size, values));
  }
  d.define(instr, std::move(result));
}

}  // namespace spinir::interp
