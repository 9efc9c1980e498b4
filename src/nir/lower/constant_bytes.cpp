#include "nir/lower/derefs.h"
#include "spinir/util/error.h"

namespace spinir::nir {
namespace {

/// Strides and offsets are input too. Where they make parts overlap, a part can lie past the end of the whole, and a
/// few bytes can have any number of parts.
class ConstantWriter {
 public:
  ConstantWriter(std::span<uint8_t> bytes, const Type* whole, const Relocate& relocate)
      : bytes_(bytes.first(whole->size)),
        relocate_(relocate),
        parts_left_((uint64_t{whole->size} + 64) * (whole->depth + 2)) {}

  void write(uint64_t offset, const Type* type, const Constant& value) {
    if (value.kind == ConstantKind::zero || type->size == 0) return;
    const bool has_parts = value.kind == ConstantKind::composite || value.kind == ConstantKind::splat;
    require(parts_left_-- != 0 && (has_parts || offset + type->size <= bytes_.size()),
            "the elements of an initializer's type overlap");
    if (!has_parts) return write_leaf(bytes_.subspan(offset, type->size), value);
    for (uint32_t i = 0; i < type->num_children(); ++i)
      write(offset + type->child_offset(i), type->child(i), *value.elements[value.kind == ConstantKind::splat ? 0 : i]);
  }

 private:
  void write_leaf(std::span<uint8_t> place, const Constant& value) const {
    if (value.kind == ConstantKind::address && relocate_) return relocate_(place, value);
    if (value.kind != ConstantKind::scalar)
      fail(ErrorCode::unsupported, "a constant of kind ", value.kind, " has no bytes until the shader is loaded");
    for (size_t i = 0; i < place.size(); ++i) place[i] = value.value >> (8 * i);
  }

  std::span<uint8_t> bytes_;
  const Relocate& relocate_;
  uint64_t parts_left_;
};

}  // namespace

void write_constant(std::span<uint8_t> bytes, const Type* type, const Constant& value) {
  write_constant(bytes, type, value, nullptr);
}

void write_constant(std::span<uint8_t> bytes, const Type* type, const Constant& value, const Relocate& relocate) {
  require(bytes.size() >= type->size, "a constant of type ", type, " needs ", type->size, " bytes, not ", bytes.size());
  ConstantWriter(bytes, type, relocate).write(0, type, value);
}

}  // namespace spinir::nir
