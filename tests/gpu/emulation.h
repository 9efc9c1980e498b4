#pragma once

#include "pipe/device.h"

namespace spinir::test {

/// The interpreter, given what the CUDA device gives a GPU: shaders whose resources the PTX back end has lowered, and
/// the bytes of their parameter. So that part is tested without a GPU. Its images take no copies and no fills.
std::unique_ptr<pipe::Device> emulate_cuda();

}  // namespace spinir::test
