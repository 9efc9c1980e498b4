#include "tools/spinir-run/elements.h"

#include <algorithm>
#include <cstring>

#include "spinir/util/error.h"

namespace spinir::run {
namespace {

using nir::BaseType;
using nir::wrap::Element;

constexpr uint32_t kPixelSize = 4;

Elements from_picture(const Slot& slot, const Array& picture, const Element& element) {
  const std::vector<uint64_t> axes(picture.shape.begin(), picture.shape.end() - 1);
  const uint64_t count = count_elements(axes, element.stride);
  const nir::Type& type = *element.type;
  if (type.is_scalar_or_vector() && type.base == BaseType::float32) {
    std::vector<float> fractions(picture.bytes.size());
    std::ranges::transform(picture.bytes, fractions.begin(),
                           [](std::byte level) { return std::to_integer<int>(level) / 255.0F; });
    const std::span bytes = std::as_bytes(std::span(fractions));
    return {axes, restride({bytes.begin(), bytes.end()}, count, kPixelSize * sizeof(float), element.stride)};
  }
  require(element.stride == kPixelSize || (type.is_scalar_or_vector() && nir::bit_size(type.base) == 8), slot,
          " holds ", &type, ", which a pixel cannot fill");
  return {axes, restride(picture.bytes, count, kPixelSize, element.stride)};
}

}  // namespace

uint32_t unpadded_size(const Element& element) {
  const nir::Type& type = *element.type;
  return type.is(nir::TypeKind::vector) ? type.length.value * type.step() : element.stride;
}

uint64_t count_elements(const std::vector<uint64_t>& axes, uint32_t stride) {
  uint64_t count = 1;
  for (const uint64_t size : axes) {
    if (size > UINT32_MAX || (count *= size) > UINT32_MAX / stride)
      fail(ErrorCode::limit, "an array of elements is past the limit of ", UINT32_MAX, " bytes");
  }
  return count;
}

pipe::Bytes restride(const pipe::Bytes& bytes, uint64_t count, uint32_t from, uint32_t to) {
  pipe::Bytes moved(count * to);
  for (uint64_t i = 0; i < count; ++i) std::memcpy(&moved[i * to], &bytes[i * from], std::min(from, to));
  return moved;
}

Element element_in(const Array& array) {
  const nir::Type* type = nir::vector_type(array.type, array.is_picture ? kPixelSize : 1);
  return {"", type, type->size};
}

Elements to_elements(const Slot& slot, const Array& array, const Element& element) {
  if (array.is_picture) return from_picture(slot, array, element);
  const uint32_t unpadded = unpadded_size(element);
  std::vector<uint64_t> axes = array.shape;
  uint64_t size = nir::scalar_type(array.type)->size;
  for (; size < unpadded && !axes.empty(); axes.pop_back()) size *= axes.back();
  if (array.shape.size() == 1 && array.bytes.size() % unpadded == 0) {
    axes = {array.bytes.size() / unpadded};
    size = unpadded;
  }
  if (axes.empty()) axes = {1};
  require(size == unpadded || size == element.stride, "the last axes of the array for ", slot, " make up ", size,
          " bytes, and a ", element.type, " has ", unpadded);
  require(axes.size() <= 3, "the array for ", slot, " has ", axes.size(), " axes of elements, and a grid has three");
  return {axes, restride(array.bytes, count_elements(axes, element.stride), size, element.stride)};
}

}  // namespace spinir::run
