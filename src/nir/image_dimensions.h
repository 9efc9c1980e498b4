#pragma once

#include "spinir/nir/enums.h"

namespace spinir::nir {

constexpr unsigned kCubeFaces = 6;

/// How many coordinates an image has, without its layer.
constexpr unsigned dimensions_of(Dim dim) {
  if (dim == Dim::d1 || dim == Dim::buffer) return 1;
  return dim == Dim::d3 || dim == Dim::cube ? 3 : 2;
}

}  // namespace spinir::nir
