#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "spinir/nir/shader.h"

namespace spinir::nir {

/// Vulkan's descriptor types, then what else a shader can ask to be bound.
enum class ResourceKind : uint8_t {
  sampler,
  combined_image_sampler,
  sampled_image,
  storage_image,
  uniform_texel_buffer,
  storage_texel_buffer,
  uniform_buffer,
  storage_buffer,
  input_attachment,
  acceleration_structure,
  descriptor_heap,
  shader_record,
  atomic_counter,  ///< OpenGL's.
  uniform,         ///< A plain value in OpenGL's default block.
};

enum class ArgumentKind : uint8_t { value, global, constant, local, image, sampler, opaque };

std::string_view name_of(ResourceKind kind);
std::string_view name_of(ArgumentKind kind);

/// What an entry point asks of its caller. It points into the shader, whose types and decorations give the layouts,
/// bindings and locations.
struct Reflection {
  struct Global {
    const Variable* variable;
    bool is_used;         ///< Whether code refers to it; otherwise the entry point only declares it.
    uint32_t block_size;  ///< The bytes of a block with offsets, up to any run-time array; otherwise 0.
  };

  struct Resource : Global {
    ResourceKind kind;
    const Type* type;  ///< Of one descriptor.
    uint64_t count;    ///< Of descriptors; 0 if it is known at run time only.
  };

  struct Argument {
    const Param* param;
    ArgumentKind kind;
    const Type* type;  ///< For a struct that is passed by value, the struct.
  };

  const Shader* shader;
  const EntryPoint* entry;
  std::optional<std::array<uint32_t, 3>> workgroup_size;
  Vector<Resource> resources;  ///< By set and binding.
  Vector<Global> inputs;       ///< By location and component, and then the built-ins, system values too.
  Vector<Global> outputs;
  Vector<Global> push_constants;
  Vector<const Constant*> spec_constants;  ///< The open ones that the entry point reaches, by id.
  Vector<Argument> arguments;              ///< Of a kernel.
};

Reflection reflect(const Shader& shader, const EntryPoint& entry);

/// The reflection as JSON; docs/reflection.rst lists the keys. Bytes of a name that are not UTF-8 become U+FFFD.
std::string to_json(const Reflection& reflection);

}  // namespace spinir::nir
