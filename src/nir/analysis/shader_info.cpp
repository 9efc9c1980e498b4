#include "spinir/nir/shader_info.h"

#include <algorithm>

#include "nir/lower/derefs.h"
#include "nir/lower/memory_access.h"
#include "nir/node_map.h"
#include "nir/op_ranges.h"

namespace spinir::nir {
namespace {

void note_operand(ShaderInfo& info, OperandKind kind, unsigned bits) {
  if (kind == OperandKind::float_) info.float_bit_sizes |= bits;
  if ((kind == OperandKind::int_ || kind == OperandKind::uint) && bits != 1) info.int_bit_sizes |= bits;
}

void note_alu(ShaderInfo& info, const Instr& alu) {
  // Packing only names bits.
  if (is_between(alu.op, Op::pack_64_2x32, Op::unpack_16_2x8)) return;
  note_operand(info, alu.info().dest.kind, alu.bit_size());
  for (unsigned i = 0; i < alu.info().num_srcs; ++i)
    note_operand(info, alu.info().srcs[i].kind, alu.src(i)->bit_size());
}

void note_slots(ShaderInfo& info, const Instr& instr) {
  const bool is_store = instr.shape.empty();
  if (const uint32_t builtin = *instr.find(Index::builtin)) {
    (is_store ? info.builtins_written : info.builtins_read).set(builtin);
    return;
  }
  auto& locations = is_store ? info.outputs_written : instr.op < Op::load_output ? info.inputs_read : info.outputs_read;
  const uint64_t first = *instr.find(Index::base);
  const uint64_t end = std::min<uint64_t>(first + *instr.find(Index::range), ShaderInfo::kMaxLocations);
  for (uint64_t slot = first; slot < end; ++slot) locations.set(slot);
}

void note_memory(ShaderInfo& info, const Instr& instr) {
  constexpr Modes kExternal = {Mode::ssbo, Mode::global, Mode::generic, Mode::atomic_counter};
  const Op op = instr.op;
  const bool is_image =
      is_between(op, Op::image_deref_load, Op::image_deref_order) || is_between(op, Op::image_load, Op::image_order);
  const bool is_atomic = instr.find(Index::semantics) && instr.num_srcs != 0;
  const bool writes = instr.shape.empty() || instr.find(Index::atomic_op);
  info.uses_images |= is_image;
  info.uses_atomics |= is_atomic;
  if (const auto access = LoweredAccess::of(instr)) {
    info.writes_memory |= writes && access->space <= Space::global;
  } else if (is_between(op, Op::load_deref, Op::deref_atomic_swap) || op == Op::cmat_store) {
    info.writes_memory |= writes && kExternal.contains(instr.src(op == Op::cmat_store ? 1 : 0)->mode());
  } else {
    info.writes_memory |= writes && is_image;
  }
}

void note_intrinsic(ShaderInfo& info, const Instr& instr) {
  const Op op = instr.op;
  if (instr.is(OpProperty::system_value)) info.builtins_read.set(static_cast<unsigned>(system_value_of(op)));
  if (instr.find(Index::builtin)) note_slots(info, instr);
  note_memory(info, instr);
  info.uses_derivatives |= is_between(op, Op::ddx, Op::ddy_coarse);
  info.uses_terminate |= op == Op::terminate;
  info.uses_demote |= op == Op::demote;
  info.uses_group_ops |= is_between(op, Op::elect, Op::exclusive_scan);
  info.uses_printf |= op == Op::printf || op == Op::debug_printf;
  if (is_between(op, Op::barrier, Op::barrier_wait))
    info.uses_control_barrier |= *instr.find(Index::execution_scope) != 0;
}

}  // namespace

ShaderInfo gather_info(const Shader& shader) {
  ShaderInfo info;
  info.shared_size = placed_size(shader, Mode::shared);
  info.scratch_size = placed_size(shader, Mode::shader_temp);
  info.constant_data_size = placed_size(shader, Mode::constant);
  info.task_payload_size = placed_size(shader, Mode::task_payload);
  for_each_instr(shader, [&](const Instr& instr) {
    info.uses_calls |= callee_of(instr) != nullptr;
    if (instr.kind() == OpKind::alu) note_alu(info, instr);
    if (instr.kind() == OpKind::intrinsic) note_intrinsic(info, instr);
    if (instr.kind() != OpKind::tex) return;
    info.uses_textures = true;
    info.uses_derivatives |= instr.is(OpProperty::convergent);
  });
  const auto asks_for_samples = [](const Variable* variable) { return switches_on_sample_shading(*variable); };
  const bool has_fragments = std::ranges::count(shader.entry_points, Stage::fragment, &EntryPoint::stage) != 0;
  info.uses_sample_shading = has_fragments && (info.reads(Builtin::sample_id) || info.reads(Builtin::sample_position) ||
                                               std::ranges::any_of(shader.variables, asks_for_samples));
  return info;
}

}  // namespace spinir::nir
