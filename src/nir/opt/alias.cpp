#include "nir/opt/alias.h"

#include <algorithm>
#include <array>

#include "nir/opt/passes.h"

namespace spinir::nir::opt {
namespace {

constexpr Modes kBufferModes = modes_of(Mode::ssbo, Mode::global);
constexpr Modes kGenericModes = kPrivateModes | kBufferModes | modes_of(Mode::shared, Mode::generic);
constexpr unsigned kMaxSteps = 16;

/// The members and elements that lead from `root` to a deref, the last one first.
struct Path {
  explicit Path(const Def* deref) : root(deref) {
    for (; is_step(*root) && size < kMaxSteps; root = root->src(0)) steps[size++] = root;
  }
  const Def& step(unsigned i) const { return *steps[size - 1 - i]; }

  const Def* root;
  std::array<const Def*, kMaxSteps> steps;
  unsigned size = 0;
};

/// An index as a def plus a constant. The def is null for a constant.
struct Offset {
  const Def* base = nullptr;
  int64_t constant = 0;
};

Offset offset_of(const Def* index) {
  const unsigned bits = index->bit_size();
  if (index->op == Op::load_const) return {nullptr, sign_extend(index->value(), bits)};
  if (index->op == Op::iadd && index->src(0)->num_components() == 1 && index->src(1)->op == Op::load_const)
    return {index->src(0), sign_extend(index->src(1)->value(index->swizzle(1)[0]), bits)};
  return {index, 0};
}

Overlap compare_offsets(Offset a, Offset b) {
  if (a.base != b.base) return Overlap::unknown;
  return a.constant == b.constant ? Overlap::covers : Overlap::none;
}

Overlap compare_steps(const Def& a, const Def& b) {
  if (a.op == Op::deref_array) return compare_offsets(offset_of(a.src(1)), offset_of(b.src(1)));
  return a.as<DerefStruct>().member() == b.as<DerefStruct>().member() ? Overlap::covers : Overlap::none;
}

// Two elements of an array of descriptors may be one buffer.
bool picks_descriptor(const Def& step) {
  return step.op == Op::deref_array && step.mode() == Mode::ssbo && !step.type()->is_leaf() &&
         has(step.type()->without_arrays()->flags, TypeFlags::block) && !has(origin_of(&step).access, Access::restrict);
}

Overlap compare_paths(const Path& a, const Path& b) {
  Overlap result = a.size <= b.size ? Overlap::covers : Overlap::unknown;
  for (unsigned i = 0; i < std::min(a.size, b.size); ++i) {
    const Overlap here = compare_steps(a.step(i), b.step(i));
    if (here == Overlap::covers) continue;
    if (picks_descriptor(a.step(i))) return Overlap::unknown;
    if (here == Overlap::none) return here;
    result = here;
  }
  return result;
}

// Whether the two are different whole elements, counted from one pointer.
bool are_distinct_elements(const Def* a, const Def* b) {
  const auto is_element = [](const Def* deref) {
    return deref->op == Op::deref_ptr_as_array && deref->mode() != Mode::ssbo &&
           (deref->as<DerefPtrAsArray>().stride() == 0 || deref->as<DerefPtrAsArray>().stride() == deref->type()->size);
  };
  const auto start = [&](const Def* deref) { return is_element(deref) ? deref->src(0) : deref; };
  const auto offset = [&](const Def* deref) { return is_element(deref) ? offset_of(deref->src(1)) : Offset{}; };
  return start(a) == start(b) && a->type()->leaves != kManyLeaves &&
         compare_offsets(offset(a), offset(b)) == Overlap::none;
}

bool are_distinct(const Variable& a, const Variable& b) {
  if (&a == &b) return false;
  if (a.mode != b.mode) return true;
  switch (a.mode) {
    case Mode::function_temp:
    case Mode::shader_temp:
    case Mode::shader_out:
    case Mode::global: return true;
    case Mode::shared: return !has(a.type->flags & b.type->flags, TypeFlags::block);
    case Mode::ssbo:
      // Declaring one binding with two types is how shaders reinterpret a buffer.
      return has(a.decorations.access | b.decorations.access, Access::restrict) &&
             (a.decorations.get(Field::binding) != b.decorations.get(Field::binding) ||
              a.decorations.get(Field::descriptor_set) != b.decorations.get(Field::descriptor_set));
    default: return false;
  }
}

bool are_distinct_objects(const Function& function, const Def* a, const Def* b) {
  const auto is_restrict = [&](const Def* param) {
    return has(function.params[param->as<LoadParam>().param_idx()].decorations.access, Access::restrict);
  };
  if (a->op == Op::deref_var && b->op == Op::deref_var)
    return are_distinct(*a->as<DerefVar>().variable(), *b->as<DerefVar>().variable());
  if (a->op != Op::load_param) std::swap(a, b);
  if (a->op != Op::load_param) return false;
  if (b->op == Op::deref_var) return b->mode() == Mode::function_temp || is_restrict(a);
  return b->op == Op::load_param && a->as<LoadParam>().param_idx() != b->as<LoadParam>().param_idx() &&
         (is_restrict(a) || is_restrict(b));
}

}  // namespace

Modes overlapping_modes(Mode mode) {
  if (mode == Mode::generic) return kGenericModes;
  const Modes own = modes_of(mode);
  return own | ((own & kBufferModes) != 0 ? kBufferModes : 0) |
         ((own & kGenericModes) != 0 ? modes_of(Mode::generic) : 0);
}

Modes modes_written(const Instr& instr) {
  if (instr.op == Op::store_deref || instr.op == Op::copy_deref || instr.op == Op::memcpy_deref) {
    const bool orders_reads =
        instr.op != Op::store_deref && has(Access(*instr.find(Index::src_access)), kOrderedAccess);
    return overlapping_modes(instr.src(0)->mode()) | (orders_reads ? overlapping_modes(instr.src(1)->mode()) : 0);
  }
  if (instr.op == Op::assume) return 0;
  if (callee_of(instr)) return ~Modes{0};
  // Other shaders of a ray pipeline write only the payload that they are given.
  Modes modes =
      ~(kPrivateModes | modes_of(Mode::ray_payload, Mode::ray_payload_in, Mode::callable_data, Mode::callable_data_in));
  if (instr.op == Op::image_deref_store) modes = kBufferModes | modes_of(Mode::tile_image);
  if (instr.op >= Op::rq_initialize && instr.op <= Op::rq_confirm_intersection) modes = 0;
  for (const Def* src : instr.srcs()) {
    if (src->shape.is_pointer()) modes |= overlapping_modes(src->mode());
  }
  return modes;
}

Origin origin_of(const Def* deref) {
  Access access = Access::none;
  for (; is_step(*deref); deref = deref->src(0)) {
    if (const auto* step = deref->try_as<DerefStruct>())
      access |= step->parent()->type()->members[step->member()].decorations->access;
  }
  if (deref->op != Op::deref_var) return {nullptr, access};
  Variable* variable = deref->as<DerefVar>().variable();
  return {variable, access | variable->decorations.access};
}

const Def* object_of(const Def* pointer) {
  for (unsigned i = 0; i < kMaxSteps && pointer->op >= Op::deref_array && pointer->op <= Op::deref_cast; ++i)
    pointer = pointer->src(0);
  return pointer;
}

bool has_constant_path(const Def* deref) {
  for (; is_step(*deref); deref = deref->src(0)) {
    if (deref->op == Op::deref_struct) continue;
    const Number length = deref->src(0)->type()->length;
    if (length.open || deref->src(1)->as_constant().value_or(UINT64_MAX) >= length.value) return false;
  }
  return deref->op == Op::deref_var;
}

bool is_trivial_cast(const Instr& cast) {
  const Def* parent = cast.src(0);
  return parent->is_deref() && parent->shape == cast.shape && parent->type() == cast.type() &&
         (cast.as<DerefCast>().align() == 0 || cast.mode() == Mode::function_temp);
}

Overlap overlap(const Function& function, const Def* first, const Def* second) {
  if (first == second) return Overlap::covers;
  if (first->shape != second->shape && (overlapping_modes(first->mode()) & modes_of(second->mode())) == 0)
    return Overlap::none;
  if (is_step(*first) && is_step(*second) && first->src(0) == second->src(0) && !picks_descriptor(*first))
    return compare_steps(*first, *second);
  const Path a(first);
  const Path b(second);
  if (a.root == b.root) return compare_paths(a, b);
  if (are_distinct_objects(function, object_of(a.root), object_of(b.root))) return Overlap::none;
  return are_distinct_elements(a.root, b.root) ? Overlap::none : Overlap::unknown;
}

}  // namespace spinir::nir::opt
