#pragma once

#include <optional>
#include <string>

#include "pipe/resources.h"

namespace spinir::pipe::cuda {

/// PTX as machine code for one GPU, from the compiler that is a part of NVIDIA's driver. Empty if this driver does not
/// export it. CUDA's own calls hand out machine code only from the linker, which takes more registers and spills more.
std::optional<Bytes> assemble(const std::string& text, uint32_t capability, std::string_view name);

}  // namespace spinir::pipe::cuda
