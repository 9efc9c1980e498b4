#include <algorithm>

#include "nir/opt/sweep.h"

namespace spinir::nir::opt {
namespace {

constexpr unsigned kMaxDenseDepth = 4;
constexpr size_t kMaxDenseMembers = 32;

// Whether every byte belongs to a number. The recursion is as deep as the type, which the caller has bounded.
bool is_dense(const Type& type) {
  if (type.is_scalar_or_vector()) return type.size * 8 == type.shape.bits * type.shape.components;
  if (type.is(TypeKind::array))
    return type.length.value != 0 && !type.length.open && type.step() == type.element->size && is_dense(*type.element);
  if (!type.is(TypeKind::struct_) || type.members.size() > kMaxDenseMembers) return false;
  uint32_t end = 0;
  for (const Member& member : type.members) {
    if (member.offset.value != end || !is_dense(*member.type)) return false;
    end += member.type->size;
  }
  return end == type.size;
}

Def* without_cast(Def* deref) {
  return deref->op == Op::deref_cast && deref->src(0)->is_deref() ? deref->src(0) : deref;
}

}  // namespace

void Sweep::visit_deref(Instr& deref) {
  if (deref.op == Op::deref_cast) {
    has_generic_casts_ |= deref.mode() == Mode::generic;
    simplify_cast(deref);
    if (deref.op == Op::alias) return;
  } else if (deref.op == Op::deref_ptr_as_array && deref.src(1)->as_constant() == 0U) {
    if (deref.mode() == Mode::function_temp) optimizer_.triggers |= Trigger::variables;
    return replace(deref, deref.src(0));
  } else if (deref.mode() == Mode::generic && step_in_specific_mode(deref)) {
    return;
  }
  share(deref);
}

void Sweep::simplify_cast(Instr& cast) {
  const Def* parent = cast.src(0);
  if (parent->op == Op::deref_cast && parent->as<DerefCast>().align() == 0 &&
      (parent->src(0)->shape == parent->shape || parent->src(0)->shape == cast.shape)) {
    cast.flags |= parent->flags & InstrFlags::non_uniform;
    cast.srcs()[0] = resolve(parent->src(0));
    optimizer_.changed = true;
  }
  if (!is_trivial_cast(cast)) return;
  if ((modes_of(cast.mode()) & kPrivateModes) != 0) optimizer_.triggers |= Trigger::variables;
  replace(cast, cast.src(0));
}

// Says whether the intrinsic only undoes another.
bool Sweep::undo_conversion(Instr& instr) {
  const Def* pointer = instr.src(0);
  if (pointer->op == Op::deref_cast && pointer->src(0)->shape == pointer->shape) pointer = pointer->src(0);
  if (pointer->op != Op::int_to_ptr || pointer->mode() != Mode::global || pointer->src(0)->shape != instr.shape ||
      instr.bit_size() > optimizer_.shader.types.pointer_bits)
    return false;
  replace(instr, pointer->src(0));
  return true;
}

// The same deref in the mode that a generic one was cast from, where that can be seen.
Def* Sweep::specific(Instr& user, Def* deref) {
  if (deref->op != Op::deref_cast || deref->src(0)->mode() == Mode::generic || !does(Step::forward)) return deref;
  Def* pointer = deref->src(0);
  optimizer_.changed = true;
  return add(builder(user).deref_cast(pointer, deref->type(), pointer->mode(), deref->as<DerefCast>().align()));
}

// Moves a cast to generic past a step, towards the access that can then do without it.
bool Sweep::step_in_specific_mode(Instr& step) {
  Def* parent = specific(step, step.src(0));
  if (parent == step.src(0)) return false;
  Builder b = builder(step);
  Def* direct = b.insert(function_.copy_instr(step));
  direct->srcs()[0] = parent;
  direct->shape = parent->shape;
  replace(step, add(b.deref_cast(add(direct), step.type(), Mode::generic)));
  return true;
}

void Sweep::access_in_specific_modes(Instr& access) {
  const unsigned num_derefs = access.op == Op::copy_deref || access.op == Op::memcpy_deref ? 2 : 1;
  for (Def*& deref : access.srcs().first(num_derefs)) {
    if (deref->mode() == Mode::generic) deref = specific(access, deref);
  }
}

// Compilers of OpenCL C copy a struct as bytes. Says whether this was such a copy.
bool Sweep::give_copy_a_type(MemcpyDeref& copy) {
  Def* dest = without_cast(copy.dest());
  Def* source = without_cast(copy.source());
  const Type& type = *dest->type();
  if (source->type() != &type || copy.size()->as_constant() != type.size || type.depth > kMaxDenseDepth ||
      !is_dense(type))
    return false;
  // An alignment of zero promised that of a byte.
  add(builder(copy).copy_deref(dest, source,
                               {copy.access(), std::max(copy.align(), 1U), copy.memory_scope(), copy.src_access(),
                                std::max(copy.src_align(), 1U), copy.src_scope()}));
  remove(copy);
  return true;
}

}  // namespace spinir::nir::opt
