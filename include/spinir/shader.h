/// NIR shaders: copying and describing them, and their forms as text and as bytes for a cache.
#pragma once

#include "spinir/context.h"

typedef uint32_t spinir_stage;
enum {
  SPINIR_STAGE_ANY = 0,
  SPINIR_STAGE_VERTEX = 1,
  SPINIR_STAGE_TESS_CTRL = 2,
  SPINIR_STAGE_TESS_EVAL = 3,
  SPINIR_STAGE_GEOMETRY = 4,
  SPINIR_STAGE_FRAGMENT = 5,
  SPINIR_STAGE_COMPUTE = 6,
  SPINIR_STAGE_TASK = 7,
  SPINIR_STAGE_MESH = 8,
  SPINIR_STAGE_RAYGEN = 9,
  SPINIR_STAGE_ANY_HIT = 10,
  SPINIR_STAGE_CLOSEST_HIT = 11,
  SPINIR_STAGE_MISS = 12,
  SPINIR_STAGE_INTERSECTION = 13,
  SPINIR_STAGE_CALLABLE = 14,
  SPINIR_STAGE_KERNEL = 15,
};

/// A NIR shader. Any number of threads may use it through const pointers at once.
/// C++ code that links the static library may reinterpret_cast a pointer to one into a spinir::nir::Shader*.
typedef struct spinir_shader spinir_shader;

SPINIR_API void spinir_shader_destroy(spinir_shader* shader);

/// A copy that shares nothing with the original.
SPINIR_API spinir_result spinir_shader_clone(spinir_context* context, const spinir_shader* shader,
                                             spinir_shader** copy);

/// Checks every invariant of the IR. Whatever this API gives you passes.
SPINIR_API spinir_result spinir_shader_validate(spinir_context* context, spinir_shader* shader);

/// The shader in Mesa's syntax, extended so that spinir_shader_parse() loses nothing.
SPINIR_API spinir_result spinir_shader_print(spinir_context* context, const spinir_shader* shader, spinir_blob** text);
SPINIR_API spinir_result spinir_shader_parse(spinir_context* context, const char* text, size_t size,
                                             spinir_shader** shader);

/// The control flow as a Graphviz graph.
SPINIR_API spinir_result spinir_shader_print_dot(spinir_context* context, const spinir_shader* shader,
                                                 spinir_blob** text);

/// What an entry point asks of its caller, as the JSON of `spirv2nir --reflect`. The name may be null, and the stage
/// SPINIR_STAGE_ANY. Names and specialisation constants appear if translation kept them and left them open.
SPINIR_API spinir_result spinir_shader_reflect(spinir_context* context, const spinir_shader* shader,
                                               const char* entry_point, spinir_stage stage, spinir_blob** json);

/// The shader as bytes for a cache.
SPINIR_API spinir_result spinir_shader_serialize(spinir_context* context, const spinir_shader* shader,
                                                 spinir_blob** bytes);
/// Gives SPINIR_ERROR_CACHE_MISS if the bytes are damaged or come from another build.
SPINIR_API spinir_result spinir_shader_deserialize(spinir_context* context, const void* bytes, size_t size,
                                                   spinir_shader** shader);
