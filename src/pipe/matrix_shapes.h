#pragma once

#include <cstdint>
#include <vector>

#include "spinir/nir/enums.h"

namespace spinir::pipe {

/// A product of cooperative matrices in a subgroup: M by K times K by N, plus M by N. It may saturate or not.
struct MatrixShape {
  uint32_t m = 0;
  uint32_t n = 0;
  uint32_t k = 0;
  nir::BaseType factors{};  ///< Of A and B.
  nir::BaseType sums{};     ///< Of C and the result.
};

/// What tensor cores multiply, best first. The interpreter reports the same, so that it can check code for them.
inline std::vector<MatrixShape> tensor_core_shapes() {
  using enum nir::BaseType;
  return {{16, 16, 16, float16, float16}, {16, 8, 16, float16, float16}, {16, 8, 8, float16, float16},
          {16, 16, 16, float16, float32}, {16, 8, 16, float16, float32}, {16, 8, 8, float16, float32},
          {16, 16, 32, uint8, uint32},    {16, 16, 32, int8, int32},     {16, 8, 32, uint8, uint32},
          {16, 8, 32, int8, int32}};
}

}  // namespace spinir::pipe
