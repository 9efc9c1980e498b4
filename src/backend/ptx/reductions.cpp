#include <algorithm>

#include "backend/ptx/lowering.h"
#include "nir/builder/formula.h"
#include "nir/op_ranges.h"
#include "spinir/nir/rewrite.h"

namespace spinir::backend::ptx {

using namespace nir;

namespace {

using namespace formula;  // NOLINT(google-build-using-namespace)

bool starts_from_zero(Op op) {
  return op == Op::iadd || op == Op::fadd || op == Op::ior || op == Op::ixor || op == Op::umax;
}

Var butterfly(Builder& b, Op op, Var value, uint32_t cluster) {
  const uint32_t width = cluster == 0 ? kWarpSize : std::min(cluster, kWarpSize);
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
  const Var zero(b, b.imm(value.bits(), 0));
  return bcsel(ieq(lane, 0), zero, previous);
}

}  // namespace

bool add_full_warp_reductions(Shader& shader) {
  return rewrite(shader, [](Builder& b, Instr& instr) -> Def* {
    if (!is_between(instr.op, Op::reduce, Op::exclusive_scan)) return nullptr;
    const auto op = index_of<Op>(instr, Index::reduction_op);
    const bool is_exclusive = instr.op == Op::exclusive_scan;
    if (is_exclusive && !starts_from_zero(op)) return nullptr;
    const Var value(b, instr.src(0));
    const Var active(b, b.ballot(b.imm_bool(true)));
    b.push_if(Var(ieq(active[0], UINT32_MAX)).def());
    const Var fast = instr.op == Op::reduce ? butterfly(b, op, value, instr.as<Reduce>().cluster_size())
                                            : scan(b, op, value, is_exclusive);
    b.next_arm();
    Def* general = b.insert(b.function().copy_instr(instr));
    b.pop();
    return b.if_phi(fast.def(), general);
  });
}

}  // namespace spinir::backend::ptx
