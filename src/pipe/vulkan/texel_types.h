#pragma once

#include "spinir/nir/lower_interface.h"
#include "util/texel_format.h"

/// Vulkan wants an image's type to match its format, even in its sign. A kernel does not say that much, and may only
/// ask for an image's size or read it in several ways, so a pipeline takes these types from the images that are bound.
namespace spinir::pipe::vulkan {

enum class TexelFreedom : uint8_t {
  none,  ///< The image is in an array, or goes through calls or memory.
  sign,
  any,
};

TexelFreedom texel_freedom(const nir::Shader& shader, nir::BindingPoint point);

/// The type for images of a format where the shader has `declared`.
nir::BaseType texel_type_for(TexelFormat format, nir::BaseType declared, TexelFreedom freedom);

/// The binding's freedom is not `none`.
void set_texel_type(nir::Shader& shader, nir::BindingPoint point, nir::BaseType base);

}  // namespace spinir::pipe::vulkan
