#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "spinir/nir/constant.h"
#include "spinir/nir/decorations.h"
#include "spinir/nir/shape.h"
#include "spinir/util/arena.h"

namespace spinir::nir {

constexpr uint64_t kMaxTypeSize = UINT32_MAX;
constexpr unsigned kMaxTypeDepth = 300;
/// The value of Type::leaves for a type that has too many to count, or no fixed number.
constexpr uint16_t kManyLeaves = UINT16_MAX;

constexpr unsigned bit_size(BaseType base) {
  constexpr std::array<uint8_t, kNumBaseTypes> kBits = {0, 1, 8, 16, 32, 64, 8, 16, 32, 64, 16, 32, 64, 16, 8, 8};
  return kBits[static_cast<unsigned>(base)];
}
constexpr bool is_integer(BaseType base) { return base >= BaseType::int8 && base <= BaseType::uint64; }
constexpr bool is_signed(BaseType base) { return base >= BaseType::int8 && base <= BaseType::int64; }
/// The IEEE formats, which are the ones that float ops work on.
constexpr bool is_float(BaseType base) { return base >= BaseType::float16 && base <= BaseType::float64; }
/// Floats that are only stored and converted.
constexpr bool is_encoded_float(BaseType base) { return base >= BaseType::bfloat16; }
BaseType integer_type(unsigned bits, bool with_sign = false);
BaseType float_type(unsigned bits);

struct Member {
  const Type* type = nullptr;
  Number offset{};  ///< Filled in by the type table unless the struct has an explicit layout.
  std::string_view name{};
  const Decorations* decorations = &kNoDecorations;
};

struct Attribute {
  AttributeKey key{};
  const Constant* value = nullptr;
};

/// The type of memory. Types are interned, so equal types of one shader have equal addresses.
///
///   scalar, vector      `base` and `length` components; a column of a row-major matrix also has a `stride`
///   matrix              `length` columns of type `element`; `stride` parts columns, or rows if it is row-major
///   array               `length` of `element`, `stride` apart; a length of 0 is known at run time only
///   struct              `members`, `name`
///   pointer             `mode`, and `stride` for arithmetic; `element` is a hint, null if untyped or recursive
///   image               `base` of a texel, `dim`, `format`, `access`, `flags`
///   sampled_image       `element`, an image
///   buffer              a descriptor in a heap, for memory in `mode`
///   cooperative_matrix  `element`, and `attributes` rows, columns, scope and use, with the numbers of SPIR-V
///   payload_array       `element`, and the node's `attributes`
///
/// Every type has a layout: where none was declared, it is that of OpenCL C, with a byte for a boolean.
struct Type {
  bool is(TypeKind other) const { return kind == other; }
  bool is_scalar_or_vector() const { return kind == TypeKind::scalar || kind == TypeKind::vector; }
  /// Images, samplers and the like, whose value is a pointer into Mode::uniform.
  bool is_handle() const { return kind >= TypeKind::image && kind <= TypeKind::buffer; }
  /// Whether one def holds a value of this type.
  bool is_leaf() const { return !shape.empty(); }
  /// Whether deref_array applies.
  bool is_indexable() const {
    return (kind >= TypeKind::vector && kind <= TypeKind::array) || is(TypeKind::payload_array);
  }

  /// The number of components, columns, elements or members.
  uint32_t num_children() const { return is(TypeKind::struct_) ? members.size() : length.value; }
  /// The type of one of them.
  const Type* child(uint32_t index) const;
  /// The distance in bytes from one element, column or component to the next.
  uint32_t step() const;
  uint64_t child_offset(uint32_t index) const {
    return is(TypeKind::struct_) ? members[index].offset.value : uint64_t{index} * step();
  }
  const Type* without_arrays() const {
    const Type* inner = this;
    while (inner->is(TypeKind::array)) inner = inner->element;
    return inner;
  }
  /// Null if the type has no such attribute.
  const Constant* attribute(AttributeKey key) const;

  TypeKind kind = TypeKind::void_;
  BaseType base = BaseType::void_;
  Mode mode{};
  Dim dim{};
  ImageFormat format{};
  TypeFlags flags{};
  Access access{};
  const Type* element = nullptr;
  Number length{};
  Number stride{};  ///< Zero where none was declared.
  std::span<const Member> members{};
  std::span<const Attribute> attributes{};
  std::string_view name{};

  // The type table derives the rest.
  Shape shape{};            ///< Empty unless the type is a leaf.
  uint16_t leaves = 0;      ///< How many defs a value would take.
  uint16_t depth = 0;       ///< Of nested types.
  bool has_layout = false;  ///< Whether an offset or stride was declared anywhere inside.
  uint8_t align = 1;
  uint32_t size = 0;  ///< Without any run-time array.
};

/// Appends a short name such as `vec4` or `Light[8]`.
void append(std::string& text, const Type* type);

namespace detail {
extern const std::array<Type, kNumBaseTypes * kMaxComponents> kVectorTypes;
}

/// Void, scalars and vectors belong to no shader.
inline const Type* vector_type(BaseType base, unsigned components) {
  return &detail::kVectorTypes[static_cast<unsigned>(base) * kMaxComponents + components - 1];
}
inline const Type* scalar_type(BaseType base) { return vector_type(base, 1); }
inline const Type* void_type() { return scalar_type(BaseType::void_); }

inline const Type* Type::child(uint32_t index) const {
  if (is(TypeKind::struct_)) return members[index].type;
  return is(TypeKind::vector) ? scalar_type(base) : element;
}

/// The types of one shader. Making a type past kMaxTypeSize or kMaxTypeDepth throws.
class TypeTable {
 public:
  explicit TypeTable(Arena& arena) : arena_(arena) {}

  /// The type that equals `sketch`. What the sketch points at is copied, apart from types and constants.
  const Type* intern(const Type& sketch);

  const Type* array(const Type* element, Number length, Number stride = {});
  const Type* matrix(BaseType base, unsigned columns, unsigned rows, uint32_t stride = 0, bool row_major = false);
  const Type* pointer(Mode mode, const Type* pointee = nullptr, Number stride = {});

  /// The type without layouts, names, decorations and pointees. It is what copies must agree on.
  const Type* bare(const Type* type);
  bool same_shape(const Type* a, const Type* b) { return a == b || bare(a) == bare(b); }

  /// Brings lengths and layouts up to date, in place, after open constants have changed.
  void refresh();

  /// The size of a pointer in memory. Set it before making types.
  uint8_t pointer_bits = 64;

 private:
  struct Entry;

  Entry*& bucket(uint64_t hash);
  void rehash(size_t buckets);
  void derive(Type& type) const;

  Arena& arena_;
  std::span<Entry*> buckets_;
  Entry* first_ = nullptr;
  Entry* last_ = nullptr;
  size_t count_ = 0;
};

}  // namespace spinir::nir
