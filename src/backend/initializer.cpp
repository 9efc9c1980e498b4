#include "backend/initializer.h"

#include <algorithm>
#include <cstring>

#include "spinir/util/error.h"

namespace spinir::backend {

using namespace nir;

namespace {

struct InitializerWriter {
  // It recurses no deeper than kMaxTypeDepth.
  void write(uint64_t offset, const Type* type, const Constant& value) {
    if (type->size == 0 || value.kind == ConstantKind::zero) return;
    require(budget-- != 0, "the elements of an initializer's type overlap");
    if (value.kind != ConstantKind::composite && value.kind != ConstantKind::splat) {
      require(offset + type->size <= bytes.size(), "an initializer's elements overlap");
      if (value.kind == ConstantKind::address) return on_address(offset, type->size, value);
      std::memcpy(&bytes[offset], &value.value, std::min<size_t>(type->size, sizeof value.value));
    } else if (type->is(TypeKind::cooperative_matrix)) {
      for (uint32_t at = 0; at < type->size; at += type->element->size)
        write(offset + at, type->element, *value.elements[0]);
    } else {
      for (uint32_t i = 0; i < type->num_children(); ++i) {
        const Constant& element = *value.elements[value.kind == ConstantKind::splat ? 0 : i];
        write(offset + type->child_offset(i), type->child(i), element);
      }
    }
  }

  std::span<uint8_t> bytes;
  const AddressHandler& on_address;
  uint64_t budget;  ///< Overlapping elements could make a small type take any time to fill.
};

}  // namespace

void write_initializer(std::span<uint8_t> bytes, const Variable& variable, const AddressHandler& on_address) {
  const Type* type = variable.type;
  InitializerWriter writer{bytes.first(type->size), on_address, (uint64_t{type->size} + 64) * (type->depth + 2)};
  writer.write(0, type, *variable.initializer);
}

}  // namespace spinir::backend
