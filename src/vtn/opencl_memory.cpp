// The functions of OpenCL.std that reach memory, and asynchronous copies.

#include "mapping/mapping.h"
#include "vtn/builtin.h"

namespace spinir::vtn {
namespace {

using Std = spv::opencl::Op;

// The place of a vector that lies `offset` vectors into an array of its components.
struct VectorPlace {
  Def* deref;
  MemoryOperands how;
};

// An aligned vector of three has the room of four.
VectorPlace vector_place(Translator& t, Id offset_id, Id pointer_id, const Type* type, bool is_aligned) {
  const Type* component = nir::scalar_type(type->base);
  require(type->base != BaseType::bool_, "the data must be numbers");
  const Value& pointer = t.pointer(pointer_id);
  Def* base = t.deref(pointer, component);
  t.require_same_type(base->type(), component);
  const unsigned count = type->shape.components;
  const unsigned room = is_aligned ? std::bit_ceil(count) : count;
  const Var offset = Var(t.b, t.int_scalar(offset_id)).converted(Op::u2u, t.types.pointer_bits);
  Def* first = t.b.deref_ptr_as_array(base, room == 1 ? offset.def() : Var(imul(offset, room)).def());
  return {count == 1 ? first : t.b.deref_cast(first, type),
          {.access = pointer.access, .align = (is_aligned ? room : 1) * component->size}};
}

const Type* halves_like(const Type* type) { return nir::vector_type(BaseType::float16, type->shape.components); }

nir::Rounding rounding_of(spv::FPRoundingMode mode) {
  const auto rounding = mapping::to_rounding(mode);
  require(rounding.has_value(), "the rounding mode is unknown");
  return *rounding;
}

nir::Scope copying_scope(Translator& t, Id execution) {
  const nir::Scope scope = t.scope(execution);
  require(scope == nir::Scope::workgroup || scope == nir::Scope::subgroup, "the scope must be Workgroup or Subgroup");
  return scope;
}

// Emits `copy(dest_index, source_index)` for this invocation's share of the elements, and defines the event. The
// stride applies to the side that is in global memory.
template <class View, class Copy>
void copy_in_group(Translator& t, View op, Def* dest, Def* source, const Var& local_stride, Copy copy) {
  const bool is_gather = dest->mode() == Mode::shared;
  require((is_gather ? source : dest)->mode() == Mode::global && (is_gather || source->mode() == Mode::shared),
          "the copy must be between Workgroup and CrossWorkgroup memory");
  const bool in_workgroup = copying_scope(t, op.execution()) == nir::Scope::workgroup;
  // Local memory holds every element, so 32 bits count them.
  const Var count(t.b, t.uint32(op.num_elements()));
  const Var global_stride(t.b, t.b.u2u(t.int_scalar(op.stride()), t.types.pointer_bits));
  const Var self(t.b, in_workgroup ? t.b.load_local_invocation_index() : t.b.load_subgroup_local_invocation_id());
  const Var size(t.b,
                 in_workgroup ? t.b.fold_components(Op::imul, t.b.load_workgroup_size()) : t.b.load_subgroup_size());
  t.b.for_range(Var(udiv(iadd(count, isub(isub(size, 1), self)), size)).def(), [&](Def* round) {
    const Var element = Var(iadd(imul(Var(t.b, round), size), self)).converted(Op::u2u, t.types.pointer_bits);
    const Var local = imul(element, local_stride);
    const Var global = imul(element, global_stride);
    Def* to = t.b.deref_ptr_as_array(dest, (is_gather ? local : global).def());
    copy(to, t.b.deref_ptr_as_array(source, (is_gather ? global : local).def()));
  });
  // The copy is complete once every invocation has come this far, so an event has nothing to record.
  t.define(op.result(), t.value(op.event(), t.type(op.result_type())));
}

Def* as_bytes(Translator& t, const Value& pointer) {
  const Type* byte = nir::scalar_type(BaseType::uint8);
  Def* deref = t.deref(pointer, byte);
  return deref->type() == byte ? deref : t.b.deref_cast(deref, byte);
}

}  // namespace

void handle(Translator& t,
            OneOf<spv::opencl::Vloadn, spv::opencl::VloadHalf, spv::opencl::VloadHalfn, spv::opencl::VloadaHalfn> op) {
  const bool converts = op.number() != Std::Vloadn;
  const Type* type = converts ? float_result(t, op) : t.type(op.result_type());
  require(type->is_scalar_or_vector() && type->shape.components == (op.number() == Std::VloadHalf ? 1 : op.n()),
          "the result must have as many components as are loaded");
  const Type* stored = converts ? halves_like(type) : type;
  const VectorPlace place = vector_place(t, op.offset(), op.p(), stored, op.number() == Std::VloadaHalfn);
  Def* loaded = t.load(place.deref, stored, place.how).def;
  const WithoutFreedoms exact(t.b, nir::kFastMath | InstrFlags::flush_denorms);
  t.define(op.result(), type, t.b.f2f(loaded, type->shape.bits));
}

void handle(Translator& t, spv::opencl::Vstoren op) {
  const Value& data = t.vector(op.data_());
  const VectorPlace place = vector_place(t, op.offset(), op.p(), data.type, false);
  t.store(place.deref, data, place.how);
}

void handle(Translator& t, OneOf<spv::opencl::VstoreHalfR, spv::opencl::VstoreHalf, spv::opencl::VstoreHalfn,
                                 spv::opencl::VstoreHalfnR, spv::opencl::VstoreaHalfn, spv::opencl::VstoreaHalfnR>
                               op) {
  const Value& data = t.floating(op.data_());
  const Type* stored = halves_like(data.type);
  const bool is_aligned = op.number() == Std::VstoreaHalfn || op.number() == Std::VstoreaHalfnR;
  const VectorPlace place = vector_place(t, op.offset(), op.p(), stored, is_aligned);
  const WithoutFreedoms exact(t.b, nir::kFastMath | InstrFlags::flush_denorms);
  const nir::Rounding usual = t.b.rounding;
  if (arguments(op).size() == 4) t.b.rounding = rounding_of(op.mode());
  t.store(place.deref, Value(stored, t.b.f2f(data.def, 16)), place.how);
  t.b.rounding = usual;
}

// Prefetching is a hint, and NIR has no op for it.
void handle(Translator& t, spv::opencl::Prefetch op) {
  t.pointer(op.ptr());
  t.int_scalar(op.num_elements());
}

void handle(Translator& t, spv::opencl::Printf op) {
  const Type* type = integer_result(t, op);
  Def* format = t.pointer(op.format()).def;
  const std::span<const Id> ids = arguments(op).subspan(1);
  const std::span<Def*> values = t.scratch.array<Def*>(ids.size());
  for (size_t i = 0; i < ids.size(); ++i) {
    const Value& value = t.value(ids[i]);
    require(value.type->is_scalar_or_vector() || value.type->is(TypeKind::pointer), "%", ids[i],
            " cannot be printed, as its type is ", value.type);
    values[i] = value.def;
  }
  t.define(op.result(), type, t.options.printf ? t.b.printf(format, values) : t.b.imm32(UINT32_MAX));
}

void handle(Translator& t, spv::GroupAsyncCopy op) {
  Def* dest = t.deref(t.pointer(op.destination()));
  Def* source = t.deref(t.pointer(op.source()));
  require(dest->type()->is_scalar_or_vector(), "the elements must be scalars or vectors");
  t.require_same_type(source->type(), dest->type());
  // Vectors of three are copied as vectors of four.
  if (dest->type()->shape.components == 3) {
    const Type* padded = nir::vector_type(dest->type()->base, 4);
    dest = t.b.deref_cast(dest, padded);
    source = t.b.deref_cast(source, padded);
  }
  const Var one(t.b, t.b.imm(t.types.pointer_bits, 1));
  copy_in_group(t, op, dest, source, one, [&](Def* to, Def* from) { t.b.copy_deref(to, from); });
}

void handle(Translator& t, spv::UntypedGroupAsyncCopyKHR op) {
  spv::Operands operands = op.destination_memory_operands();
  const Access dest_access = t.memory_operands(operands, t.pointer(op.destination())).access;
  const Access source_access = t.memory_operands(operands, t.pointer(op.source())).access;
  Def* dest = as_bytes(t, t.pointer(op.destination()));
  Def* source = as_bytes(t, t.pointer(op.source()));
  Def* size = t.b.u2u(t.int_scalar(op.element_num_bytes()), t.types.pointer_bits);
  copy_in_group(t, op, dest, source, {t.b, size}, [&](Def* to, Def* from) {
    t.b.memcpy_deref(to, from, size, {.access = dest_access, .src_access = source_access});
  });
}

void handle(Translator& t, spv::GroupWaitEvents op) {
  using nir::Semantics;
  const nir::Scope scope = copying_scope(t, op.execution());
  t.int_scalar(op.num_events());
  t.pointer(op.events_list());
  t.b.barrier({.execution_scope = scope,
               .memory_scope = scope,
               .semantics = Semantics::acquire | Semantics::release | Semantics::shared | Semantics::global});
}

}  // namespace spinir::vtn
