// Barriers, and operations across a subgroup, a quad or a workgroup. imm[0] of a step is the size of its group.
#include <algorithm>

#include "backend/interp/decoder.h"
#include "backend/interp/machine.h"
#include "nir/lower/workgroup_ops.h"

namespace spinir::interp {

using namespace nir;

namespace {

constexpr unsigned kQuadSize = 4;

/// Visits the active lanes of each group that has any.
template <class Visit>
void for_each_group(const Machine& m, const Step& step, Visit visit) {
  const uint64_t size = step.imm[0];
  for (Lanes rest = m.active().lanes(); !rest.empty();) {
    const size_t count = std::ranges::lower_bound(rest, (rest[0] / size + 1) * size) - rest.begin();
    visit(rest.first(count));
    rest = rest.subspan(count);
  }
}

void run_barrier(Machine& m, const Step& step) {
  std::atomic_thread_fence(std::memory_order_seq_cst);
  if (RaceDetector* races = m.races()) {
    races->barrier(m.active().lanes(), static_cast<Scope>(step.imm[0]), static_cast<Scope>(step.imm[1]),
                   static_cast<Semantics>(step.imm[2]));
  }
}

// Moving values between lanes.

void run_first_lane(Machine& m, const Step& step) {
  for_each_group(m, step, [&](Lanes group) {
    for (const unsigned lane : group) m.set(step.dests[0], lane, group[0] % step.imm[0]);
  });
}

/// The lane that the second source names within the group, if that is active.
std::optional<unsigned> source_lane(const Machine& m, const Step& step, unsigned lane) {
  const uint64_t index = m.get(step.srcs[1], lane);
  if (index >= step.imm[0]) return std::nullopt;
  const unsigned source = lane / step.imm[0] * step.imm[0] + index;
  return m.active().mask().test(source) ? std::optional(source) : std::nullopt;
}

void run_shuffle(Machine& m, const Step& step) {
  for (const unsigned lane : m.active()) {
    const std::optional<unsigned> source = source_lane(m, step, lane);
    m.set(step.dests[0], lane, source ? m.get(step.srcs[0], *source) : 0);
  }
}

void shadow_shuffle(Machine& m, const Step& step) {
  for (const unsigned lane : m.active()) {
    const std::optional<unsigned> source = source_lane(m, step, lane);
    m.undefined(step.dests[0])[lane] =
        m.undefined(step.srcs[1])[lane] | (source ? m.undefined(step.srcs[0])[*source] : 1);
  }
}

Reg emit_shuffle(Decoder& d, Reg value, Reg index, unsigned size) {
  const Reg dest = d.fresh_reg(value.size);
  d.emit(run_shuffle, {dest}, {value, index}, {size}).shadow = shadow_shuffle;
  return dest;
}

Reg own_lane(Decoder& d) { return emit_system_value(d, Builtin::subgroup_local_invocation_id, 32)[0]; }
Reg first_lane(Decoder& d) { return d.compute(run_first_lane, 4, {}, {d.code.footprint.subgroup_size}); }
Reg with_own_lane(Decoder& d, Op op, Reg operand) { return emit_alu(d, op, 32, {own_lane(d), operand}); }
Reg within(Decoder& d, Reg index, unsigned size) { return emit_alu(d, Op::iand, 32, {index, d.constant(4, size - 1)}); }

/// For an op that moves values: the index that each lane reads. It narrows `size` to the group that the index counts
/// in.
std::optional<Reg> decode_source(Decoder& d, const Instr& instr, unsigned& size) {
  const Reg operand = instr.num_srcs > 1 ? d.scalar(instr.src(1)) : Reg{};
  switch (instr.op) {
    case Op::read_first_invocation: return first_lane(d);
    case Op::read_invocation:
    case Op::shuffle: return operand;
    case Op::shuffle_xor: return with_own_lane(d, Op::ixor, operand);
    case Op::shuffle_up: return with_own_lane(d, Op::isub, operand);
    case Op::shuffle_down: return with_own_lane(d, Op::iadd, operand);
    case Op::rotate: return within(d, with_own_lane(d, Op::iadd, operand), size);
    case Op::quad_broadcast: size = kQuadSize; return operand;
    case Op::quad_swap_horizontal:
    case Op::quad_swap_vertical:
    case Op::quad_swap_diagonal:
      size = kQuadSize;
      return within(d, with_own_lane(d, Op::ixor, d.constant(4, ops_between(Op::quad_broadcast, instr.op))), size);
    default: return std::nullopt;
  }
}

// Reductions and scans. imm[1] is the op of the instruction, and imm[2] the identity.

/// Writes to `result(lane, value)` what each lane gets, where `combine(total, lane)` takes in one more lane's value.
template <class Combine, class Result>
void scan(const Machine& m, const Step& step, uint64_t identity, Combine combine, Result result) {
  const auto op = static_cast<Op>(step.imm[1]);
  for_each_group(m, step, [&](Lanes group) {
    std::optional<uint64_t> total;
    for (const unsigned lane : group) {
      if (op == Op::exclusive_scan) result(lane, total.value_or(identity));
      total = combine(total, lane);
      if (op == Op::inclusive_scan) result(lane, *total);
    }
    if (op != Op::reduce) return;
    for (const unsigned lane : group) result(lane, *total);
  });
}

void run_scan(Machine& m, const Step& step) {
  const auto combine = [&](std::optional<uint64_t> total, unsigned lane) {
    uint64_t value = m.get(step.srcs[0], lane);
    if (total) step.alu(&value, std::array<const void*, 2>{&*total, &value}.data(), 1);
    return value;
  };
  scan(m, step, step.imm[2], combine, [&](unsigned lane, uint64_t value) { m.set(step.dests[0], lane, value); });
}

void shadow_scan(Machine& m, const Step& step) {
  const auto combine = [&](std::optional<uint64_t> total, unsigned lane) {
    return total.value_or(0) | m.undefined(step.srcs[0])[lane];
  };
  scan(m, step, 0, combine, [&](unsigned lane, uint64_t value) { m.undefined(step.dests[0])[lane] = value; });
}

Reg emit_scan(Decoder& d, Op kind, Op op, Reg value, unsigned bits, unsigned size) {
  const Reg dest = d.fresh_reg(value.size);
  Step& step =
      d.emit(run_scan, {dest}, {value}, {size, static_cast<uint64_t>(kind), identity_of(op, bits) & bit_mask(bits)});
  step.alu = lane_op(op, {.dest_bits = static_cast<uint8_t>(bits), .src_bits = static_cast<uint8_t>(bits)});
  step.shadow = shadow_scan;
  return dest;
}

Reg emit_vote(Decoder& d, Op op, Reg condition, unsigned size) {
  return emit_scan(d, Op::reduce, op, condition, 1, size);
}

Reg decode_vote_equal(Decoder& d, const Instr& instr, unsigned size) {
  const Reg first = first_lane(d);
  Reg all = d.constant(1, 1);
  for (const Reg component : d.value(instr.src(0))) {
    const Reg other = emit_shuffle(d, component, first, size);
    const Reg equal = emit_alu(d, instr.op == Op::vote_feq ? Op::feq : Op::ieq, 1, {component, other});
    all = emit_alu(d, Op::iand, 1, {all, equal});
  }
  return emit_vote(d, Op::iand, all, size);
}

// Ballots.

void run_ballot(Machine& m, const Step& step) {
  for_each_group(m, step, [&](Lanes group) {
    std::array<uint32_t, kMaxSubgroupSize / 32> words{};
    for (const unsigned lane : group)
      words[lane % step.imm[0] / 32] |= m.get(step.srcs[0], lane) << lane % step.imm[0] % 32;
    for (unsigned i = 0; i < words.size(); ++i) {
      for (const unsigned lane : group) m.set(step.dests[i], lane, words[i]);
    }
  });
}

/// Counts the set bits below `end`, and finds the lowest and the highest.
struct BitSummary {
  uint32_t count = 0;
  uint32_t lowest = UINT32_MAX;
  uint32_t highest = UINT32_MAX;
};

BitSummary summarize(const Machine& m, const Step& step, unsigned lane, unsigned end) {
  BitSummary summary;
  for (unsigned base = 0; base < end; base += 32) {
    const uint64_t word = m.get(step.srcs[base / 32], lane) & bit_mask(end - base);
    if (word == 0) continue;
    if (summary.count == 0) summary.lowest = base + std::countr_zero(word);
    summary.highest = base + std::bit_width(word) - 1;
    summary.count += std::popcount(word);
  }
  return summary;
}

uint64_t query_ballot(const Machine& m, const Step& step, unsigned lane) {
  const unsigned size = step.imm[0];
  const auto bit = [&](uint64_t at) {
    return at < kMaxSubgroupSize ? m.get(step.srcs[at / 32], lane) >> at % 32 & 1 : 0;
  };
  switch (static_cast<Op>(step.imm[1])) {
    case Op::inverse_ballot: return bit(lane % size);
    case Op::ballot_bitfield_extract: return bit(m.get(step.srcs.back(), lane));
    case Op::ballot_bit_count_inclusive: return summarize(m, step, lane, lane % size + 1).count;
    case Op::ballot_bit_count_exclusive: return summarize(m, step, lane, lane % size).count;
    case Op::ballot_find_lsb: return summarize(m, step, lane, size).lowest;
    case Op::ballot_find_msb: return summarize(m, step, lane, size).highest;
    default: return summarize(m, step, lane, size).count;
  }
}

void run_ballot_query(Machine& m, const Step& step) {
  for (const unsigned lane : m.active()) m.set(step.dests[0], lane, query_ballot(m, step, lane));
}

Reg decode_ballot_query(Decoder& d, const Instr& instr, unsigned size) {
  Regs srcs = d.value(instr.src(0));
  if (instr.num_srcs > 1) srcs.push_back(d.scalar(instr.src(1)));
  return d.compute(run_ballot_query, register_size(instr.shape), srcs, {size, static_cast<uint64_t>(instr.op)});
}

Regs decode_collective(Decoder& d, const Instr& instr, unsigned size) {
  Regs value = instr.num_srcs != 0 ? d.value(instr.src(0)) : Regs{};
  if (const std::optional<Reg> index = decode_source(d, instr, size)) {
    for (Reg& component : value) component = emit_shuffle(d, component, *index, size);
    return value;
  }
  switch (instr.op) {
    case Op::elect: {
      const Reg first = first_lane(d);
      return {emit_alu(d, Op::ieq, 1, {first, own_lane(d)})};
    }
    case Op::vote_any: return {emit_vote(d, Op::ior, value[0], size)};
    case Op::vote_all: return {emit_vote(d, Op::iand, value[0], size)};
    case Op::quad_vote_any: return {emit_vote(d, Op::ior, value[0], kQuadSize)};
    case Op::quad_vote_all: return {emit_vote(d, Op::iand, value[0], kQuadSize)};
    case Op::vote_ieq:
    case Op::vote_feq: return {decode_vote_equal(d, instr, size)};
    case Op::ballot: {
      const Regs ballot = d.fresh(instr.shape);
      d.emit(run_ballot, ballot, value, {size}).checked = 1;
      return ballot;
    }
    case Op::reduce:
    case Op::inclusive_scan:
    case Op::exclusive_scan:
      for (Reg& component : value)
        component = emit_scan(d, instr.op, index_of<Op>(instr, Index::reduction_op), component, instr.bit_size(), size);
      return value;
    default: return {decode_ballot_query(d, instr, size)};
  }
}

void decode_barrier(Decoder& d, const Instr& instr) {
  // Lanes that run in lock step can do all their waiting at the end of a split barrier.
  const auto execution = instr.op == Op::barrier_arrive ? Scope::none : index_of<Scope>(instr, Index::execution_scope);
  const auto memory = index_of<Scope>(instr, Index::memory_scope);
  if (execution > Scope::workgroup) d.unsupported(concat("a barrier across the ", execution, " scope"));
  if (execution == Scope::workgroup) d.meet();
  if (memory <= Scope::workgroup && !d.options.check_races) return;
  d.emit(
      run_barrier, {}, {},
      {static_cast<uint64_t>(execution), static_cast<uint64_t>(memory), index_of<uint64_t>(instr, Index::semantics)});
}

}  // namespace

Reg emit_derivative(Decoder& d, Reg value, unsigned axis, bool is_coarse) {
  const Reg low = is_coarse ? d.constant(4, 0) : with_own_lane(d, Op::iand, d.constant(4, 2 >> axis));
  const Reg high = emit_alu(d, Op::ior, 32, {low, d.constant(4, 1 << axis)});
  const Reg from = emit_shuffle(d, value, low, kQuadSize);
  const Reg to = emit_shuffle(d, value, high, kQuadSize);
  return emit_alu(d, Op::fsub, 8 * value.size, {to, from});
}

bool decode_group(Decoder& d, const Instr& instr) {
  if (instr.op >= Op::barrier && instr.op <= Op::barrier_wait) {
    decode_barrier(d, instr);
  } else if (instr.op >= Op::ddx && instr.op <= Op::ddy_coarse) {
    Regs value = d.value(instr.src(0));
    const bool is_coarse = instr.op == Op::ddx_coarse || instr.op == Op::ddy_coarse;
    for (Reg& component : value) component = emit_derivative(d, component, instr.op >= Op::ddy ? 1 : 0, is_coarse);
    d.define(instr, std::move(value));
  } else if (instr.op >= Op::elect && instr.op <= Op::exclusive_scan) {
    const bool is_workgroup = index_of<Scope>(instr, Index::execution_scope) == Scope::workgroup;
    const auto cluster = index_of<uint32_t>(instr, Index::cluster_size);
    const unsigned size = is_workgroup ? kMaxInvocations : d.code.footprint.subgroup_size;
    if (is_workgroup) d.meet();
    d.define(instr, decode_collective(d, instr, cluster != 0 ? std::min(std::bit_floor(cluster), size) : size));
  } else {
    return false;
  }
  return true;
}

}  // namespace spinir::interp
