#include <algorithm>

#include "mapping/mapping.h"
#include "vtn/declarations.h"

namespace spinir::vtn {
namespace {

using nir::AttributeKey;
using nir::TypeFlags;
using spv::Annotation;
using spv::Capability;
using spv::Decoration;

void require_enabled(Translator& t, std::initializer_list<Capability> any_of) {
  if (t.options.capabilities) t.require_enabled(std::span(any_of));
}

// A pointer that is defined later was declared by OpTypeForwardPointer. Leaving out its pointee breaks the cycle.
inline const Type* inner_type(Translator& t, Id id) {
  const spv::Instruction op = t.module.definition(id);
  if (op.data > t.current.data && (op.is<spv::TypePointer>() || op.is<spv::TypeUntypedPointerKHR>()))
    return t.types.pointer(mode_of(op.as<spv::TypePointer>().storage_class()));
  return t.type(id);
}

const Type* data_type(Translator& t, Id id) {
  const Type* type = inner_type(t, id);
  require(!type->is(TypeKind::void_), "void cannot be part of a type");
  return type;
}

const Type* make(Translator& t, spv::TypeInt op) {
  const uint32_t bits = op.width();
  if (bits != 8 && bits != 16 && bits != 32 && bits != 64) unsupported("an integer of ", bits, " bits");
  if (bits == 64) require_enabled(t, {Capability::Int64});
  return nir::scalar_type(nir::integer_type(bits, op.signedness() != 0));
}

const Type* make(Translator& t, spv::TypeFloat op) {
  const uint32_t bits = op.width();
  if (const auto encoding = op.floating_point_encoding()) {
    if (encoding == spv::FPEncoding::BFloat16KHR && bits == 16) return nir::scalar_type(BaseType::bfloat16);
    if (encoding == spv::FPEncoding::Float8E4M3EXT && bits == 8) return nir::scalar_type(BaseType::e4m3fn);
    if (encoding == spv::FPEncoding::Float8E5M2EXT && bits == 8) return nir::scalar_type(BaseType::e5m2);
    unsupported("a float of ", bits, " bits with the encoding ", *encoding);
  }
  if (bits != 16 && bits != 32 && bits != 64) unsupported("a float of ", bits, " bits");
  if (bits == 64) require_enabled(t, {Capability::Float64});
  return nir::scalar_type(nir::float_type(bits));
}

const Type* make(Translator& t, spv::TypeVector op) {
  const Type* component = t.type(op.component_type());
  const uint32_t count = op.component_count();
  require(component->is(TypeKind::scalar), "a vector's components must be scalars");
  require((count >= 2 && count <= 4) || count == 8 || count == 16, "a vector cannot have ", count, " components");
  return nir::vector_type(component->base, count);
}

const Type* make(Translator& t, spv::TypeMatrix op) {
  const Type* column = t.type(op.column_type());
  require(column->is(TypeKind::vector) && is_float(column->base) && column->length.value <= 4,
          "a matrix's columns must be vectors of up to 4 floats");
  require(op.column_count() >= 2 && op.column_count() <= 4, "a matrix cannot have ", op.column_count(), " columns");
  return t.types.matrix(column->base, op.column_count(), column->length.value);
}

[[gnu::noinline]] const Type* make(Translator& t, spv::TypeImage op) {
  const Type* texel = t.type(op.sampled_type());
  const auto dim = mapping::to_dim(op.dim());
  const auto format = mapping::to_image_format(op.image_format());
  require(texel->kind <= TypeKind::scalar && (is_integer(texel->base) || is_float(texel->base) || t.is_kernel()),
          "an image's sampled type must be a number");
  require(dim && format && op.arrayed() <= 1 && op.ms() <= 1 && op.sampled() <= 2, "an operand is out of range");
  Type image{.kind = TypeKind::image, .base = texel->base, .dim = *dim, .format = *format};
  if (op.depth() == 1) image.flags |= TypeFlags::depth;
  if (op.arrayed() != 0) image.flags |= TypeFlags::arrayed;
  if (op.ms() != 0) image.flags |= TypeFlags::multisampled;
  if (op.sampled() != 0) image.flags |= op.sampled() == 1 ? TypeFlags::sampled : TypeFlags::storage;
  if (op.access_qualifier() == spv::AccessQualifier::ReadOnly) image.access = Access::readonly;
  if (op.access_qualifier() == spv::AccessQualifier::WriteOnly) image.access = Access::writeonly;
  return t.types.intern(image);
}

const Type* make(Translator& t, spv::TypeSampledImage op) {
  const Type* image = t.type(op.image_type());
  require(image->is(TypeKind::image), "the operand must be an image type");
  require(image->dim != nir::Dim::subpass && image->dim != nir::Dim::tile, "an attachment cannot be sampled");
  if (image->dim == nir::Dim::buffer) {
    require(t.module.version() < 0x00010600, "a buffer image cannot be sampled");
    t.warn("a sampled image has Dim Buffer");
  }
  return t.types.intern({.kind = TypeKind::sampled_image, .element = image});
}

// Of an array or a pointer. Blocks in an array are separate descriptors, with no distance between them.
nir::Number stride_of(Translator& t, Id id, bool holds_descriptors) {
  nir::Number stride;
  for (const Annotation& annotation : t.module.annotations(id)) {
    if (annotation.kind == Decoration::ArrayStride) {
      stride = {annotation.value()};
      require(stride.value != 0 || holds_descriptors, "ArrayStride cannot be 0");
    } else if (annotation.kind == Decoration::ArrayStrideIdEXT) {
      stride = constant_number(t, annotation.value());
    } else {
      ignore_decoration(t, annotation, "a type");
    }
  }
  return holds_descriptors ? nir::Number{} : stride;
}

bool is_block(const Type* type) { return type && has(type->without_arrays()->flags, TypeFlags::block); }

[[gnu::noinline]] const Type* make_array(Translator& t, spv::TypeRuntimeArray op, nir::Number length) {
  const Type* element = data_type(t, op.element_type());
  require(!is_unsized(element) || is_block(element), "an array's elements must have a size");
  return t.types.array(element, length, stride_of(t, op.result(), is_block(element)));
}

const Type* make(Translator& t, spv::TypeArray op) {
  const nir::Number length = constant_number(t, op.length());
  require(length.value != 0, "an array's length must be at least 1");
  return make_array(t, op.as<spv::TypeRuntimeArray>(), length);
}

const Type* with_matrix_layout(Translator& t, const Type* type, uint32_t stride, bool row_major) {
  if (type->is(TypeKind::array))
    return t.types.array(with_matrix_layout(t, type->element, stride, row_major), type->length, type->stride);
  if (!type->is(TypeKind::matrix)) return type;
  return t.types.matrix(type->base, type->length.value, type->element->length.value, stride, row_major);
}

/// What the decorations say of a member's place.
struct MemberLayout {
  uint32_t matrix_stride;
  bool row_major;
  bool has_offset;
};

nir::Decorations& decorations_of(Translator& t, nir::Member& member) {
  if (member.decorations == &nir::kNoDecorations) member.decorations = t.scratch.make<nir::Decorations>();
  return const_cast<nir::Decorations&>(*member.decorations);
}

void decorate_member(Translator& t, nir::Member& member, MemberLayout& layout, const Annotation& annotation) {
  if (annotation.kind == Annotation::kName) {
    member.name = annotation.operands().string();
    return;
  }
  switch (annotation.kind) {
    case Decoration::Offset:
    case Decoration::OffsetIdEXT:
      member.offset = annotation.kind == Decoration::Offset ? nir::Number{annotation.value()}
                                                            : constant_number(t, annotation.value());
      layout.has_offset = true;
      break;
    case Decoration::MatrixStride:
      layout.matrix_stride = annotation.value();
      require(layout.matrix_stride != 0, "MatrixStride cannot be 0");
      break;
    case Decoration::RowMajor:
    case Decoration::ColMajor: layout.row_major = annotation.kind == Decoration::RowMajor; break;
    case Decoration::Aliased:
    case Decoration::ArrayStride:
    case Decoration::Binding:
    case Decoration::Block:
    case Decoration::BufferBlock:
    case Decoration::Constant:
    case Decoration::CPacked:
    case Decoration::DescriptorSet:
    case Decoration::Index:
    case Decoration::InputAttachmentIndex:
    case Decoration::LinkageAttributes:
    case Decoration::NoContraction:
    case Decoration::SpecId: ignore_decoration(t, annotation, "a member"); break;
    default: decorate(t, decorations_of(t, member), annotation);
  }
}

void decorate_struct(Translator& t, Type& type, const Annotation& annotation) {
  if (annotation.kind == Annotation::kName) {
    type.name = annotation.operands().string();
  } else if (annotation.kind == Decoration::Block || annotation.kind == Decoration::BufferBlock) {
    type.flags |= TypeFlags::block;
  } else if (annotation.kind == Decoration::CPacked) {
    type.flags |= TypeFlags::packed;
  } else if (annotation.kind == Decoration::TrackFinishWritingAMDX) {
    type.flags |= TypeFlags::track_finish_writing;
  } else {
    ignore_decoration(t, annotation, "a type");
  }
}

[[gnu::noinline]] const Type* make(Translator& t, spv::TypeStruct op) {
  const std::span<const Id> ids = op.members();
  const auto members = t.scratch.array<nir::Member>(ids.size());
  const auto layouts = t.scratch.array<MemberLayout>(ids.size());
  Type type{.kind = TypeKind::struct_, .members = members};
  for (const Annotation& annotation : t.module.annotations(op.result())) {
    if (annotation.member == Annotation::kWhole) {
      decorate_struct(t, type, annotation);
    } else if (annotation.member < members.size()) {
      decorate_member(t, members[annotation.member], layouts[annotation.member], annotation);
    } else {
      require(annotation.kind == Annotation::kName, "a decoration names member ", annotation.member,
              ", which the struct lacks");
    }
  }

  const bool is_explicit = !members.empty() && std::ranges::all_of(layouts, &MemberLayout::has_offset);
  if (is_explicit) type.flags |= TypeFlags::explicit_layout;
  for (size_t i = 0; i < members.size(); ++i) {
    members[i].type = data_type(t, ids[i]);
    require(i + 1 == members.size() || !is_unsized(members[i].type), "only the last member can be a run-time array");
    if (layouts[i].matrix_stride != 0)
      members[i].type = with_matrix_layout(t, members[i].type, layouts[i].matrix_stride, layouts[i].row_major);
    // Offsets on only some members are those of transform feedback.
    if (layouts[i].has_offset && !is_explicit)
      decorations_of(t, members[i]).set(nir::Field::offset, members[i].offset.value);
  }
  return t.types.intern(type);
}

bool is_buffer_block(Translator& t, Id id) {
  spv::Instruction op = t.module.definition(id);
  while (op.is<spv::TypeArray>() || op.is<spv::TypeRuntimeArray>())
    op = t.module.definition(op.as<spv::TypeRuntimeArray>().element_type());
  // A struct may have many decorations, and many pointer types may ask.
  void*& known = t.declared(op.result_id()).object;
  if (!known) known = t.scratch.make<bool>(t.module.find(op.result_id(), Decoration::BufferBlock) != nullptr);
  return *static_cast<bool*>(known);
}

bool is_shared_block(const spv::Module& module, spv::Instruction op) {
  if (!is_variable(op) || op.as<spv::Variable>().storage_class() != spv::StorageClass::Workgroup) return false;
  if (op.is<spv::UntypedVariableKHR>())
    return module.find(op.as<spv::UntypedVariableKHR>().data_type(), Decoration::Block) != nullptr;
  const spv::Instruction pointer = module.definition(op.result_type_id());
  return pointer.opcode() == spv::Op::TypePointer &&
         module.find(pointer.as<spv::TypePointer>().type(), Decoration::Block);
}

// The capability is not enough: SPV_KHR_workgroup_memory_explicit_layout lays out only variables that are blocks.
bool has_shared_blocks(Translator& t) {
  if (!t.module.declared.contains(Capability::WorkgroupMemoryExplicitLayoutKHR)) return false;
  if (t.has_shared_blocks) return *t.has_shared_blocks;
  bool found = false;
  for (const spv::Instruction op : t.module.declarations()) found = found || is_shared_block(t.module, op);
  return t.has_shared_blocks.emplace(found);
}

bool has_declared_layouts(Translator& t, Mode mode) {
  if (t.is_kernel()) return true;
  if (mode == Mode::shared) return has_shared_blocks(t);
  return mode != Mode::function_temp && mode != Mode::shader_temp;
}

[[gnu::noinline, gnu::flatten]] const Type* make_pointer(Translator& t, spv::TypePointer op, const Type* pointee) {
  Mode mode = mode_of(op.storage_class());
  if (mode == Mode::ubo && is_block(pointee) && is_buffer_block(t, op.type())) mode = Mode::ssbo;
  if (mode == Mode::uniform && t.is_kernel() && op.storage_class() == spv::StorageClass::UniformConstant &&
      !(pointee && pointee->without_arrays()->is_handle()))
    mode = Mode::constant;
  nir::Number stride = stride_of(t, op.result(), mode != Mode::global && is_block(pointee));
  if (stride != nir::Number{} && !has_declared_layouts(t, mode)) stride = {};
  return t.types.pointer(mode, pointee ? type_in_mode(t, pointee, mode) : nullptr, stride);
}

[[gnu::noinline]] const Type* make(Translator& t, spv::TypeCooperativeMatrixKHR op) {
  const Type* element = t.type(op.component_type());
  require(element->is(TypeKind::scalar) && element->base != BaseType::bool_, "the component type must be a number");
  const auto attribute = [&](AttributeKey key, Id id) {
    require(constant_number(t, id).value != 0 || key == AttributeKey::use || key == AttributeKey::scope,
            "a matrix cannot be empty");
    return nir::Attribute{key, t.constant(id)};
  };
  const std::array attributes = {attribute(AttributeKey::rows, op.rows()),
                                 attribute(AttributeKey::columns, op.columns()),
                                 attribute(AttributeKey::scope, op.scope()), attribute(AttributeKey::use, op.use())};
  return t.types.intern({.kind = TypeKind::cooperative_matrix, .element = element, .attributes = attributes});
}

const Constant* node_attribute(Translator& t, AttributeKey key, const Annotation& annotation) {
  if (key == AttributeKey::node_sparse) return t.shader.scalar_constant(BaseType::bool_, 1);
  const Id id = annotation.value();
  if (key == AttributeKey::node_shares_limits_with) return t.type(id)->attribute(AttributeKey::node_output);
  if (key != AttributeKey::node_name) {
    constant_number(t, id);
  } else {
    require(t.constant(id)->type->is(TypeKind::void_), "a node's name must be a string constant");
  }
  return t.constant(id);
}

[[gnu::noinline]] const Type* make(Translator& t, spv::TypeNodePayloadArrayAMDX op) {
  const Type* element = data_type(t, op.payload_type());
  require(!is_unsized(element), "a payload must have a size");
  std::array<const Constant*, nir::kNumAttributeKeys> values{};
  // The number keeps types apart that agree in all else: each has limits of its own.
  values[static_cast<unsigned>(AttributeKey::node_output)] =
      t.shader.scalar_constant(BaseType::uint32, t.num_node_outputs++);
  for (const Annotation& annotation : t.module.annotations(op.result())) {
    if (const auto key = mapping::to_attribute_key(annotation.kind)) {
      const Constant* value = values[static_cast<unsigned>(*key)] = node_attribute(t, *key, annotation);
      require(value != nullptr, "limits can only be shared with another payload array type");
    }
  }
  Vector<nir::Attribute> attributes(&t.scratch);
  for (unsigned key = 0; key < values.size(); ++key) {
    if (values[key]) attributes.push_back({static_cast<AttributeKey>(key), values[key]});
  }
  return t.types.intern({.kind = TypeKind::payload_array, .element = element, .attributes = attributes});
}

const Type* make(Translator& t, spv::TypeBufferEXT op) {
  const Mode mode = mode_of(op.storage_class());
  require(mode == Mode::ubo || mode == Mode::ssbo, "a buffer's storage class must be Uniform or StorageBuffer");
  return t.types.intern({.kind = TypeKind::buffer, .mode = mode});
}

}  // namespace

const Type* make_type(Translator& t, spv::Instruction op) {
  switch (op.opcode()) {
    case spv::Op::TypeVoid: return nir::void_type();
    case spv::Op::TypeBool: return nir::scalar_type(BaseType::bool_);
    case spv::Op::TypeInt: return make(t, op.as<spv::TypeInt>());
    case spv::Op::TypeFloat: return make(t, op.as<spv::TypeFloat>());
    case spv::Op::TypeVector: return make(t, op.as<spv::TypeVector>());
    case spv::Op::TypeMatrix: return make(t, op.as<spv::TypeMatrix>());
    case spv::Op::TypeImage: return make(t, op.as<spv::TypeImage>());
    case spv::Op::TypeSampledImage: return make(t, op.as<spv::TypeSampledImage>());
    case spv::Op::TypeArray: return make(t, op.as<spv::TypeArray>());
    case spv::Op::TypeRuntimeArray: return make_array(t, op.as<spv::TypeRuntimeArray>(), {});
    case spv::Op::TypeStruct: return make(t, op.as<spv::TypeStruct>());
    case spv::Op::TypePointer:
      return make_pointer(t, op.as<spv::TypePointer>(), inner_type(t, op.as<spv::TypePointer>().type()));
    case spv::Op::TypeUntypedPointerKHR: return make_pointer(t, op.as<spv::TypePointer>(), nullptr);
    case spv::Op::TypeCooperativeMatrixKHR: return make(t, op.as<spv::TypeCooperativeMatrixKHR>());
    case spv::Op::TypeNodePayloadArrayAMDX: return make(t, op.as<spv::TypeNodePayloadArrayAMDX>());
    case spv::Op::TypeBufferEXT: return make(t, op.as<spv::TypeBufferEXT>());
    case spv::Op::TypeSampler: return t.types.intern({.kind = TypeKind::sampler});
    case spv::Op::TypeAccelerationStructureKHR: return t.types.intern({.kind = TypeKind::acceleration_structure});
    case spv::Op::TypeRayQueryKHR: return t.types.intern({.kind = TypeKind::ray_query});
    case spv::Op::TypeOpaque: return t.types.intern({.kind = TypeKind::opaque, .name = op.operands_from(2).string()});
    // LLVM uses an event as if it were a pointer.
    case spv::Op::TypeEvent: return nir::scalar_type(nir::integer_type(t.types.pointer_bits));
    default: return nullptr;
  }
}

Mode mode_of(spv::StorageClass storage_class) {
  const auto mode = mapping::to_mode(storage_class);
  if (!mode) unsupported("the storage class ", static_cast<uint32_t>(storage_class), " (", storage_class, ")");
  return *mode;
}

const Type* type_in_mode(Translator& t, const Type* type, Mode mode) {
  return type->has_layout && !has_declared_layouts(t, mode) ? t.types.bare(type) : type;
}

bool is_unsized(const Type* type) {
  while (type->leaves == nir::kManyLeaves) {
    if (type->is(TypeKind::struct_) && !type->members.empty()) {
      type = type->members.back().type;
    } else if (type->is(TypeKind::array) && type->length.value != 0) {
      type = type->element;
    } else {
      return type->is(TypeKind::array) || type->is(TypeKind::payload_array);
    }
  }
  return false;
}

}  // namespace spinir::vtn
