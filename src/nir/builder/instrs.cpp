#include <array>
#include <bit>

#include "spinir/nir/builder.h"

namespace spinir::nir {

Instr* Builder::locate(Instr* instr) {
  function_->set_location(*instr, location);
  return instr;
}

Instr* Builder::emit(Op op, Shape shape, std::initializer_list<Def*> srcs, std::initializer_list<const void*> refs,
                     std::initializer_list<uint32_t> indices, std::span<Def* const> rest) {
  assert(refs.size() == op_info(op).num_refs);
  return emit_sized(op, shape, srcs, refs, op_info(op).num_indices, indices, rest);
}

Def* Builder::deref_var(Variable* variable) {
  return emit_sized(Op::deref_var, Shape::pointer(variable->mode), {}, {variable->type, variable}, 0, {});
}

Def* Builder::deref_array(Def* parent, Def* index) {
  return emit_sized(Op::deref_array, parent->shape, {parent, index}, {parent->type()->child(0)}, 0, {});
}

Def* Builder::deref_struct(Def* parent, uint32_t member) {
  return emit_sized(Op::deref_struct, parent->shape, {parent}, {parent->type()->members[member].type}, 1, {member});
}

Def* Builder::deref_child(Def* parent, uint32_t index) {
  return parent->type()->is(TypeKind::struct_) ? deref_struct(parent, index) : deref_array(parent, imm32(index));
}

Def* Builder::deref_ptr_as_array(Def* parent, Def* index, uint32_t stride) {
  return emit_sized(Op::deref_ptr_as_array, parent->shape, {parent, index}, {parent->type()}, 1, {stride});
}

Def* Builder::deref_cast(Def* pointer, const Type* type, Mode mode, uint32_t align) {
  return emit_sized(Op::deref_cast, Shape::pointer(mode), {pointer}, {type}, 1, {align});
}

Def* Builder::deref_sampled_image(Def* image, Def* sampler, const Type* type) {
  return emit_sized(Op::deref_sampled_image, Shape::pointer(Mode::uniform), {image, sampler}, {type}, 0, {});
}

Instr* Builder::call(Function* callee, std::span<Def* const> arguments) {
  return emit(Op::call, callee->return_type->shape, {}, {callee}, {}, arguments);
}

Def* Builder::tex(Op op, Shape shape, const Type* image, std::span<const TexOperand> operands,
                  const Tex::Indices& indices) {
  uint32_t present = 0;
  for (const auto& [kind, def] : operands) present |= def ? static_cast<uint32_t>(kind) : 0;
  std::array<Def*, 32> sorted;
  for (const auto& [kind, def] : operands) {
    if (def) sorted[std::countr_zero(static_cast<uint32_t>(kind))] = def;
  }
  size_t count = 0;
  for (uint32_t rest = present; rest != 0; rest &= rest - 1) sorted[count++] = sorted[std::countr_zero(rest)];
  return emit(op, shape, {}, {image},
              {present, static_cast<uint32_t>(indices.dest_type), indices.component, indices.sparse ? 1U : 0U},
              std::span(sorted).first(count));
}

}  // namespace spinir::nir
