#pragma once

#include "nir/lower/derefs.h"
#include "nir/wrap/wrap.h"

/// Storage buffers with OpenCL C's layout, which the host shares.
namespace spinir::nir::wrap {

/// Gives types the form that they have in a buffer: offsets and strides are declared, a boolean is a byte, and a vector
/// of more than four is an array. Throws for pointers, handles and matrices.
class Storage final : public Retyper {
 public:
  using Retyper::Retyper;

  /// Also throws if Vulkan has no such layout.
  Element element(std::string_view name, const Type* type);
  /// Whether derefs of the type fit its stored form as they are.
  static bool is_stored_alike(const Type& type);

 private:
  const Type* convert(const Type* type) override;
};

/// A block of these members, which have their offsets.
const Type* block_type(Shader& shader, std::string_view name, std::span<const Member> members);
Variable* add_buffer(Shader& shader, const Type* block, uint32_t set, uint32_t binding, Access access);
/// A buffer that is one run-time array.
Variable* add_array_buffer(Shader& shader, const Element& element, uint32_t set, uint32_t binding, Access access);
Def* element_at(Builder& b, Variable* array_buffer, Def* index);

/// Move a value between its own type and its stored form.
Def* load_stored(Builder& b, Def* deref, const Type* leaf);
void store_stored(Builder& b, Def* deref, Def* value);
void copy_stored(Builder& b, Def* dest, Def* source);

/// x + width * (y + height * z)
Def* linear_index(Builder& b, Def* position, Def* size);

}  // namespace spinir::nir::wrap
