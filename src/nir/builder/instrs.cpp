#include <algorithm>
#include <bit>

#include "spinir/nir/builder.h"

namespace spinir::nir {
namespace {

// Derefs are the commonest instructions, so they do not go through emit().
Def* new_deref(Function& function, Op op, Mode mode, std::initializer_list<Def*> srcs, const Type* type,
               unsigned words) {
  Def* deref = function.create_instr(op, Shape::pointer(mode), srcs.size(), words);
  std::ranges::copy(srcs, deref->srcs().begin());
  deref->set_type(type);
  return deref;
}

Def* with_index(Def* deref, uint32_t index) {
  auto* words = reinterpret_cast<uint32_t*>(&deref->payload()[1]);
  words[0] = index;
  words[1] = 0;
  return deref;
}

}  // namespace

Instr* Builder::emit(Op op, Shape shape, std::initializer_list<Def*> srcs, std::initializer_list<const void*> refs,
                     std::initializer_list<uint32_t> indices, std::span<Def* const> rest) {
  const OpInfo& info = op_info(op);
  const unsigned index_words = (info.num_indices + 1) / 2;
  Instr* instr = function_->create_instr(op, shape, srcs.size() + rest.size(), info.num_refs + index_words);
  // The counts are tiny, and these loops beat calls to memcpy.
  Def** src = instr->srcs().data();
  for (Def* def : srcs) *src++ = def;
  for (Def* def : rest) *src++ = def;
  void** ref = instr->refs();
  for (const void* target : refs) *ref++ = const_cast<void*>(target);
  auto* words = reinterpret_cast<uint32_t*>(ref);
  for (unsigned i = 0; i < 2 * index_words; ++i) words[i] = i < indices.size() ? indices.begin()[i] : 0;
  return insert(instr);
}

Def* Builder::deref_var(Variable* variable) {
  Def* deref = new_deref(*function_, Op::deref_var, variable->mode, {}, variable->type, 2);
  deref->refs()[1] = variable;
  return insert(deref);
}

Def* Builder::deref_array(Def* parent, Def* index) {
  return insert(new_deref(*function_, Op::deref_array, parent->mode(), {parent, index}, parent->type()->child(0), 1));
}

Def* Builder::deref_struct(Def* parent, uint32_t member) {
  const Type* type = parent->type()->members[member].type;
  return insert(with_index(new_deref(*function_, Op::deref_struct, parent->mode(), {parent}, type, 2), member));
}

Def* Builder::deref_child(Def* parent, uint32_t index) {
  return parent->type()->is(TypeKind::struct_) ? deref_struct(parent, index) : deref_array(parent, imm32(index));
}

Def* Builder::deref_ptr_as_array(Def* parent, Def* index, uint32_t stride) {
  Def* deref = new_deref(*function_, Op::deref_ptr_as_array, parent->mode(), {parent, index}, parent->type(), 2);
  return insert(with_index(deref, stride));
}

Def* Builder::deref_cast(Def* pointer, const Type* type, Mode mode, uint32_t align) {
  return insert(with_index(new_deref(*function_, Op::deref_cast, mode, {pointer}, type, 2), align));
}

Def* Builder::deref_sampled_image(Def* image, Def* sampler, const Type* type) {
  return insert(new_deref(*function_, Op::deref_sampled_image, Mode::uniform, {image, sampler}, type, 1));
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
