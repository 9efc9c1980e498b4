// System values.
#include <algorithm>
#include <chrono>

#include "backend/interp/decoder.h"
#include "backend/interp/machine.h"
#include "nir/op_ranges.h"

namespace spinir::interp {

using namespace nir;

namespace {

/// One component of a system value.
using Getter = uint64_t (*)(const Machine&, unsigned lane, unsigned component);

uint64_t lanes_in(const Extent& size) { return uint64_t{size[0]} * size[1] * size[2]; }
uint64_t subgroups_in(const Machine& m, uint64_t lanes) { return (lanes + m.subgroup_size() - 1) / m.subgroup_size(); }

uint64_t local_id(const Machine& m, unsigned lane, unsigned axis) { return m.local_ids(axis)[lane]; }
uint64_t global_id(const Machine& m, unsigned lane, unsigned axis) {
  return m.first_id(axis) + m.local_ids(axis)[lane];
}

uint64_t local_index(const Machine& m, unsigned lane, unsigned /*component*/) {
  return (local_id(m, lane, 2) * m.group_size()[1] + local_id(m, lane, 1)) * m.group_size()[0] + local_id(m, lane, 0);
}

uint64_t global_index(const Machine& m, unsigned lane, unsigned /*component*/) {
  const Grid& grid = m.job().grid;
  uint64_t index = 0;
  for (unsigned axis = 3; axis-- != 0;) index = index * grid.size[axis] + global_id(m, lane, axis) - grid.offset[axis];
  return index;
}

/// To a kernel, the last subgroup of a workgroup may be smaller.
uint64_t kernel_subgroup_size(const Machine& m, unsigned lane, unsigned /*component*/) {
  return std::min(m.subgroup_size(), m.num_lanes() - lane / m.subgroup_size() * m.subgroup_size());
}

/// 32 bits of the mask of the subgroup's lanes that are below, at or above this one, as chosen.
template <bool kBelow, bool kEqual, bool kAbove>
uint64_t lane_mask(const Machine& m, unsigned lane, unsigned word) {
  const auto below = [&](unsigned end) { return end > 32 * word ? bit_mask(end - 32 * word) : 0; };
  const unsigned own = lane % m.subgroup_size();
  return (kBelow ? below(own) : 0) | (kEqual ? below(own + 1) & ~below(own) : 0) |
         (kAbove ? below(m.subgroup_size()) & ~below(own + 1) : 0);
}

template <Getter kGet>
void run_varying(Machine& m, const Step& step) {
  const unsigned component = step.imm[0];
  with_size(step.dests[0].size, [&]<class T>(T) {
    T* results = m.lanes<T>(step.dests[0]);
    for (const unsigned lane : m.active()) results[lane] = static_cast<T>(kGet(m, lane, component));
  });
}

uint64_t uniform_value(const Machine& m, Builtin builtin, unsigned axis) {
  const Grid& grid = m.job().grid;
  switch (builtin) {
    case Builtin::num_workgroups: return grid.groups(axis);
    case Builtin::workgroup_size: return m.group_size()[axis];
    case Builtin::enqueued_workgroup_size: return grid.local[axis];
    case Builtin::workgroup_id: return m.group_id()[axis];
    case Builtin::global_size: return grid.size[axis];
    case Builtin::global_offset: return grid.offset[axis];
    case Builtin::work_dim: return grid.dimensions;
    case Builtin::num_subgroups: return subgroups_in(m, m.num_lanes());
    case Builtin::num_enqueued_subgroups: return subgroups_in(m, lanes_in(grid.local));
    case Builtin::subgroup_size:
    case Builtin::subgroup_max_size: return m.subgroup_size();
    default: return 0;
  }
}

void run_uniform(Machine& m, const Step& step) {
  const uint64_t value = uniform_value(m, static_cast<Builtin>(step.imm[1]), step.imm[0]);
  with_size(step.dests[0].size, [&]<class T>(T) {
    T* results = m.lanes<T>(step.dests[0]);
    for (const unsigned lane : m.active()) results[lane] = static_cast<T>(value);
  });
}

uint64_t subgroup_id(const Machine& m, unsigned lane, unsigned /*component*/) { return lane / m.subgroup_size(); }
uint64_t subgroup_lane(const Machine& m, unsigned lane, unsigned /*component*/) { return lane % m.subgroup_size(); }

StepFunction step_for(const Decoder& d, Builtin builtin) {
  using enum Builtin;
  switch (builtin) {
    case local_invocation_id: return run_varying<local_id>;
    case global_invocation_id: return run_varying<global_id>;
    case local_invocation_index: return run_varying<local_index>;
    case global_linear_id: return run_varying<global_index>;
    case subgroup_id: return run_varying<interp::subgroup_id>;
    case subgroup_local_invocation_id: return run_varying<subgroup_lane>;
    case subgroup_eq_mask: return run_varying<lane_mask<false, true, false>>;
    case subgroup_ge_mask: return run_varying<lane_mask<false, true, true>>;
    case subgroup_gt_mask: return run_varying<lane_mask<false, false, true>>;
    case subgroup_le_mask: return run_varying<lane_mask<true, true, false>>;
    case subgroup_lt_mask: return run_varying<lane_mask<true, false, false>>;
    case subgroup_size:
      return d.statics.shader.environment == Environment::opencl ? run_varying<kernel_subgroup_size> : run_uniform;
    case num_workgroups:
    case workgroup_size:
    case enqueued_workgroup_size:
    case workgroup_id:
    case global_size:
    case global_offset:
    case work_dim:
    case num_subgroups:
    case num_enqueued_subgroups:
    case subgroup_max_size:
    case device_index: return run_uniform;
    default: d.unsupported(concat("the system value ", builtin));
  }
}

void run_clock(Machine& m, const Step& step) {
  const uint64_t now = std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
  for (const unsigned lane : m.active()) {
    m.set(step.dests[0], lane, now);
    m.set(step.dests[1], lane, now >> 32);
  }
}

}  // namespace

Regs emit_system_value(Decoder& d, Builtin builtin, Shape shape) {
  const StepFunction function = step_for(d, builtin);
  const bool is_mask = builtin >= Builtin::subgroup_eq_mask && builtin <= Builtin::subgroup_lt_mask;
  require(!shape.empty() && !shape.is_pointer() && shape.components <= (is_mask ? 4 : 3), "the system value ", builtin,
          " cannot have the shape ", shape);
  Regs value;
  for (uint64_t i = 0; i < shape.components; ++i) {
    // A 64-bit mask has two of the words in each component.
    const uint64_t component = is_mask && shape.bits == 64 ? 2 * i : i;
    value.push_back(d.compute(function, register_size(shape), {}, {component, static_cast<uint64_t>(builtin)}));
  }
  return value;
}

bool decode_system(Decoder& d, const Instr& instr) {
  if (instr.op == Op::shader_clock) {
    d.emit(run_clock, d.define(instr), {});
    return true;
  }
  if (!instr.is(OpProperty::system_value)) return false;
  d.define(instr, emit_system_value(d, system_value_of(instr.op), instr.shape));
  return true;
}

}  // namespace spinir::interp
