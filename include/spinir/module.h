/// Questions about a SPIR-V module that need no translation.
#pragma once

#include "spinir/context.h"
#include "spinir/translate.h"

typedef struct spinir_entry_point {
  const char* name;
  spinir_stage stage;  ///< SPINIR_STAGE_ANY if spinir does not know its execution model.
} spinir_entry_point;

/// A fault of the module's generator that translation forgives.
typedef struct spinir_workaround {
  const char* name;
  const char* reason;
} spinir_workaround;

typedef struct spinir_module_info {
  uint32_t version;       ///< 0x00010600 is SPIR-V 1.6.
  uint16_t generator_id;  ///< As the Khronos registry numbers it.
  uint16_t generator_version;
  const char* generator_name;
  const spinir_entry_point* entry_points;
  size_t num_entry_points;
  const uint32_t* capabilities;  ///< The SpvCapability values that it declares.
  size_t num_capabilities;
  const spinir_workaround* workarounds;
  size_t num_workarounds;
  /// The Direct3D shader that it was converted from, as in "0123456789abcdef.dxil" or ".dxbc"; otherwise null.
  const char* direct3d_source;
} spinir_module_info;

/// The options decide which workarounds are listed: those that spinir_translate() would switch on.
SPINIR_API spinir_result spinir_module_inspect(spinir_context* context, const uint32_t* words, size_t num_words,
                                               const spinir_translate_options* options, spinir_module_info** info);
SPINIR_API void spinir_module_info_destroy(spinir_module_info* info);

/// The checks of glSpecializeShader in ARB_gl_spirv, on the entry point, stage and specialisation ids in `options`.
/// Gives SPINIR_ERROR_NOT_FOUND without such an entry point, and SPINIR_ERROR_UNKNOWN_SPEC_ID if an id is not that of
/// a scalar constant. Unless it is null, `defined` gets one answer for each of the specialisations.
SPINIR_API spinir_result spinir_module_verify_gl(spinir_context* context, const uint32_t* words, size_t num_words,
                                                 const spinir_translate_options* options, bool* defined);

/// The NonSemantic.ClspvReflection of a module from clspv, as JSON. Gives SPINIR_ERROR_NOT_FOUND if it has none.
SPINIR_API spinir_result spinir_module_reflect_clspv(spinir_context* context, const uint32_t* words, size_t num_words,
                                                     spinir_blob** json);

/// A copy in the host's byte order without non-semantic instructions, for a driver that lacks
/// VK_KHR_shader_non_semantic_info.
SPINIR_API spinir_result spinir_module_strip_non_semantic(spinir_context* context, const uint32_t* words,
                                                          size_t num_words, spinir_blob** output);
