#pragma once

#include "nir/wrap/wrap.h"
#include "tools/spinir-run/array.h"
#include "tools/spinir-run/slots.h"

/// Arrays from files as the elements of a wrapped function.
namespace spinir::run {

struct Elements {
  std::vector<uint64_t> axes;  ///< One to three, from the slowest.
  pipe::Bytes bytes;           ///< With the element's stride.
};

/// The array's last axes make up an element, and the others the grid. A pixel gives as many channels as the element
/// has, and floats get them from 0 to 1.
Elements to_elements(const Slot& slot, const Array& array, const nir::wrap::Element& element);

/// A pixel of a picture, or else a scalar.
nir::wrap::Element element_in(const Array& array);

/// The bytes of an element in a file, where a vector of three has no padding.
uint32_t unpadded_size(const nir::wrap::Element& element);

/// Throws if so many elements would be past what 32 bits can address.
uint64_t count_elements(const std::vector<uint64_t>& axes, uint32_t stride);

/// `count` elements, cut or padded with zeros to another stride.
pipe::Bytes restride(const pipe::Bytes& bytes, uint64_t count, uint32_t from, uint32_t to);

}  // namespace spinir::run
