#pragma once

#include <deque>

#include "random/program.h"
#include "random/writer.h"

namespace spinir::test::random {

enum class Kind : uint8_t { boolean, integer, real, matrix, array, structure };

/// The first three kinds are scalars, or vectors if they have parts.
struct Type {
  bool is_scalar() const { return parts.empty(); }
  bool is_basic() const { return kind <= Kind::real; }
  bool is_vector() const { return is_basic() && !is_scalar(); }
  uint32_t width() const { return is_scalar() ? 1 : parts.size(); }
  const Type* component() const { return is_scalar() ? this : parts[0]; }

  Kind kind = Kind::boolean;
  uint32_t bits = 0;  ///< Of a basic type's component.
  std::vector<const Type*> parts{};
  uint32_t leaves = 1;  ///< How many scalars and vectors it holds.
  bool has_boolean = false;
  Id id = 0;
  Id buffer_id = 0;  ///< Its twin in a shader's buffers, which has the layout as decorations.

  // The layout: std430, or OpenCL's.
  uint32_t size = 0;
  uint32_t alignment = 1;
  uint32_t stride = 0;  ///< Of an array or a matrix.
  bool is_row_major = false;
  std::vector<uint32_t> offsets{};  ///< Of each part.
};

/// Appends the scalars of an object at `offset`.
void list_fields(const Type& type, uint32_t offset, std::vector<Field>& fields);

/// The types of one module.
class Types {
 public:
  /// Declares every basic type at once, so that looking one up never affects the numbering of ids.
  Types(Writer& writer, Flavour flavour);

  const Type* basic(Kind kind, uint32_t bits, uint32_t width = 1) const;
  const Type* boolean(uint32_t width = 1) const { return basic(Kind::boolean, 1, width); }
  const Type* integer(uint32_t bits = 32, uint32_t width = 1) const { return basic(Kind::integer, bits, width); }
  /// The order in memory is that of the first request.
  const Type* matrix(const Type* column, uint32_t columns, bool is_row_major = false);
  const Type* array(const Type* element, uint32_t length);
  const Type* structure(const std::vector<const Type*>& members);

  /// The id that a type has behind pointers of a storage class.
  Id id_in(StorageClass storage, const Type* type) const;
  Id pointer(StorageClass storage, const Type* type);

 private:
  void add_basic(Kind kind, uint32_t bits);
  const Type* add(Type type, Op op, const Words& operands);
  bool needs_twin(const Type& type) const { return flavour_ == Flavour::shader && !type.has_boolean; }
  void declare_twin(Type& structure);

  Writer& writer_;
  Flavour flavour_;
  std::deque<Type> types_;
};

}  // namespace spinir::test::random
