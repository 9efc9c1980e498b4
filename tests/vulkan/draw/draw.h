#pragma once

#include "partners.h"
#include "pipe/vulkan/context.h"

namespace spinir::test {

/// The memory of one attachment after a draw.
struct Picture {
  Words words;
  bool has_floats;
};

/// Draws with a vertex or fragment shader whose interface is in `reflection`. Throws if the harness cannot feed it.
std::vector<Picture> draw(const pipe::vulkan::Context& context, const Words& module, const nir::Reflection& reflection);

}  // namespace spinir::test
