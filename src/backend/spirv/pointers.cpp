// Derefs become access chains again. Logical pointers cannot be cast, so where NIR does that they become untyped.

#include <algorithm>

#include "backend/spirv/emitter.h"

namespace spinir::backend::spirv {
namespace {

// How far the search for the array that a pointer came from goes.
constexpr unsigned kStrideSearchSteps = 32;

bool is_step(const Def* def) { return def->op == Op::deref_array || def->op == Op::deref_struct; }
bool is_physical(Id pointer_type) { return pointer_type->operands()[0] == StorageClass::PhysicalStorageBuffer; }
bool is_pair(Id value) { return value->components == 2 && is_integer(value->base); }

Id index_value(Emitter& e, const Def* index) {
  if (!index->as_constant()) return e.integer(index);
  const int64_t number = nir::sign_extend(index->value(), index->bit_size());
  if (number >= 0 && number <= INT32_MAX) return e.types.index(number);
  return e.types.scalar(nir::integer_type(index->bit_size(), true), index->value());
}

struct Indexing {
  Capability dynamic;
  Capability non_uniform;
};

Indexing indexing_of(Mode mode, const Type* element) {
  using enum spv::Capability;
  if (mode == Mode::ubo) return {UniformBufferArrayDynamicIndexing, UniformBufferArrayNonUniformIndexing};
  if (mode == Mode::ssbo) return {StorageBufferArrayDynamicIndexing, StorageBufferArrayNonUniformIndexing};
  const Type* image = element->is(TypeKind::sampled_image) ? element->element : element;
  const bool is_storage = has(image->flags, nir::TypeFlags::storage);
  if (image->dim == nir::Dim::subpass)
    return {InputAttachmentArrayDynamicIndexing, InputAttachmentArrayNonUniformIndexing};
  if (image->dim == nir::Dim::buffer) {
    return is_storage ? Indexing{StorageTexelBufferArrayDynamicIndexing, StorageTexelBufferArrayNonUniformIndexing}
                      : Indexing{UniformTexelBufferArrayDynamicIndexing, UniformTexelBufferArrayNonUniformIndexing};
  }
  return is_storage ? Indexing{StorageImageArrayDynamicIndexing, StorageImageArrayNonUniformIndexing}
                    : Indexing{SampledImageArrayDynamicIndexing, SampledImageArrayNonUniformIndexing};
}

// Few producers declare the capabilities for uniform indices, so they are only passed on.
void allow_descriptor_index(Emitter& e, const nir::Variable& variable, Trait traits) {
  const Type* element = variable.type->without_arrays();
  const bool is_descriptor =
      variable.mode == Mode::uniform || variable.mode == Mode::ubo || variable.mode == Mode::ssbo;
  if (!is_descriptor || element == variable.type || element->is(TypeKind::acceleration_structure)) return;
  const Indexing indexing = indexing_of(variable.mode, element);
  if (e.features.is_listed(indexing.dynamic)) e.features.suggest(indexing.dynamic);
  if (has(traits, Trait::non_uniform)) e.features.suggest(indexing.non_uniform);
}

// Vulkan wants the decoration on the very operand of an access, and drivers want it on what that is made from.
Id make_non_uniform(Emitter& e, Id value) {
  if (has(value->traits, Trait::non_uniform) || value->is(spv::Op::Variable)) return value;
  if ((value->is(spv::Op::Load) && storage_of(value->arg(0)) == StorageClass::UniformConstant) ||
      value->is(spv::Op::Image))
    return e.writer.pure(value->op, {value->type, make_non_uniform(e, value->arg(0))}, Trait::non_uniform);
  if (value->is(spv::Op::SampledImage)) {
    return e.writer.read(value->op,
                         {value->type, make_non_uniform(e, value->arg(0)), make_non_uniform(e, value->arg(1))},
                         Trait::non_uniform);
  }
  return e.writer.pure(spv::Op::CopyObject, {value->type, value}, Trait::non_uniform);
}

// Two halves need no 64-bit integers.
Id address_of(Emitter& e, Id pointer) { return e.bitcast(pointer, e.types.vector_type(BaseType::uint32, 2)); }

Id constant_address(Emitter& e, uint64_t address) {
  return e.types.composite(
      {e.types.vector_type(BaseType::uint32, 2), e.types.uint32(address), e.types.uint32(address >> 32)});
}

Id emit_cast(Emitter& e, const Instr& cast, const Rule&) {
  const Def* source = cast.src(0);
  if (e.types.storage_class(cast.mode()) != e.types.storage_class(source->mode()))
    refuse("Vulkan cannot cast a pointer from ", source->mode(), " to ", cast.mode(), " memory");
  const Id pointee = e.types.type_in(cast.type(), cast.mode());
  const StorageClass storage = e.types.storage_class(cast.mode());
  if (cast.mode() == Mode::global || source->op == Op::null_ptr || source->op == Op::undefined)
    return e.value_of_type(source, e.types.pointer_type(storage, pointee));

  const Id from = e.pointer(source);
  const bool is_loaded = !is_pointer_type(from->type);
  if (!is_loaded && (pointee_of(from) == pointee || !pointee_of(from))) return from;
  if (!is_loaded && source->is_deref() && source->type() == cast.type()) return from;
  const bool is_handle = is_loaded || (cast.type()->is_handle() && source->is_deref() && source->type()->is_handle() &&
                                       nir::deref_variable(source));
  if (is_handle) return cast.type()->is(TypeKind::image) ? image_of(e, e.handle(source)) : e.handle(source);
  if (e.types.form_of(cast.type(), cast.mode()) != Form::laid_out && cast.mode() != Mode::uniform)
    refuse("Vulkan cannot reinterpret ", cast.mode(), " memory as ", cast.type());
  if (cast.mode() == Mode::ssbo) e.needed.storage_buffer_class = true;
  return e.as_pointer(from, e.types.pointer_type(storage, nullptr));
}

Id with_stride(Emitter& e, const Def* deref, uint32_t stride) {
  const Id base = e.pointer(deref);
  const bool has_layout =
      e.types.form_of(deref->type(), deref->mode()) == Form::laid_out || deref->mode() == Mode::uniform;
  return e.as_pointer(base, e.types.pointer_type(storage_of(base), pointee_of(base), {has_layout ? stride : 0}));
}

Id emit_ptr_as_array(Emitter& e, const Instr& instr, const Rule&) {
  const auto& step = instr.as<nir::DerefPtrAsArray>();
  const Id base = with_stride(e, step.parent(), step.stride() != 0 ? step.stride() : step.type()->size);
  e.allow_variable_pointer(base->type);
  const Id element = index_value(e, step.element());
  if (pointee_of(base)) return e.writer.pure(spv::Op::PtrAccessChain, {base->type, base, element}, traits_of(instr));
  return e.writer.pure(spv::Op::UntypedPtrAccessChainKHR,
                       {base->type, e.types.type_in(step.type(), step.mode()), base, element}, traits_of(instr));
}

Id emit_sampled_image(Emitter& e, const Instr& pair, const Rule&) {
  const Id image = image_of(e, e.handle(pair.src(0)));
  const Id sampler = e.handle(pair.src(1));
  return e.writer.read(spv::Op::SampledImage, {e.types.sampled_image_type(image->type), image, sampler},
                       (image->traits | sampler->traits | traits_of(pair)) & Trait::non_uniform);
}

Id emit_int_to_ptr(Emitter& e, const Instr& instr, const Rule&) {
  const Def* source = instr.src(0);
  Id address = source->as_constant() ? constant_address(e, source->value()) : e.value(source);
  if (address->is(spv::Op::Bitcast) && is_pair(address->arg(0))) address = address->arg(0);
  if (!is_pair(address)) {
    address = e.unsigned_integer(source);
    if (source->bit_size() != 64)
      address = e.writer.pure(spv::Op::UConvert, {e.types.vector_type(BaseType::uint64), address});
  }
  if (instr.mode() == Mode::uniform) {
    const Id unsigned_address =
        e.bitcast(address, e.types.vector_type(nir::integer_type(bit_size(address->base)), address->components));
    return e.writer.pure(spv::Op::ConvertUToAccelerationStructureKHR,
                         {e.writer.declare(spv::Op::TypeAccelerationStructureKHR, {}), unsigned_address},
                         traits_of(instr));
  }
  if (instr.mode() != Mode::global) refuse("Vulkan has no addresses of ", instr.mode(), " memory");
  return e.writer.pure(is_pair(address) ? spv::Op::Bitcast : spv::Op::ConvertUToPtr,
                       {e.types.pointer_type(Mode::global, e.slot(&instr).pointee), address});
}

Id any_pointer(Emitter& e, const Def* def, Id if_null) {
  return def->op == Op::null_ptr || def->op == Op::undefined ? e.value_of_type(def, if_null) : e.pointer(def);
}

Id physical_pointer(Emitter& e, const Def* def) {
  if (def->mode() != Mode::global) refuse("Vulkan has no addresses of ", def->mode(), " memory");
  return any_pointer(e, def, e.types.pointer_type(Mode::global, nullptr));
}

Id to_integer(Emitter& e, const Def* def, unsigned bits) {
  const Id pointer = physical_pointer(e, def);
  if (bits == 64) return e.writer.pure(spv::Op::ConvertPtrToU, {e.types.vector_type(BaseType::uint64), pointer});
  const Id low = e.extract({address_of(e, pointer), 0});
  return bits == 32 ? low : e.writer.pure(spv::Op::UConvert, {e.types.vector_type(nir::integer_type(bits)), low});
}

Id emit_ptr_to_int(Emitter& e, const Instr& instr, const Rule&) {
  return to_integer(e, instr.src(0), instr.bit_size());
}

Id emit_ptr_equal(Emitter& e, const Instr& instr, const Rule&) {
  const Id boolean = e.types.vector_type(BaseType::bool_);
  if (instr.src(0)->mode() == Mode::global) {
    const Id halves = e.writer.pure(
        spv::Op::IEqual, {e.types.vector_type(BaseType::bool_, 2), address_of(e, physical_pointer(e, instr.src(0))),
                          address_of(e, physical_pointer(e, instr.src(1)))});
    return e.writer.pure(spv::Op::All, {boolean, halves});
  }
  const Id type = e.joined_pointer_type(*instr.src(0), instr.srcs());
  return e.writer.pure(spv::Op::PtrEqual,
                       {boolean, e.value_of_type(instr.src(0), type), e.value_of_type(instr.src(1), type)});
}

// The distance between the elements of the array that a pointer points into, or 0 if that cannot be seen.
uint32_t array_stride(const Emitter& e, const Def* def) {
  for (unsigned step = 0; step < kStrideSearchSteps; ++step) {
    if (def->op == Op::deref_array) return def->src(0)->type()->step();
    if (const auto* stepped = def->try_as<nir::DerefPtrAsArray>(); stepped && stepped->stride() != 0)
      return stepped->stride();
    if (const auto* param = def->try_as<nir::LoadParam>())
      return e.function->params[param->param_idx()].type->stride.value;
    if (def->op == Op::load_deref) return def->src(0)->type()->stride.value;
    if (def->num_srcs == 0 || def->op == Op::call || def->op == Op::deref_struct) break;
    def = def->src(def->op == Op::bcsel ? 1 : 0);
  }
  return 0;
}

Id emit_ptr_diff(Emitter& e, const Instr& instr, const Rule&) {
  const BaseType base = nir::integer_type(instr.bit_size(), true);
  const Id type = e.types.vector_type(base);
  if (instr.src(0)->mode() == Mode::global)
    return e.writer.pure(spv::Op::ISub, {type, to_integer(e, instr.src(0), instr.bit_size()),
                                         to_integer(e, instr.src(1), instr.bit_size())});
  const Def* typed = instr.src(instr.src(0)->is_deref() ? 0 : 1);
  uint32_t stride = std::max(array_stride(e, instr.src(0)), array_stride(e, instr.src(1)));
  if (stride == 0) stride = typed->is_deref() ? typed->type()->size : 1;
  const Id joined = e.joined_pointer_type(*typed, instr.srcs());
  const bool has_layout = e.types.form_of(nir::void_type(), typed->mode()) == Form::laid_out;
  const Id strided = e.types.pointer_type(static_cast<StorageClass>(joined->literal(0)),
                                          joined->size > 1 ? joined->arg(1) : nullptr, {has_layout ? stride : 0});
  const Id elements = e.writer.pure(
      spv::Op::PtrDiff, {type, e.value_of_type(instr.src(0), strided), e.value_of_type(instr.src(1), strided)});
  return e.writer.pure(spv::Op::IMul, {type, elements, e.types.scalar(base, stride)});
}

Id emit_buffer_pointer(Emitter& e, const Instr& instr, const Rule&) {
  if (instr.mode() == Mode::ssbo) e.needed.storage_buffer_class = true;
  const Id descriptor = e.pointer(instr.src(0));
  return e.writer.pure(spv::Op::BufferPointerEXT,
                       {e.types.pointer_type(e.types.storage_class(instr.mode()), nullptr), descriptor},
                       descriptor->traits | traits_of(instr));
}

Id emit_where_used(Emitter&, const Instr&, const Rule&) { return nullptr; }

constexpr Rule kRules[] = {
    {Op::load_const, emit_where_used},
    {Op::undefined, emit_where_used},
    {Op::null_ptr, emit_where_used},
    {Op::deref_var, emit_where_used},
    {Op::deref_array, emit_where_used},
    {Op::deref_struct, emit_where_used},
    {Op::deref_cast, emit_cast},
    {Op::deref_ptr_as_array, emit_ptr_as_array},
    {Op::deref_sampled_image, emit_sampled_image},
    {Op::int_to_ptr, emit_int_to_ptr},
    {Op::ptr_to_int, emit_ptr_to_int},
    {Op::ptr_equal, emit_ptr_equal},
    {Op::ptr_diff, emit_ptr_diff},
    {Op::buffer_pointer, emit_buffer_pointer},
};

}  // namespace

std::span<const Rule> pointer_rules() { return kRules; }

Id Emitter::access_chain(const Def* root, Trait traits) {
  const auto* start = root->try_as<nir::DerefVar>();
  const Id base = start ? variable(*start->variable()) : slot(root).value;
  Id pointee = pointee_of(base);
  chain_.assign(1, Operand(Id{}));
  if (!pointee) chain_.emplace_back(types.type_in(root->type(), root->mode()));
  const bool extends = base->is(spv::Op::PtrAccessChain);
  if (extends) {
    chain_.insert(chain_.end(), base->operands().begin(), base->operands().end());
  } else {
    chain_.emplace_back(base);
  }
  if (start && path_.back()->op == Op::deref_array && !path_.back()->src(1)->as_constant())
    allow_descriptor_index(*this, *start->variable(), traits);

  for (auto step = path_.rbegin(); step != path_.rend(); ++step) {
    uint32_t member = 0;
    if (const auto* field = (*step)->try_as<nir::DerefStruct>()) {
      member = field->member();
      access_builtin(field->parent()->type()->members[member].decorations->builtin);
      chain_.emplace_back(types.index(member));
    } else {
      chain_.emplace_back(index_value(*this, (*step)->src(1)));
    }
    if (pointee) pointee = pointee->arg(member);
  }
  chain_[0] = types.pointer_type(storage_of(base), pointee);
  const spv::Op op = extends ? base->op : pointee ? spv::Op::AccessChain : spv::Op::UntypedAccessChainKHR;
  return writer.pure(op, Operands(chain_), traits | base->traits);
}

Id Emitter::pointer(const Def* def, Access access) {
  InstrFlags flags = InstrFlags::none;
  path_.clear();
  for (; is_step(def); def = def->src(0)) {
    path_.push_back(def);
    flags |= def->flags | (def->op == Op::deref_array ? def->src(1)->flags : InstrFlags::none);
  }
  const bool non_uniform = has(flags | def->flags, InstrFlags::non_uniform) || has(access, Access::non_uniform);
  if (!path_.empty()) return access_chain(def, non_uniform ? Trait::non_uniform : Trait::none);
  if (const auto* start = def->try_as<nir::DerefVar>()) return variable(*start->variable());
  if (!slot(def).value) refuse("a pointer into ", def->mode(), " memory is undefined where it is used");
  return slot(def).value;
}

Id Emitter::as_pointer(Id pointer, Id type) {
  if (!pointer) {
    allow_variable_pointer(type);
    return is_physical(type) ? writer.pure(spv::Op::Bitcast, {type, constant_address(*this, 0)}) : types.null(type);
  }
  if (pointer->type == type) return pointer;
  if (!is_pointer_type(pointer->type)) refuse("Vulkan cannot take the address of an image or sampler that is a value");
  if (is_physical(type)) {
    if (!pointer->is(spv::Op::ConvertUToPtr) && !pointer->is(spv::Op::Bitcast))
      return writer.pure(spv::Op::Bitcast, {type, pointer});
    return pointer->arg(0)->type == type ? pointer->arg(0) : writer.pure(pointer->op, {type, pointer->arg(0)});
  }
  // A chain without indices changes the stride of a pointer, or drops its type.
  const Id pointee = pointee_of(pointer);
  if (type->is(spv::Op::TypeUntypedPointerKHR)) {
    return writer.pure(spv::Op::UntypedAccessChainKHR,
                       {type, pointee ? pointee : types.vector_type(BaseType::uint32), pointer}, pointer->traits);
  }
  if (pointee != type->arg(1)) {
    if (dialect.untyped_pointers) refuse("Vulkan cannot reinterpret a pointer into ", storage_of(pointer), " memory");
    if (needed.storage_buffer_class == dialect.storage_buffer_class) needed.untyped_pointers = true;
  }
  if (!pointer->is(spv::Op::AccessChain)) return writer.pure(spv::Op::AccessChain, {type, pointer}, pointer->traits);
  chain_.assign(1, type);
  chain_.insert(chain_.end(), pointer->operands().begin(), pointer->operands().end());
  return writer.pure(spv::Op::AccessChain, Operands(chain_), pointer->traits);
}

Id Emitter::handle(const Def* def, bool non_uniform) {
  if (def->op == Op::undefined && slot(def).pointee) return types.undefined(types.type(slot(def).pointee));
  Id id = pointer(def, non_uniform ? Access::non_uniform : Access::none);
  if (is_pointer_type(id->type)) {
    const Id type = pointee_of(id) ? pointee_of(id) : types.type(def->type());
    id = writer.pure(spv::Op::Load, {type, id}, id->traits);
  }
  if (non_uniform || has(def->flags, InstrFlags::non_uniform)) id = make_non_uniform(*this, id);
  // An OpSampledImage must stand in the block that uses it.
  return id->is(spv::Op::SampledImage) ? writer.read(id->op, {id->type, id->arg(0), id->arg(1)}, id->traits) : id;
}

Id Emitter::joined_pointer_type(const Def& def, std::span<Def* const> sources) {
  if (def.mode() == Mode::uniform)
    refuse("Vulkan cannot choose between images or samplers as values; index an array of them");
  const Type* pointee = def.is_deref() ? def.type() : slot(&def).pointee;
  Id known = nullptr;
  for (const Def* source : sources) {
    if (!pointee && source->is_deref()) pointee = source->type();
    if (!known && !is_step(source)) known = slot(source).value;
  }
  const Id type = !pointee && known
                      ? known->type
                      : types.pointer_type(def.mode(), pointee ? pointee : nir::scalar_type(BaseType::uint32));
  allow_variable_pointer(type);
  return type;
}

void Emitter::allow_variable_pointer(Id pointer_type) {
  const auto storage = static_cast<StorageClass>(pointer_type->literal(0));
  if (storage == StorageClass::PhysicalStorageBuffer) return;
  if (storage == StorageClass::Uniform && !dialect.storage_buffer_class) {
    needed.storage_buffer_class = true;
  } else if (storage == StorageClass::StorageBuffer) {
    features.require(Capability::VariablePointersStorageBuffer, "a variable pointer into a storage buffer");
  } else if (storage == StorageClass::Workgroup) {
    features.require(Capability::VariablePointers, "a variable pointer into shared memory");
  } else {
    refuse("Vulkan has no variable pointers into ", storage, " memory");
  }
}

}  // namespace spinir::backend::spirv
