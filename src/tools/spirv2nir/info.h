#pragma once

#include <string>

#include "nir/wrap/wrap.h"
#include "spirv/module.h"
#include "vtn/vtn.h"

namespace spinir::spirv2nir {

/// The JSON of --info.
std::string describe_module(const spv::Module& module, const vtn::Options& options);

/// The JSON of --reflect. `words` is the module that the shader came from, or empty, and `wrapping` may be null.
std::string describe_entry_point(const nir::Shader& shader, const nir::EntryPoint& entry,
                                 std::span<const uint32_t> words, const nir::wrap::Context* wrapping);

}  // namespace spinir::spirv2nir
