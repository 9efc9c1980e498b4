#include "random/types.h"

#include <algorithm>
#include <bit>

namespace spinir::test::random {
namespace {

using spv::Decoration;

uint32_t round_up(uint32_t size, uint32_t alignment) { return (size + alignment - 1) / alignment * alignment; }

void repeat(Type& type, const Type* part, uint32_t count, uint32_t stride) {
  type.parts.assign(count, part);
  for (uint32_t i = 0; i < count; ++i) type.offsets.push_back(i * stride);
}

}  // namespace

void list_fields(const Type& type, uint32_t offset, std::vector<Field>& fields) {
  if (type.is_scalar()) fields.push_back({offset, type.size, type.kind == Kind::real});
  for (size_t i = 0; i < type.parts.size(); ++i) {
    if (!type.is_row_major) {
      list_fields(*type.parts[i], offset + type.offsets[i], fields);
      continue;
    }
    for (uint32_t row = 0; row < type.parts[i]->width(); ++row)
      list_fields(*type.parts[i]->component(), offset + type.offsets[i] + row * type.stride, fields);
  }
}

Types::Types(Writer& writer, Flavour flavour) : writer_(writer), flavour_(flavour) {
  add_basic(Kind::boolean, 1);
  for (const uint32_t bits : {32, 8, 16, 64}) add_basic(Kind::integer, bits);
  for (const uint32_t bits : {32, 64}) add_basic(Kind::real, bits);
  if (flavour == Flavour::shader) add_basic(Kind::real, 16);
}

const Type* Types::add(Type type, Op op, const Words& operands) {
  if (!type.is_basic()) type.leaves = 0;
  for (const Type* part : type.parts) {
    type.has_boolean |= part->has_boolean;
    if (!type.is_basic()) type.leaves += part->leaves;
  }
  type.id = writer_.declare(op, 0, operands);
  if (!type.buffer_id) type.buffer_id = type.id;
  return &types_.emplace_back(std::move(type));
}

void Types::add_basic(Kind kind, uint32_t bits) {
  const uint32_t bytes = std::max(bits / 8, 1U);
  const Type plain{.kind = kind, .bits = bits, .has_boolean = kind == Kind::boolean, .size = bytes, .alignment = bytes};
  const Type* scalar = kind == Kind::boolean   ? add(plain, Op::TypeBool, {})
                       : kind == Kind::integer ? add(plain, Op::TypeInt, {bits, 0})
                                               : add(plain, Op::TypeFloat, {bits});
  for (uint32_t width = 2; width <= 4; ++width) {
    Type vector = plain;
    repeat(vector, scalar, width, bytes);
    vector.alignment = std::bit_ceil(width) * bytes;
    vector.size = flavour_ == Flavour::kernel ? vector.alignment : width * bytes;
    add(vector, Op::TypeVector, {scalar->id, width});
  }
}

const Type* Types::basic(Kind kind, uint32_t bits, uint32_t width) const {
  return &*std::ranges::find_if(
      types_, [&](const Type& type) { return type.kind == kind && type.bits == bits && type.width() == width; });
}

const Type* Types::matrix(const Type* column, uint32_t columns, bool is_row_major) {
  for (const Type& type : types_) {
    if (type.kind == Kind::matrix && type.parts[0] == column && type.width() == columns) return &type;
  }
  Type type{.kind = Kind::matrix, .is_row_major = is_row_major};
  type.alignment = type.stride = (is_row_major ? basic(Kind::real, column->bits, columns) : column)->alignment;
  type.size = type.stride * (is_row_major ? column->width() : columns);
  repeat(type, column, columns, is_row_major ? column->component()->size : type.stride);
  return add(type, Op::TypeMatrix, {column->id, columns});
}

const Type* Types::array(const Type* element, uint32_t length) {
  for (const Type& type : types_) {
    if (type.kind == Kind::array && type.parts[0] == element && type.width() == length) return &type;
  }
  const uint32_t stride = round_up(element->size, element->alignment);
  Type type{.kind = Kind::array, .size = stride * length, .alignment = element->alignment, .stride = stride};
  repeat(type, element, length, stride);
  const Id count = writer_.intern(Op::Constant, integer()->id, {length});
  if (needs_twin(*element)) {
    type.buffer_id = writer_.declare(Op::TypeArray, 0, {element->buffer_id, count});
    writer_.decorate(type.buffer_id, Decoration::ArrayStride, {stride});
  }
  return add(type, Op::TypeArray, {element->id, count});
}

const Type* Types::structure(const std::vector<const Type*>& members) {
  Type type{.kind = Kind::structure, .parts = members};
  Words ids;
  for (const Type* member : members) {
    type.offsets.push_back(round_up(type.size, member->alignment));
    type.size = type.offsets.back() + member->size;
    type.alignment = std::max(type.alignment, member->alignment);
    type.has_boolean |= member->has_boolean;
    ids.push_back(member->id);
  }
  type.size = round_up(type.size, type.alignment);
  if (needs_twin(type)) declare_twin(type);
  return add(type, Op::TypeStruct, ids);
}

void Types::declare_twin(Type& structure) {
  Words ids;
  for (const Type* member : structure.parts) ids.push_back(member->buffer_id);
  const Id twin = structure.buffer_id = writer_.declare(Op::TypeStruct, 0, ids);
  for (uint32_t i = 0; i < ids.size(); ++i) {
    writer_.decorate_member(twin, i, Decoration::Offset, {structure.offsets[i]});
    const Type* inner = structure.parts[i];
    while (inner->kind == Kind::array) inner = inner->parts[0];
    if (inner->kind != Kind::matrix) continue;
    writer_.decorate_member(twin, i, inner->is_row_major ? Decoration::RowMajor : Decoration::ColMajor);
    writer_.decorate_member(twin, i, Decoration::MatrixStride, {inner->stride});
  }
}

Id Types::id_in(StorageClass storage, const Type* type) const {
  return storage == StorageClass::StorageBuffer || storage == StorageClass::Uniform ? type->buffer_id : type->id;
}

Id Types::pointer(StorageClass storage, const Type* type) {
  return writer_.intern(Op::TypePointer, 0, {word(storage), id_in(storage, type)});
}

}  // namespace spinir::test::random
