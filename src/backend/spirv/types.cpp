#include <algorithm>

#include "backend/spirv/declarations.h"
#include "mapping/mapping.h"

namespace spinir::backend::spirv {
namespace {

using nir::AttributeKey;
using nir::Dim;
using nir::TypeFlags;
using spv::Decoration;

bool is_block(const Type* type) { return has(type->without_arrays()->flags, TypeFlags::block); }

Id holding(Id type, Id part) {
  type->narrow |= part->narrow;
  type->widest = std::max(type->widest, part->widest);
  return type;
}

Narrow narrow_kind(BaseType base) {
  if (base == BaseType::float16) return Narrow::float16;
  if (!is_integer(base) || bit_size(base) > 16) return Narrow::none;
  return bit_size(base) == 8 ? Narrow::int8 : Narrow::int16;
}

// An array has no use for an identity of its own but to keep strides apart.
const void* identity_of(nir::Number stride) {
  return stride.open ? static_cast<const void*>(stride.open) : reinterpret_cast<const void*>(uintptr_t{stride.value});
}

}  // namespace

Declarations::Declarations(const nir::Shader& shader, Writer& writer, Features& features, Dialect dialect, bool names,
                           Arena& arena)
    : shader_(shader),
      writer_(writer),
      features_(features),
      arena_(arena),
      dialect_(dialect),
      names_(names),
      types_(&arena),
      open_(&arena),
      aggregates_(&arena),
      node_outputs_(&arena) {
  shared_has_layout_ = std::ranges::any_of(shader.variables, [](const nir::Variable* variable) {
    return variable->mode == Mode::shared && has(variable->type->flags, TypeFlags::block);
  });
}

Form Declarations::form_of(const Type* type, Mode mode) const {
  switch (mode) {
    case Mode::ubo:
    case Mode::ssbo:
    case Mode::push_const:
    case Mode::global:
    case Mode::shader_record:
    case Mode::node_payload: return Form::laid_out;
    case Mode::shader_in:
    case Mode::shader_out:
    case Mode::system: return Form::interface;
    case Mode::shared: return shared_has_layout_ ? Form::laid_out : Form::plain;
    // Only a descriptor heap lays handles out.
    case Mode::uniform: return type->has_layout ? Form::laid_out : Form::plain;
    default: return Form::plain;
  }
}

StorageClass Declarations::storage_class(Mode mode) const {
  if (mode == Mode::ssbo && !dialect_.storage_buffer_class) return StorageClass::Uniform;
  if (mode == Mode::system) return StorageClass::Input;
  if (mode == Mode::constant) return StorageClass::Private;
  const auto storage = mapping::to_spirv_storage_class(mode);
  if (!storage || mode == Mode::generic) refuse("Vulkan has no ", mode, " memory");
  return *storage;
}

BaseType Declarations::any_integer(unsigned bits) const {
  const BaseType with_sign = nir::integer_type(bits, true);
  const BaseType without = nir::integer_type(bits, false);
  return vectors_[static_cast<unsigned>(with_sign)][1] && !vectors_[static_cast<unsigned>(without)][1] ? with_sign
                                                                                                       : without;
}

Id Declarations::declare_scalar(BaseType base) {
  const unsigned bits = bit_size(base);
  if (base == BaseType::bool_) return writer_.declare(spv::Op::TypeBool, {});
  if (is_integer(base)) return writer_.declare(spv::Op::TypeInt, {bits, is_signed(base)});
  if (is_float(base)) return writer_.declare(spv::Op::TypeFloat, {bits});
  const auto encoding = base == BaseType::bfloat16 ? spv::FPEncoding::BFloat16KHR
                        : base == BaseType::e4m3fn ? spv::FPEncoding::Float8E4M3EXT
                                                   : spv::FPEncoding::Float8E5M2EXT;
  return writer_.declare(spv::Op::TypeFloat, {bits, encoding});
}

// A vector that is too long for Vulkan may still be declared, as long as nothing that is written needs it.
Id Declarations::declare_vector(BaseType base, unsigned components) {
  if (base == BaseType::void_) return void_type();
  const Id type =
      components == 1 ? declare_scalar(base) : writer_.declare(spv::Op::TypeVector, {vector_type(base), components});
  type->base = base;
  type->components = components;
  type->narrow = narrow_kind(base);
  type->widest = (bit_size(base) + 7) / 8;
  if (components <= 4) vectors_[static_cast<unsigned>(base)][components] = type;
  return type;
}

Id Declarations::matrix_type(Id column, unsigned columns) {
  return holding(writer_.declare(spv::Op::TypeMatrix, {column, columns}), column);
}

Id Declarations::struct_type(Operands members) {
  const Id type = writer_.declare(spv::Op::TypeStruct, members);
  for (const Operand member : members) holding(type, member.id());
  return type;
}

void Declarations::set_stride(Id target, nir::Number stride) {
  if (stride.open) {
    writer_.annotate(spv::Op::DecorateId,
                     {target, features_.use(Decoration::ArrayStrideIdEXT), constant(*stride.open)});
  } else if (stride.value != 0) {
    writer_.annotate(spv::Op::Decorate, {target, Decoration::ArrayStride, stride.value});
  }
}

Id Declarations::pointer_type(StorageClass storage, Id pointee, nir::Number stride) {
  // The operand of a decoration must be declared before its target.
  if (stride.open) constant(*stride.open);
  bool is_new = false;
  const Id type = pointee ? writer_.declare(spv::Op::TypePointer, {storage, pointee}, identity_of(stride), &is_new)
                          : writer_.declare(spv::Op::TypeUntypedPointerKHR, {storage}, identity_of(stride), &is_new);
  if (!is_new) return type;
  type->widest = sizeof(uint64_t);
  // The first ones need no more than Shader.
  if (storage > StorageClass::PushConstant) features_.use(storage);
  set_stride(type, stride);
  return type;
}

// A physical pointer can be cast at will, so one whose pointee is unknown can have any.
Id Declarations::pointer_type(Mode mode, const Type* pointee) {
  if (mode == Mode::global)
    return pointer_type(storage_class(mode), pointee ? type_in(pointee, mode) : vector_type(BaseType::uint32));
  const bool may_be_untyped = mode == Mode::ssbo || mode == Mode::ubo || mode == Mode::push_const ||
                              (mode == Mode::shared && shared_has_layout_);
  const bool is_untyped = !pointee || (dialect_.untyped_pointers && may_be_untyped);
  return pointer_type(storage_class(mode), is_untyped ? nullptr : type_in(pointee, mode));
}

Id Declarations::declare_array(const Type& type, Form form) {
  const Id element = this->type(type.element, form);
  // Descriptors are not memory, so an array of blocks has no stride.
  nir::Number stride{};
  if (form == Form::laid_out && !is_block(&type)) stride = {type.step(), type.stride.open};
  if (form == Form::interface) stride = type.stride;
  if (stride.open) constant(*stride.open);
  const Id length = type.length.open    ? constant(*type.length.open)
                    : type.length.value ? index(type.length.value)
                                        : nullptr;
  bool is_new = false;
  const Id array = length ? writer_.declare(spv::Op::TypeArray, {element, length}, identity_of(stride), &is_new)
                          : writer_.declare(spv::Op::TypeRuntimeArray, {element}, identity_of(stride), &is_new);
  if (is_new) set_stride(array, stride);
  return holding(array, element);
}

void Declarations::lay_out(Id target, uint32_t index, const nir::Member& member, Form form) {
  if (member.offset.open) {
    writer_.annotate(spv::Op::MemberDecorateIdEXT,
                     {target, index, features_.use(Decoration::OffsetIdEXT), constant(*member.offset.open)});
  } else {
    writer_.annotate(spv::Op::MemberDecorate, {target, index, Decoration::Offset, member.offset.value});
  }
  const Type* matrix = member.type->without_arrays();
  if (!matrix->is(TypeKind::matrix) || (form == Form::interface && !matrix->has_layout)) return;
  const bool row_major = has(matrix->flags, TypeFlags::row_major);
  writer_.annotate(spv::Op::MemberDecorate, {target, index, row_major ? Decoration::RowMajor : Decoration::ColMajor});
  writer_.annotate(spv::Op::MemberDecorate,
                   {target, index, Decoration::MatrixStride, row_major ? matrix->stride.value : matrix->step()});
}

Id Declarations::declare_struct(const Type& type, Form form) {
  const Form inner = std::min(form, Form::laid_out);
  const std::span<Operand> members = arena_.array<Operand>(type.members.size());
  bool is_decorated = form != Form::plain && (form != Form::interface || is_block(&type) || type.has_layout);
  for (size_t i = 0; i < members.size(); ++i) {
    const nir::Member& member = type.members[i];
    members[i] = this->type(member.type, inner);
    is_decorated |= form == Form::interface && member.decorations != &nir::kNoDecorations;
    if (member.offset.open && inner == Form::laid_out) constant(*member.offset.open);
  }
  const Id id =
      is_decorated ? writer_.declare_unique(spv::Op::TypeStruct, Operands(members)) : struct_type(Operands(members));
  if (names_ && !id->notes) {
    writer_.name(id, type.name);
    for (uint32_t i = 0; i < members.size(); ++i) writer_.name_member(id, i, type.members[i].name);
  }
  if (!is_decorated) return id;

  if (form > Form::laid_out || is_block(&type))
    writer_.annotate(spv::Op::Decorate, {id, form == Form::buffer_block ? Decoration::BufferBlock : Decoration::Block});
  if (has(type.flags, TypeFlags::track_finish_writing)) decorate(id, Decoration::TrackFinishWritingAMDX);
  for (uint32_t i = 0; i < members.size(); ++i) {
    const nir::Member& member = type.members[i];
    holding(id, members[i].id());
    // In an interface, Offset places a member in a transform feedback buffer.
    if (inner == Form::laid_out || has(type.flags, TypeFlags::explicit_layout)) lay_out(id, i, member, inner);
    if (member.decorations == &nir::kNoDecorations) continue;
    nir::Decorations decorations = *member.decorations;
    if (inner == Form::laid_out) decorations.set(nir::Field::offset, std::nullopt);
    decorate(id, i, decorations);
  }
  return id;
}

Id Declarations::declare_image(const Type& type) {
  const bool is_storage = !has(type.flags, TypeFlags::sampled);
  const bool is_arrayed = has(type.flags, TypeFlags::arrayed);
  const bool is_multisampled = has(type.flags, TypeFlags::multisampled);
  const auto require_for = [&](bool condition, Capability sampled, Capability storage, const char* what) {
    if (condition) features_.require(is_storage ? storage : sampled, what);
  };
  require_for(type.dim == Dim::d1, Capability::Sampled1D, Capability::Image1D, "a 1D image");
  require_for(type.dim == Dim::rect, Capability::SampledRect, Capability::ImageRect, "a rectangle image");
  require_for(type.dim == Dim::buffer, Capability::SampledBuffer, Capability::ImageBuffer, "a texel buffer");
  if (type.dim == Dim::cube && is_arrayed)
    features_.suggest(is_storage ? Capability::ImageCubeArray : Capability::SampledCubeArray);
  if (is_storage && is_multisampled && type.dim == Dim::d2) {
    features_.require(Capability::StorageImageMultisample, "a multisampled storage image");
    if (is_arrayed) features_.suggest(Capability::ImageMSArray);
  }
  if (bit_size(type.base) == 64) features_.require(Capability::Int64ImageEXT, "an image of 64-bit texels");
  return writer_.declare(
      spv::Op::TypeImage,
      {vector_type(type.base), features_.use(*mapping::to_spirv_dim(type.dim)), has(type.flags, TypeFlags::depth),
       is_arrayed, is_multisampled, is_storage ? 2 : 1, features_.use(*mapping::to_spirv_image_format(type.format))});
}

Id Declarations::declare_cooperative_matrix(const Type& type) {
  const auto attribute = [&](AttributeKey key) {
    const Constant& value = *type.attribute(key);
    return value.is_open() ? constant(value) : uint32(value.value);
  };
  if (type.element->base == BaseType::bfloat16)
    features_.require(Capability::BFloat16CooperativeMatrixKHR, "a cooperative matrix of bfloat16");
  if (type.element->base > BaseType::bfloat16)
    features_.require(Capability::Float8CooperativeMatrixEXT, "a cooperative matrix of 8-bit floats");
  const Id element = this->type(type.element);
  return holding(writer_.declare(spv::Op::TypeCooperativeMatrixKHR,
                                 {element, attribute(AttributeKey::scope), attribute(AttributeKey::rows),
                                  attribute(AttributeKey::columns), attribute(AttributeKey::use)}),
                 element);
}

const Type* Declarations::find_node_output(uint64_t number) {
  const auto note = [&](const Type* type) {
    if (type->is(TypeKind::payload_array))
      node_outputs_.emplace(type->attribute(AttributeKey::node_output)->value, type);
  };
  if (node_outputs_.empty()) {
    for (const nir::Variable* variable : shader_.variables) note(variable->type);
    for (const nir::Function* function : shader_.functions) {
      for (const nir::Block& block : function->blocks()) {
        for (const nir::Instr& instr : block.instrs()) {
          if (instr.op == nir::Op::allocate_node_payloads || instr.op == nir::Op::is_node_payload_valid)
            note(instr.type());
        }
      }
    }
  }
  const auto found = node_outputs_.find(number);
  return found != node_outputs_.end() && !found->second->attribute(AttributeKey::node_shares_limits_with)
             ? found->second
             : nullptr;
}

// Two such types with one element are still different types, since their decorations say where payloads go.
Id Declarations::declare_payload_array(const Type& type) {
  const Id element = this->type(type.element, Form::laid_out);
  Vector<Id> values(&arena_);
  for (const auto& [key, value] : type.attributes) {
    Id operand = nullptr;
    if (key == AttributeKey::node_shares_limits_with) {
      // A type that the shader does not use takes nothing from the limits.
      if (const Type* other = find_node_output(value->value)) operand = this->type(other);
    } else if (key != AttributeKey::node_output && key != AttributeKey::node_sparse) {
      operand = constant(*value);
    }
    values.push_back(operand);
  }
  const Id array = writer_.declare_unique(spv::Op::TypeNodePayloadArrayAMDX, {element});
  for (size_t i = 0; i < values.size(); ++i) {
    const auto decoration = mapping::to_spirv_decoration(type.attributes[i].key);
    if (values[i]) writer_.annotate(spv::Op::DecorateId, {array, *decoration, values[i]});
    if (decoration == Decoration::PayloadNodeSparseArrayAMDX) decorate(array, *decoration);
  }
  return holding(array, element);
}

Id Declarations::declare_type(const Type& type, Form form) {
  switch (type.kind) {
    case TypeKind::matrix: return matrix_type(this->type(type.element), type.length.value);
    case TypeKind::array: return declare_array(type, form);
    case TypeKind::struct_: return declare_struct(type, form);
    case TypeKind::pointer: return pointer_type(type.mode, type.element);
    case TypeKind::image: return declare_image(type);
    case TypeKind::sampler: return writer_.declare(spv::Op::TypeSampler, {});
    case TypeKind::sampled_image:
      // A texel buffer has no sampler, and SPIR-V 1.6 no longer lets it say so.
      if (type.element->dim == Dim::buffer && features_.has_version(6)) return this->type(type.element);
      return sampled_image_type(this->type(type.element));
    case TypeKind::acceleration_structure: return writer_.declare(spv::Op::TypeAccelerationStructureKHR, {});
    case TypeKind::buffer:
      return writer_.declare(spv::Op::TypeBufferEXT,
                             {type.mode == Mode::ssbo ? StorageClass::StorageBuffer : StorageClass::Uniform});
    case TypeKind::ray_query: return writer_.declare(spv::Op::TypeRayQueryKHR, {});
    case TypeKind::cooperative_matrix: return declare_cooperative_matrix(type);
    case TypeKind::payload_array: return declare_payload_array(type);
    default: refuse("Vulkan has no type like ", &type);
  }
}

Id Declarations::type(const Type* type, Form form) {
  if (type->kind <= TypeKind::vector) return vector_type(type->base, type->length.value);
  if (!type->is(TypeKind::array) && !type->is(TypeKind::struct_)) form = Form::plain;
  if (form == Form::block && is_block(type)) form = Form::laid_out;
  // The elements of an unordered map stay where they are while it grows.
  Id& known = types_[type][static_cast<unsigned>(form)];
  if (!known) known = declare_type(*type, form);
  return known;
}

}  // namespace spinir::backend::spirv
