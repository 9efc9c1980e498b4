#pragma once

#include <span>
#include <vector>

#include "spinir/nir/reflect.h"

/// The other stages of a pipeline that shows what one shader computes. They are assembled, so spinir has no part in
/// them.
namespace spinir::test {

using Words = std::vector<uint32_t>;

/// The part of an interface variable that lies in one location.
struct Varying {
  uint32_t location;
  uint32_t component;
  const nir::Type* type;  ///< A 32-bit scalar or vector.
};

constexpr uint32_t kSide = 32;

/// Throws for what the harness cannot feed or show.
std::vector<Varying> varyings_of(std::span<const nir::Reflection::Global> globals);

/// A vertex shader for a triangle that covers the image, with fixed values for these outputs.
Words covering_triangle(std::span<const Varying> outputs);

/// A geometry shader that turns each vertex into a column of points: its position, if any, and then these inputs.
Words plotter(std::span<const Varying> inputs, bool has_position);

/// The fragment shader that follows it.
Words painter();

}  // namespace spinir::test
