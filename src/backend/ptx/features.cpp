// What the back end refuses before it lowers anything, so that the message has the user's word for it.
#include "backend/ptx/lowering.h"
#include "nir/lower/derefs.h"
#include "nir/op_ranges.h"

namespace spinir::backend::ptx {

using namespace nir;

namespace {

constexpr uint32_t kDeepestBlock = 64;

struct MissingFamily {
  Op first;
  Op last;
  std::string_view name;
};

constexpr std::array<MissingFamily, 4> kMissingFamilies = {{
    {Op::barrier_arrive, Op::barrier_wait, "split barriers"},
    {Op::ddx, Op::ddy_coarse, "derivatives"},
    {Op::rq_initialize, Op::rq_load, "ray queries"},
    {Op::allocate_node_payloads, Op::finish_writing_node_payload, "work graphs"},
}};

bool is_device_address(Mode mode) { return mode == Mode::global || mode == Mode::constant || mode == Mode::generic; }

void check(const Shader& shader, const Instr& instr) {
  if (instr.kind() == OpKind::alu) return;
  for (const MissingFamily& family : kMissingFamilies) {
    if (is_between(instr.op, family.first, family.last)) refuse(family.name, " (", instr.op, ")");
  }
  if (instr.op == Op::buffer_pointer) refuse("descriptor heaps");
  if (instr.op == Op::int_to_ptr && shader.types.pointer_bits == 32 && is_device_address(instr.mode()))
    refuse("making a pointer from a 32-bit address");
  if (const auto* call = instr.try_as<Call>(); call && !call->callee()->has_body())
    fail(ErrorCode::not_found, "the function '", call->callee()->name, "' is imported, and nothing defines it");
}

void check(const EntryPoint& entry) {
  if (entry.stage != Stage::compute && entry.stage != Stage::kernel) refuse("the ", entry.stage, " stage");
  const ModeSetting* subgroup = entry.find(ExecutionMode::subgroup_size);
  if (subgroup && subgroup->operands[0]->value != kWarpSize) refuse("subgroups of ", subgroup->operands[0]->value);
  const auto size = entry.workgroup_size();
  if (!size) return;
  const auto [x, y, z] = *size;
  require(x != 0 && y != 0 && z != 0, "a workgroup cannot be empty");
  if (z > kDeepestBlock || uint64_t{x} * y > kMostThreads / z)
    fail(ErrorCode::limit, "a workgroup of ", x, "x", y, "x", z, " is past the limit of ", kMostThreads,
         " invocations, ", kDeepestBlock, " deep");
}

}  // namespace

void check_features(const Shader& shader) {
  check(shader.entry_point());
  for_each_instr(shader, [&](const Instr& instr) { check(shader, instr); });
}

}  // namespace spinir::backend::ptx
