#pragma once

#include <vector>

#include "spinir/nir/reflect.h"
#include "spirv/clspv.h"

namespace spinir::pipe::clspv {

/// What a kernel's argument takes, for those who set it. It points into the shader and the reflection.
struct Argument {
  nir::ArgumentKind kind = nir::ArgumentKind::opaque;  ///< Stays opaque if the kernel has no use for it.
  const spv::clspv::Record* record = nullptr;          ///< Null likewise.
  /// Of an image, of a value, or of the memory behind a pointer. Null where the shader does not say.
  const nir::Type* type = nullptr;
};

/// By ordinal. The shader has its specialisation constants open.
std::vector<Argument> describe_arguments(const nir::Shader& shader, const nir::EntryPoint& entry,
                                         const spv::clspv::Kernel& kernel);

}  // namespace spinir::pipe::clspv
