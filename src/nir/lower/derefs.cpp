#include "nir/lower/derefs.h"

#include <algorithm>

#include "spinir/util/error.h"

namespace spinir::nir {

void remove_dead_derefs(Function& function) {
  Arena scratch(function.shader.memory());
  const std::span<bool> used = scratch.array<bool>(function.num_instrs);
  const auto is_candidate = [](const Instr& instr) {
    return instr.is_deref() || instr.op == Op::null_ptr || instr.op == Op::undefined;
  };
  const auto mark_srcs = [&](const Instr& instr) {
    for (const Def* src : instr.srcs()) used[src->index] = true;
  };
  for (const Block& block : function.blocks()) {
    if (block.operand) used[block.operand->index] = true;
    for (const Instr& instr : block.instrs()) {
      if (!is_candidate(instr)) mark_srcs(instr);
    }
  }
  for (Block& block : function.blocks_reversed()) {
    for (Instr& instr : block.instrs_reversed()) {
      if (!is_candidate(instr)) continue;
      if (used[instr.index]) {
        mark_srcs(instr);
      } else {
        block.remove(&instr);
      }
    }
  }
}

void remove_dead_derefs(Shader& shader) {
  for (Function* function : shader.functions) remove_dead_derefs(*function);
}

bool is_opaque(const Type& type) { return type.kind >= TypeKind::image; }

void require_settled_layouts(const Shader& shader, Modes modes) {
  if (shader.open_constants.empty()) return;
  Arena scratch(shader.memory());
  TypeSearch is_open(scratch, [](const Type& type) {
    const auto has_open_offset = [](const Member& member) { return member.offset.open != nullptr; };
    return type.length.open || type.stride.open || std::ranges::any_of(type.members, has_open_offset);
  });
  const auto check = [&](Mode mode, const Type* type) {
    if (modes.contains(mode) && is_open(type))
      fail(ErrorCode::unsupported, "the layout of ", type, " depends on a specialisation constant that is still open");
  };
  for (const Variable* variable : shader.variables) check(variable->mode, variable->type);
  for_each_instr(shader, [&](const Instr& instr) {
    if (instr.is_deref()) check(instr.mode(), instr.type());
  });
}

bool TypeSearch::operator()(const Type* type) {
  if (test_(*type)) return true;
  if (type->is_leaf()) return false;
  if (const auto found = known_.find(type); found != known_.end()) return found->second;
  const auto holds = [&](const Member& member) { return (*this)(member.type); };
  const bool result = (type->element && (*this)(type->element)) || std::ranges::any_of(type->members, holds);
  return known_[type] = result;
}

const Type* Retyper::map(const Type* type) {
  if (const auto found = types_.find(type); found != types_.end()) return found->second;
  const Type* result = convert(type);
  return types_[type] = result;
}

const Type* Retyper::with_mapped_children(const Type* type) {
  if (!type->is(TypeKind::array) && !type->is(TypeKind::struct_) && !type->is(TypeKind::sampled_image)) return type;
  Type sketch = *type;
  if (type->element) sketch.element = map(type->element);
  const std::span<Member> members = scratch_.copy(type->members);
  for (Member& member : members) member.type = map(member.type);
  sketch.members = members;
  const bool is_same =
      sketch.element == type->element && std::ranges::equal(members, type->members, {}, &Member::type, &Member::type);
  return is_same ? type : shader_.types.intern(sketch);
}

const Constant* Retyper::convert(const Constant& value, const Type* type) {
  Constant sketch = value;
  sketch.type = type;
  return shader_.add_constant(sketch);
}

const Constant* Retyper::map(const Constant* value, const Type* type) {
  if (value->type == type) return value;
  const Constant*& known = constants_[{value, type}];
  if (known) return known;
  if (value->kind != ConstantKind::composite && value->kind != ConstantKind::splat)
    return known = convert(*value, type);
  Constant sketch = *value;
  const std::span<const Constant*> elements = scratch_.copy(value->elements);
  for (uint32_t i = 0; i < elements.size(); ++i) elements[i] = map(elements[i], type->child(i));
  sketch.type = type;
  sketch.elements = elements;
  return known = shader_.add_constant(sketch);
}

bool Retyper::retype(Variable& variable, Modes modes) {
  if (!modes.contains(variable.mode) || map(variable.type) == variable.type) return false;
  variable.type = map(variable.type);
  if (variable.initializer) variable.initializer = map(variable.initializer, variable.type);
  return true;
}

const Type* Retyper::new_type(const Instr& deref, Modes modes) {
  switch (deref.op) {
    case Op::deref_var: return deref.as<DerefVar>().variable()->type;
    case Op::deref_array: return deref.src(0)->type()->child(0);
    case Op::deref_struct: return deref.src(0)->type()->child(deref.as<DerefStruct>().member());
    case Op::deref_ptr_as_array: return deref.src(0)->type();
    default: return modes.contains(deref.mode()) ? map(deref.type()) : deref.type();
  }
}

bool Retyper::retype(Modes modes) {
  bool progress = false;
  for (Variable* variable : shader_.variables) progress |= retype(*variable, modes);
  for (Function* function : shader_.functions) {
    for (Variable* local : function->locals) progress |= retype(*local, modes);
  }
  for_each_instr(shader_, [&](Instr& instr) {
    if (!instr.is_deref()) return;
    const Type* type = new_type(instr, modes);
    progress |= type != instr.type();
    instr.set_type(type);
  });
  return progress;
}

}  // namespace spinir::nir
