#include <algorithm>

#include "backend/ptx/convergence.h"
#include "backend/ptx/lowering.h"
#include "backend/ptx/native.h"
#include "nir/builder/formula.h"
#include "nir/lower/derefs.h"
#include "nir/lower/scalarize.h"
#include "nir/lower/workgroup_ops.h"
#include "nir/op_ranges.h"
#include "spinir/nir/lower_ops.h"
#include "spinir/nir/rewrite.h"

namespace spinir::backend::ptx {

using namespace nir;

namespace {

using namespace formula;  // NOLINT(google-build-using-namespace)

constexpr SubgroupOptions kFromBallotAndShuffle{.subgroup_size = kWarpSize,
                                                .to_scalar = true,
                                                .to_32bit = true,
                                                .vote = true,
                                                .elect = true,
                                                .masks = true,
                                                .ballot_ops = true,
                                                .relative_shuffle = true,
                                                .quad = true,
                                                .reductions = true};

bool combines(const Instr& instr) { return is_between(instr.op, Op::reduce, Op::exclusive_scan); }

uint32_t width_of(const Instr& reduce) {
  const uint32_t cluster = reduce.as<Reduce>().cluster_size();
  return cluster == 0 ? kWarpSize : std::min(cluster, kWarpSize);
}

Var butterfly(Builder& b, Op op, Var value, uint32_t width) {
  for (uint32_t distance = 1; distance < width; distance *= 2) {
    const Var other(b, b.shuffle_xor(value.def(), b.imm32(distance)));
    value = Alu{op}(value, other);
  }
  return value;
}

Var scan(Builder& b, Op op, Var value, bool is_exclusive) {
  const Var lane(b, b.load_subgroup_local_invocation_id());
  for (uint32_t distance = 1; distance < kWarpSize; distance *= 2) {
    const Var lower(b, b.shuffle_up(value.def(), b.imm32(distance)));
    value = bcsel(ilt(lane, distance), value, Alu{op}(lower, value));
  }
  if (!is_exclusive) return value;
  const Var previous(b, b.shuffle_up(value.def(), b.imm32(1)));
  const Var identity(b, b.imm(value.bits(), identity_of(op, value.bits())));
  return bcsel(ieq(lane, 0), identity, previous);
}

Def* in_whole_warp(Builder& b, const Instr& instr) {
  const auto op = index_of<Op>(instr, Index::reduction_op);
  const Var value(b, instr.src(0));
  if (instr.op == Op::reduce) return butterfly(b, op, value, width_of(instr)).def();
  return scan(b, op, value, instr.op == Op::exclusive_scan).def();
}

/// Empty if redux cannot do it.
std::string_view redux_form(const Instr& instr) {
  if (instr.op != Op::reduce || instr.bit_size() != 32 || width_of(instr) != kWarpSize) return "";
  switch (index_of<Op>(instr, Index::reduction_op)) {
    case Op::iadd: return "add.u32";
    case Op::imin: return "min.s32";
    case Op::umin: return "min.u32";
    case Op::imax: return "max.s32";
    case Op::umax: return "max.u32";
    case Op::iand: return "and.b32";
    case Op::ior: return "or.b32";
    case Op::ixor: return "xor.b32";
    default: return "";
  }
}

/// By the index of each instruction of the entry point: whether it combines values, and all 32 threads are sure to.
std::span<bool> find_whole(const Shader& shader, Arena& scratch) {
  Function& entry = *shader.entry_point().function;
  const std::span<bool> is_whole = scratch.array<bool>(entry.num_instrs);
  const Convergence convergence(entry, scratch);
  for (const Block& block : entry.blocks()) {
    for (const Instr& instr : block.instrs()) is_whole[instr.index] = combines(instr) && convergence.is_whole(block);
  }
  return is_whole;
}

// The shared pass visits the active threads one by one. A whole warp needs only five steps.
void add_fast_reductions(Shader& shader, uint32_t sm, bool has_whole_warps) {
  Arena scratch(shader.memory());
  const std::span<bool> is_whole = has_whole_warps ? find_whole(shader, scratch) : std::span<bool>();
  const Function* entry = shader.entry_point().function;
  Natives natives(shader);
  rewrite(shader, [&](Builder& b, Instr& instr) -> Def* {
    if (!combines(instr)) return nullptr;
    if (const std::string_view form = redux_form(instr); !form.empty() && sm >= kAmpere) {
      return make_vector(b, instr.num_components(), [&](unsigned i) {
        return natives.emit(b, concat("redux.sync.", form, " %0, %1, %mask"), 32, {b.channel(instr.src(0), i)});
      });
    }
    if (&b.function() == entry && instr.index < is_whole.size() && is_whole[instr.index])
      return in_whole_warp(b, instr);
    const Var active(b, b.ballot(b.imm_bool(true)));
    b.push_if(Var(ieq(active[0], UINT32_MAX)).def());
    Def* fast = in_whole_warp(b, instr);
    b.next_arm();
    Def* general = b.insert(b.function().copy_instr(instr));
    b.pop();
    return b.if_phi(fast, general);
  });
}

// Shows the optimiser that three words of a ballot are zero.
void narrow_ballots(Shader& shader) {
  rewrite(shader, [](Builder& b, Ballot& ballot) -> Def* {
    Def* bits = b.ballot(ballot.src(0));
    Def* zero = b.imm32(0);
    return b.vec({{bits, 0}, zero, zero, zero});
  });
}

}  // namespace

void lower_warp_ops(Shader& shader, uint32_t sm, bool has_whole_warps) {
  bool has_reductions = false;
  for_each_instr(shader, [&](const Instr& instr) { has_reductions |= combines(instr); });
  if (has_reductions) add_fast_reductions(shader, sm, has_whole_warps);
  lower_subgroups(shader, kFromBallotAndShuffle);
  narrow_ballots(shader);
}

}  // namespace spinir::backend::ptx
