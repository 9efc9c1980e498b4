#include "spinir/nir/type.h"

#include <bit>

#include "spinir/util/error.h"

namespace spinir::nir {
namespace {

constexpr std::array<Type, kNumBaseTypes * kMaxComponents> make_vector_types() {
  std::array<Type, kNumBaseTypes * kMaxComponents> types{};
  for (unsigned at = kMaxComponents; at < types.size(); ++at) {
    Type& type = types[at];
    const unsigned count = at % kMaxComponents + 1;
    type.kind = count == 1 ? TypeKind::scalar : TypeKind::vector;
    type.base = static_cast<BaseType>(at / kMaxComponents);
    type.length.value = count;
    type.shape = {bit_size(type.base), count};
    type.leaves = 1;
    type.size = type.align = (bit_size(type.base) + 7) / 8 * std::bit_ceil(count);
  }
  return types;
}

// GLSL's names: the scalar, and the prefix of its vectors and matrices.
constexpr std::array<std::array<const char*, 2>, kNumBaseTypes> kScalarNames = {{
    {"void", ""},
    {"bool", "b"},
    {"int8_t", "i8"},
    {"int16_t", "i16"},
    {"int", "i"},
    {"int64_t", "i64"},
    {"uint8_t", "u8"},
    {"uint16_t", "u16"},
    {"uint", "u"},
    {"uint64_t", "u64"},
    {"float16_t", "f16"},
    {"float", ""},
    {"double", "d"},
    {"bfloat16_t", "bf16"},
    {"e4m3fn_t", "e4m3fn"},
    {"e5m2_t", "e5m2"},
}};

}  // namespace

constinit const std::array<Type, kNumBaseTypes * kMaxComponents> detail::kVectorTypes = make_vector_types();

BaseType integer_type(unsigned bits, bool with_sign) {
  if (bits == 1) return BaseType::bool_;
  const auto narrowest = static_cast<unsigned>(with_sign ? BaseType::int8 : BaseType::uint8);
  return static_cast<BaseType>(narrowest + std::countr_zero(bits / 8));
}

BaseType float_type(unsigned bits) {
  return static_cast<BaseType>(static_cast<unsigned>(BaseType::float16) + std::countr_zero(bits / 16));
}

uint32_t Type::step() const {
  if (is(TypeKind::matrix) && has(flags, TypeFlags::row_major)) return scalar_type(base)->size;
  return stride.value != 0 ? stride.value : child(0)->size;
}

const Constant* Type::attribute(AttributeKey key) const {
  for (const Attribute& attribute : attributes) {
    if (attribute.key == key) return attribute.value;
  }
  return nullptr;
}

void append(std::string& text, Shape shape) {
  if (shape.is_pointer()) {
    text += concat("ptr.", shape.mode());
  } else {
    text += shape.components > 1 ? concat(shape.bits, "x", shape.components) : concat(shape.bits);
  }
}

void append(std::string& text, const Type* type) {
  const Type* inner = type->without_arrays();
  const auto& [scalar, prefix] = kScalarNames[static_cast<unsigned>(inner->base)];
  if (inner->is(TypeKind::scalar)) {
    text += scalar;
  } else if (inner->is(TypeKind::vector)) {
    text += concat(prefix, "vec", inner->length.value);
  } else if (inner->is(TypeKind::matrix)) {
    text += concat(prefix, "mat", inner->length.value, "x", inner->element->length.value);
  } else if (inner->is(TypeKind::pointer)) {
    append(text, inner->shape);
  } else {
    text += inner->name.empty() ? name_of(inner->kind) : inner->name;
  }
  for (; type != inner; type = type->element) text += type->length.value ? concat("[", type->length.value, "]") : "[]";
}

}  // namespace spinir::nir
