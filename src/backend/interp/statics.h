#pragma once

#include <span>
#include <vector>

#include "backend/interp/pointer.h"
#include "backend/interp/storage.h"
#include "spinir/nir/shader.h"

namespace spinir::interp {

/// Gives objects their addresses. A program with 32-bit addresses cannot use the host's, and gets made-up ones.
class AddressSpace {
 public:
  explicit AddressSpace(bool is_narrow = false) : is_narrow_(is_narrow) {}

  /// For an object whose address means nothing outside the launch.
  uint64_t reserve(uint32_t object, uint64_t size);
  /// For one whose address the host or another launch may know.
  uint64_t expose(uint32_t object, const std::byte* data, uint64_t size);

 private:
  bool is_narrow_;
  uint64_t next_ = 1 << 16;
};

/// What all launches of a shader share: an object for each variable, and the contents of those at program scope.
class Statics {
 public:
  explicit Statics(const nir::Shader& source);

  /// Lays a variable's initializer out in zeroed memory.
  void initialize(std::byte* dest, const nir::Variable& variable) const;
  /// The bytes of `mode` that variables with a Field::driver_location take up.
  uint64_t located_size(nir::Mode mode) const;

  const nir::Shader& shader;
  std::vector<Object> objects;
  AddressSpace addresses;

 private:
  void allocate_globals();

  Storage storage_;
};

/// Whether a variable is made of descriptors.
inline bool is_resource(const nir::Variable& variable) {
  return variable.mode >= nir::Mode::uniform && variable.mode <= nir::Mode::ssbo;
}

/// Whether each element of an array in `mode` is a buffer of its own.
inline bool is_buffer_array(const nir::Type* type, nir::Mode mode) {
  return (mode == nir::Mode::ubo || mode == nir::Mode::ssbo) && type->is(nir::TypeKind::array) &&
         has(type->without_arrays()->flags, nir::TypeFlags::block);
}

/// How many descriptors an array of arrays has, or zero if its length is open.
inline uint64_t descriptor_count(const nir::Type* type) {
  uint64_t count = 1;
  for (; type->is(nir::TypeKind::array); type = type->element)
    count = std::min(count * type->length.value, kMaxObjects);
  return count;
}

}  // namespace spinir::interp
