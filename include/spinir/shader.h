/// NIR shaders, as text and as bytes for a cache.
#pragma once

#include "spinir/context.h"

/// A NIR shader. Any number of threads may use it through const pointers at once.
/// C++ code that links the static library may reinterpret_cast a pointer to one into a spinir::nir::Shader*.
typedef struct spinir_shader spinir_shader;

SPINIR_API void spinir_shader_destroy(spinir_shader* shader);

/// Checks every invariant of the IR. Whatever this API gives you passes.
SPINIR_API spinir_result spinir_shader_validate(spinir_context* context, spinir_shader* shader);

/// The shader in Mesa's syntax, extended so that spinir_shader_parse() loses nothing.
SPINIR_API spinir_result spinir_shader_print(spinir_context* context, const spinir_shader* shader, spinir_blob** text);
SPINIR_API spinir_result spinir_shader_parse(spinir_context* context, const char* text, size_t size,
                                             spinir_shader** shader);

/// The shader as bytes for a cache.
SPINIR_API spinir_result spinir_shader_serialize(spinir_context* context, const spinir_shader* shader,
                                                 spinir_blob** bytes);
/// Gives SPINIR_ERROR_CACHE_MISS if the bytes are damaged or come from another build.
SPINIR_API spinir_result spinir_shader_deserialize(spinir_context* context, const void* bytes, size_t size,
                                                   spinir_shader** shader);
