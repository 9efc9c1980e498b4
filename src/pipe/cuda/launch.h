#pragma once

#include "pipe/cuda/context.h"

namespace spinir::pipe::cuda {

/// Checks a launch over `grid`, and adds a kernel to the stream for each of the grid's regions.
void launch(const Context& context, StreamObject* stream, const Launch& command, const Grid& grid);

}  // namespace spinir::pipe::cuda
