#include "vtn/operands.h"

// SPV_INTEL_subgroups and SPV_AMD_shader_ballot, in terms of the portable subgroup intrinsics.
namespace spinir::vtn {
namespace {

Def* max_size(Translator& t) { return t.is_kernel() ? t.b.load_subgroup_max_size() : t.b.load_subgroup_size(); }

/// The value at `index` of two subgroups' values, laid end to end.
Def* shuffle_pair(Translator& t, Def* low, Def* high, Def* index, Def* size) {
  Def* is_low = t.b.ult(index, size);
  Def* lane = t.b.bcsel(is_low, index, t.b.isub(index, size));
  Def* from_low = t.b.shuffle(low, lane);
  return t.b.bcsel(is_low, from_low, t.b.shuffle(high, lane));
}

/// Calls `access(i, deref, how)` for each component of a block, which the subgroup's invocations hold in turn.
template <class Visit>
void each_block_element(Translator& t, Id pointer_id, const Type* type, Visit access) {
  require(type->is_scalar_or_vector(), "a block must be a scalar or vector, not ", type);
  const Type* scalar = nir::scalar_type(type->base);
  const Value& pointer = t.pointer(pointer_id);
  Def* start = t.deref(pointer, scalar);
  t.require_same_type(start->type(), scalar);
  Def* size = max_size(t);
  Def* index = t.b.load_subgroup_local_invocation_id();
  for (unsigned i = 0; i < type->shape.components; ++i) {
    if (i != 0) index = t.b.iadd(index, size);
    access(i, t.b.deref_ptr_as_array(start, index), MemoryOperands{access_of(t, pointer)});
  }
}

Def* swizzle_pattern(Translator& t, Id id, unsigned components) {
  return t.b.u2u(first_components(t, t.integer(id).def, components, "the pattern"), 32);
}

Def* shuffle_or_zero(Translator& t, Def* value, Def* lane) {
  Def* shuffled = t.b.shuffle(value, lane);
  Def* is_active = t.b.ballot_bitfield_extract(t.b.ballot(t.b.imm_bool(true)), lane);
  return t.b.bcsel(is_active, shuffled, t.b.imm(value->shape, 0));
}

}  // namespace

void handle(Translator& t, OneOf<spv::SubgroupShuffleINTEL, spv::SubgroupShuffleXorINTEL> op) {
  Def* value = carried(t, op, op.data_());
  Def* which = t.uint32(op.invocation_id());
  t.define(op, op.is<spv::SubgroupShuffleINTEL>() ? t.b.shuffle(value, which) : t.b.shuffle_xor(value, which));
}

void handle(Translator& t, OneOf<spv::SubgroupShuffleDownINTEL, spv::SubgroupShuffleUpINTEL> op) {
  Def* low = carried(t, op, op.current());
  Def* high = carried(t, op, op.next_());
  Def* size = max_size(t);
  Def* delta = t.uint32(op.delta());
  if (op.is<spv::SubgroupShuffleUpINTEL>()) delta = t.b.isub(size, delta);
  Def* index = t.b.iadd(t.b.load_subgroup_local_invocation_id(), delta);
  t.define(op, shuffle_pair(t, low, high, index, size));
}

void handle(Translator& t, spv::SubgroupBlockReadINTEL op) {
  const Type* type = t.type(op.result_type());
  std::array<nir::AluSrc, nir::kMaxComponents> components;
  each_block_element(t, op.ptr(), type, [&](unsigned i, Def* deref, const MemoryOperands& how) {
    components[i] = t.load(deref, deref->type(), how).def;
  });
  t.define(op, t.b.vec(std::span(components).first(type->shape.components)));
}

void handle(Translator& t, spv::SubgroupBlockWriteINTEL op) {
  const Value& data = t.value(op.data_());
  each_block_element(t, op.ptr(), data.type, [&](unsigned i, Def* deref, const MemoryOperands& how) {
    t.store(deref, Value(deref->type(), t.b.channel(data.def, i)), how);
  });
}

void handle(Translator& t, spv::amd_ballot::SwizzleInvocationsAMD op) {
  Def* value = carried(t, op, op.data_());
  Def* offsets = swizzle_pattern(t, op.offset(), 4);
  Def* self = t.b.load_subgroup_local_invocation_id();
  Def* place = t.b.iand(self, t.b.imm32(3));
  Def* first = t.b.isub(self, place);
  t.define(op, shuffle_or_zero(t, value, t.b.iadd(first, t.b.vector_extract(offsets, place))));
}

void handle(Translator& t, spv::amd_ballot::SwizzleInvocationsMaskedAMD op) {
  Def* value = carried(t, op, op.data_());
  Def* masks = swizzle_pattern(t, op.mask(), 3);
  // The masks act within a group of 32.
  Def* kept = t.b.ior({masks, 0}, t.b.imm32(~31U));
  Def* lane = t.b.iand(t.b.load_subgroup_local_invocation_id(), kept);
  t.define(op, shuffle_or_zero(t, value, t.b.ixor(t.b.ior(lane, {masks, 1}), {masks, 2})));
}

void handle(Translator& t, spv::amd_ballot::WriteInvocationAMD op) {
  Def* own = carried(t, op, op.input_value());
  Def* written = carried(t, op, op.write_value());
  Def* index = t.uint32(op.invocation_index());
  t.define(op, t.b.bcsel(t.b.ieq(t.b.load_subgroup_local_invocation_id(), index), written, own));
}

void handle(Translator& t, spv::amd_ballot::MbcntAMD op) {
  // The specification says 32 bits, and glslang passes 64.
  Def* halves = t.b.unpack_64_2x32(t.b.u2u(t.int_scalar(op.mask()), 64));
  Def* zero = t.b.imm32(0);
  define_integer(t, op, t.b.ballot_bit_count_exclusive(t.b.vec({{halves, 0}, {halves, 1}, zero, zero})));
}

}  // namespace spinir::vtn
