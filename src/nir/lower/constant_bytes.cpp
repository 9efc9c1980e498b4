#include "nir/lower/constant_bytes.h"

#include <algorithm>
#include <cstring>

#include "spinir/nir/lower_memory.h"
#include "spinir/util/error.h"

namespace spinir::nir {
namespace {

/// Strides and offsets are input too. Where they make parts overlap, a part can lie past the end of the whole, and a
/// few bytes can have any number of parts.
class ConstantWriter {
 public:
  ConstantWriter(std::span<uint8_t> bytes, const Type* whole, OpenConstants open, const Relocate& relocate)
      : open_(open), relocate_(relocate), parts_left_((uint64_t{whole->size} + 64) * (whole->depth + 2)) {
    require(bytes.size() >= whole->size, "a constant of type ", whole, " needs ", whole->size, " bytes, not ",
            bytes.size());
    bytes_ = bytes.first(whole->size);
  }

  void write(uint64_t offset, const Type* type, const Constant& value) {
    if (value.kind == ConstantKind::zero || type->size == 0) return;
    const bool has_parts = value.kind == ConstantKind::composite || value.kind == ConstantKind::splat;
    require(parts_left_-- != 0 && (has_parts || offset + type->size <= bytes_.size()),
            "the elements of an initializer's type overlap");
    if (!has_parts) return write_leaf(offset, type->size, value);
    if (type->is(TypeKind::cooperative_matrix)) {
      for (uint32_t at = 0; at < type->size; at += type->element->size)
        write(offset + at, type->element, *value.element(0));
      return;
    }
    for (uint32_t i = 0; i < type->num_children(); ++i)
      write(offset + type->child_offset(i), type->child(i), *value.element(i));
  }

 private:
  void write_leaf(uint64_t offset, uint32_t size, const Constant& value) const {
    if (value.kind == ConstantKind::address && relocate_) return relocate_(offset, size, value);
    if (value.kind != ConstantKind::scalar && !(value.is_open() && open_ == OpenConstants::take_defaults))
      fail(ErrorCode::unsupported, "a constant of kind ", value.kind, " has no bytes until the shader is loaded");
    std::memcpy(&bytes_[offset], &value.value, std::min<size_t>(size, sizeof value.value));
  }

  std::span<uint8_t> bytes_;
  OpenConstants open_;
  const Relocate& relocate_;
  uint64_t parts_left_;
};

}  // namespace

void write_constant(std::span<uint8_t> bytes, const Type* type, const Constant& value) {
  ConstantWriter(bytes, type, OpenConstants::refuse, nullptr).write(0, type, value);
}

void write_initializer(std::span<uint8_t> bytes, const Variable& variable, OpenConstants open,
                       const Relocate& relocate) {
  ConstantWriter(bytes, variable.type, open, relocate).write(0, variable.type, *variable.initializer);
}

}  // namespace spinir::nir
