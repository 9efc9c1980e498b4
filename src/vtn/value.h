#pragma once

#include <span>

#include "spinir/nir/builder.h"
#include "spirv/module.h"

namespace spinir::vtn {

using nir::Access;
using nir::BaseType;
using nir::Constant;
using nir::Def;
using nir::InstrFlags;
using nir::Mode;
using nir::Op;
using nir::Shape;
using nir::Type;
using nir::TypeKind;
using spv::Id;

/// The most defs that one value is split into.
constexpr unsigned kMaxLeaves = 32;

/// Large aggregates and cooperative matrices live in temporaries, which only the value's own instruction writes.
inline bool is_stored(const Type* type) { return type->leaves > kMaxLeaves; }

/// What an id stands for inside a function.
///
/// Scalars, vectors, pointers and handles are leaves, with a `def`; that of a handle or typed pointer is always a
/// deref. A stored value has the deref of its temporary in `def`. Any other aggregate has its `leaves`, depth first.
struct Value {
  Value() = default;
  Value(const Type* value_type, Def* value_def, Access how = Access::none)
      : type(value_type), def(value_def), access(how) {}
  Value(const Type* value_type, Def** value_leaves) : type(value_type), leaves(value_leaves) {}
  // Field by field. A value is mostly copied right after it was made, and one wide load of two fresh stores stalls.
  Value(const Value& other) : Value(other.type, other.def, other.access) {}
  Value& operator=(const Value& other) {  // NOLINT(bugprone-unhandled-self-assignment,cert-oop54-cpp)
    type = other.type;
    def = other.def;
    access = other.access;
    return *this;
  }

  /// Of a value that is not stored.
  std::span<Def* const> defs() const { return {type->is_leaf() ? &def : leaves, type->leaves}; }

  const Type* type = nullptr;
  union {
    Def* def = nullptr;
    Def** leaves;
  };
  /// Of a pointer or handle: what its variable, its members and its own decorations say.
  Access access = Access::none;
};

/// The result of OpImageTexelPointer, which only atomics use.
struct TexelPointer {
  Def* image;
  Def* coord;
  Def* sample;
  Access access;
};

/// A pointer to one of the invocation's elements of a cooperative matrix, which only loads and stores use.
struct MatrixElement {
  Def* matrix;
  Def* index;
};

/// The memory operands of an access, together with the pointer's own Access.
struct MemoryOperands {
  Access access = Access::none;
  nir::Scope scope = nir::Scope::none;
  uint32_t align = 0;
};

}  // namespace spinir::vtn
