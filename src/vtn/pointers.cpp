// Access chains, and the other instructions that compute with pointers.
#include "vtn/declarations.h"
#include "vtn/locals.h"

namespace spinir::vtn {
namespace {

struct Chain {
  Id base;
  std::span<const Id> indexes;
  bool in_bounds;
  Id element = 0;
  const Type* base_type = nullptr;  ///< Of an untyped chain.
};

const Type* pointer_result(Translator& t, spv::Instruction op) {
  const Type* type = t.type(op.result_type_id());
  require(type->is(TypeKind::pointer), "the result type must be a pointer");
  return type;
}

uint32_t stride_of(const Type* pointer) {
  if (pointer->stride.open) unsupported("leaving a pointer's stride open");
  return pointer->stride.value;
}

// With descriptor heaps, an index that chooses a descriptor is non-uniform unless it is decorated Uniform.
InstrFlags uniformity(Translator& t, Id id, const Def* index, const Def* chosen) {
  if (index->op == Op::load_const || !t.module.declared.contains(spv::Capability::DescriptorHeapEXT))
    return index->flags & InstrFlags::non_uniform;
  const bool is_descriptor =
      chosen->mode() == Mode::uniform || has(chosen->type()->without_arrays()->flags, nir::TypeFlags::block);
  const bool is_non_uniform = is_descriptor && !t.module.find(id, spv::Decoration::Uniform);
  return is_non_uniform ? InstrFlags::non_uniform : index->flags & InstrFlags::non_uniform;
}

Def* step_element(Translator& t, const Chain& chain, const Type* pointer, Def* deref) {
  Def* element = t.int_scalar(chain.element);
  if (element->as_constant() == 0) return deref;
  if (has(deref->type()->flags, nir::TypeFlags::block) && (deref->mode() == Mode::ssbo || deref->mode() == Mode::ubo)) {
    if (element->as_constant()) t.warn("the Element of an access chain on a block is ignored");
    return deref;
  }
  Def* stepped = t.b.deref_ptr_as_array(deref, element, stride_of(pointer));
  stepped->flags = (deref->flags & InstrFlags::non_uniform) | uniformity(t, chain.element, element, stepped) |
                   (chain.in_bounds ? InstrFlags::in_bounds : InstrFlags::none);
  return stepped;
}

void access_chain(Translator& t, spv::Instruction op, const Chain& chain) {
  const Type* result_type = pointer_result(t, op);
  const Value& base = t.pointer(chain.base);
  Def* deref = chain.base_type ? t.deref({t.types.pointer(base.type->mode), base.def}, chain.base_type) : t.deref(base);
  // Only the type of a pointer to a whole BufferBlock tells that its Uniform storage class means a storage buffer.
  require(result_type->mode == base.type->mode || (result_type->mode == Mode::ubo && base.type->mode == Mode::ssbo) ||
              (t.is_kernel() && result_type->mode == Mode::uniform && base.type->mode == Mode::constant),
          "the result must be in the storage class of the base");
  if (chain.element != 0) deref = step_element(t, chain, base.type, deref);

  // glslang marks an index or the base NonUniform, where the specification wants the final pointer marked.
  InstrFlags non_uniform = deref->flags & InstrFlags::non_uniform;
  if (t.options.force_ssbo_non_uniform && deref->mode() == Mode::ssbo) non_uniform = InstrFlags::non_uniform;
  Access access = base.access;
  for (const Id& id : chain.indexes) {
    const Type* whole = deref->type();
    if (whole->is(TypeKind::cooperative_matrix) && &id == &chain.indexes.back()) [[unlikely]]
      return t.define(op.result_id(), MatrixElement{deref, t.uint32(id)});
    if (whole->is(TypeKind::struct_)) {
      const uint32_t member = t.literal(id);
      require(member < whole->members.size(), whole, " has no member ", member);
      access |= whole->members[member].decorations->access;
      deref = t.b.deref_struct(deref, member);
    } else {
      require(whole->is_indexable(), whole, " cannot be indexed");
      Def* index = t.int_scalar(id);
      deref = t.b.deref_array(deref, index);
      non_uniform |= uniformity(t, id, index, deref);
      if (chain.in_bounds) deref->flags = InstrFlags::in_bounds;
    }
    deref->flags |= non_uniform;
  }
  if (result_type->element) t.require_same_type(deref->type(), result_type->element);
  t.define(op.result_id(), Value(result_type, deref, access));
}

void array_length(Translator& t, spv::Instruction op, Def* structure, uint32_t member) {
  const Type* type = structure->type();
  require(type->is(TypeKind::struct_) && member + uint64_t{1} == type->members.size() &&
              type->child(member)->is(TypeKind::array) && type->child(member)->length.value == 0,
          "the member must be a run-time array at the end of a struct");
  const Type* result_type = t.type(op.result_type_id());
  require(result_type->is(TypeKind::scalar) && is_integer(result_type->base), "the result type must be an integer");
  Def* array = t.b.deref_struct(structure, member);
  array->flags = structure->flags & InstrFlags::non_uniform;
  t.define(op, t.b.deref_buffer_array_length(result_type->shape, array));
}

bool has_generic_address(Mode mode) {
  return mode == Mode::function_temp || mode == Mode::shared || mode == Mode::global;
}

Def* cast_to(Translator& t, Def* pointer, const Type* type, Mode mode) {
  return t.b.deref_cast(pointer, type->element ? type->element : nir::scalar_type(BaseType::uint8), mode);
}

Shape integer_result(Translator& t, spv::Instruction op) {
  const Type* type = t.type(op.result_type_id());
  require(type->is(TypeKind::scalar) && is_integer(type->base), "the result type must be an integer");
  return type->shape;
}

std::pair<const Value&, const Value&> comparable_pointers(Translator& t, spv::PtrEqual op) {
  const Value& a = t.pointer(op.operand_1());
  const Value& b = t.pointer(op.operand_2());
  require(a.def->shape == b.def->shape, "the pointers must be in one storage class");
  return {a, b};
}

}  // namespace

void handle(Translator& t, OneOf<spv::AccessChain, spv::InBoundsAccessChain> op) {
  if (!promoted_pointer(t, op.result()))
    access_chain(t, op, {op.base(), op.indexes(), op.is<spv::InBoundsAccessChain>()});
}

void handle(Translator& t, OneOf<spv::PtrAccessChain, spv::InBoundsPtrAccessChain> op) {
  require(op.element() != 0, "%0 is not defined");
  access_chain(t, op, {op.base(), op.indexes(), op.is<spv::InBoundsPtrAccessChain>(), op.element()});
}

void handle(Translator& t, OneOf<spv::UntypedAccessChainKHR, spv::UntypedInBoundsAccessChainKHR> op) {
  access_chain(t, op,
               {op.base(), op.indexes(), op.is<spv::UntypedInBoundsAccessChainKHR>(), 0, t.type(op.base_type())});
}

void handle(Translator& t, OneOf<spv::UntypedPtrAccessChainKHR, spv::UntypedInBoundsPtrAccessChainKHR> op) {
  require(op.element() != 0, "%0 is not defined");
  access_chain(
      t, op,
      {op.base(), op.indexes(), op.is<spv::UntypedInBoundsPtrAccessChainKHR>(), op.element(), t.type(op.base_type())});
}

void handle(Translator& t, spv::ArrayLength op) {
  array_length(t, op, t.deref(t.pointer(op.structure())), op.array_member());
}

void handle(Translator& t, spv::UntypedArrayLengthKHR op) {
  const Value& pointer = t.pointer(op.pointer());
  array_length(t, op, t.deref(pointer, t.type(op.structure())), op.array_member());
}

void handle(Translator& t, spv::UntypedPrefetchKHR op) { t.pointer(op.pointer_type()); }

void handle(Translator& t, spv::PtrCastToGeneric op) {
  const Type* type = pointer_result(t, op);
  const Value& pointer = t.pointer(op.pointer());
  require(type->mode == Mode::generic && has_generic_address(pointer.type->mode),
          "the cast must be from Workgroup, CrossWorkgroup or Function to Generic");
  // DPC++ reads its CrossWorkgroup built-ins through generic pointers, but they have no address.
  const Mode mode = pointer.def->mode() == Mode::system ? Mode::system : Mode::generic;
  t.define(op.result(), Value(type, cast_to(t, pointer.def, type, mode), pointer.access));
}

void handle(Translator& t, OneOf<spv::GenericCastToPtr, spv::GenericCastToPtrExplicit> op) {
  const Type* type = pointer_result(t, op);
  const Value& pointer = t.pointer(op.pointer());
  require(pointer.def->mode() == Mode::generic && has_generic_address(type->mode),
          "the cast must be from Generic to Workgroup, CrossWorkgroup or Function");
  Def* result = cast_to(t, pointer.def, type, type->mode);
  if (op.is<spv::GenericCastToPtrExplicit>()) {
    Def* fits = t.b.deref_mode_is(pointer.def, {type->mode});
    result = t.b.bcsel(fits, result, t.b.null_ptr(type->shape));
  }
  t.define(op.result(), Value(type, result, pointer.access));
}

void handle(Translator& t, spv::GenericPtrMemSemantics op) {
  Def* pointer = t.pointer(op.pointer()).def;
  require(pointer->mode() == Mode::generic, "the pointer must be Generic");
  Def* result = t.b.imm32(0);
  for (const auto& [mode, bit] : {std::pair(Mode::shared, spv::MemorySemantics::WorkgroupMemory),
                                  std::pair(Mode::global, spv::MemorySemantics::CrossWorkgroupMemory)}) {
    Def* fits = t.b.deref_mode_is(pointer, {mode});
    result = t.b.bcsel(fits, t.b.imm32(static_cast<uint32_t>(bit)), result);
  }
  t.define(op, result);
}

void handle(Translator& t, spv::ConvertPtrToU op) {
  t.define(op, t.b.ptr_to_int(integer_result(t, op), t.pointer(op.pointer()).def));
}

void handle(Translator& t, spv::ConvertUToPtr op) {
  t.define(op, t.b.int_to_ptr(pointer_result(t, op)->shape, t.int_scalar(op.integer_value())));
}

void handle(Translator& t, OneOf<spv::PtrEqual, spv::PtrNotEqual> op) {
  const auto [a, b] = comparable_pointers(t, op);
  Def* equal = t.b.ptr_equal(a.def, b.def);
  t.define(op, op.is<spv::PtrEqual>() ? equal : t.b.inot(equal));
}

void handle(Translator& t, spv::PtrDiff op) {
  const auto [a, b] = comparable_pointers(t, op.as<spv::PtrEqual>());
  const Shape result = integer_result(t, op);
  const uint32_t stride = stride_of(a.type) != 0 ? stride_of(a.type) : a.type->element ? a.type->element->size : 1;
  require(stride != 0, "the pointee has no size");
  // The distance in bytes may not fit a result that the distance in elements does.
  const Shape wide = std::max<unsigned>(result.bits, t.is_kernel() ? t.types.pointer_bits : 32);
  Def* bytes = t.b.ptr_diff(wide, a.def, b.def);
  t.define(op, t.b.i2i(t.b.idiv(bytes, t.b.imm(wide, stride)), result.bits));
}

void handle(Translator& t, spv::SizeOf op) {
  const Type* pointee = t.pointer(op.pointer()).type->element;
  require(pointee && !is_unsized(pointee), "the pointee has no size");
  t.define(op, t.b.imm(integer_result(t, op), pointee->size));
}

}  // namespace spinir::vtn
