/// SPIR-V to NIR.
#pragma once

#include "spinir/context.h"
#include "spinir/shader.h"

/// Chooses between Vulkan and OpenGL for shaders. A module with the OpenCL memory model is always OpenCL.
typedef uint32_t spinir_environment;
enum { SPINIR_ENVIRONMENT_VULKAN = 0, SPINIR_ENVIRONMENT_OPENCL = 1, SPINIR_ENVIRONMENT_OPENGL = 2 };

/// How much of a module is translated.
typedef uint32_t spinir_extent;
enum {
  SPINIR_EXTENT_ENTRY_POINT = 0,       ///< The one entry point that matches the name and the stage.
  SPINIR_EXTENT_ALL_ENTRY_POINTS = 1,  ///< Every one that matches.
  SPINIR_EXTENT_LIBRARY = 2,           ///< Every entry point, and all exported functions and variables.
};

enum {
  /// Leaves the specialisation constants without a value open, instead of taking their defaults.
  SPINIR_TRANSLATE_OPEN_SPEC_CONSTANTS = 1 << 0,
  SPINIR_TRANSLATE_KEEP_NAMES = 1 << 1,   ///< Of variables, functions, structs and members.
  SPINIR_TRANSLATE_DEBUG_INFO = 1 << 2,   ///< Keeps the source line and word offset of each instruction.
  SPINIR_TRANSLATE_DEBUG_BREAK = 1 << 3,  ///< Keeps NonSemantic.DebugBreak.
  SPINIR_TRANSLATE_NO_PRINTF = 1 << 4,    ///< printf returns -1, and DebugPrintf is dropped.
  SPINIR_TRANSLATE_VIEW_INDEX_IS_INPUT = 1 << 5,
  SPINIR_TRANSLATE_SET_SHADER_INDEX = 1 << 6,    ///< `shader_index` replaces a work graph node's ShaderIndexAMDX.
  SPINIR_TRANSLATE_IGNORE_REPLACEMENT = 1 << 7,  ///< For a driver's own shaders: SPINIR_SPIRV_READ_PATH does not apply.

  // These refuse an extended instruction set that has no capability.
  SPINIR_TRANSLATE_NO_AMD_GCN_SHADER = 1 << 8,
  SPINIR_TRANSLATE_NO_AMD_SHADER_BALLOT = 1 << 9,
  SPINIR_TRANSLATE_NO_AMD_TRINARY_MINMAX = 1 << 10,
  SPINIR_TRANSLATE_NO_AMD_EXPLICIT_VERTEX_PARAMETER = 1 << 11,

  // These are for applications that rely on more than the specification promises.
  SPINIR_TRANSLATE_DISCARD_IS_DEMOTE = 1 << 16,           ///< OpKill demotes the invocation to a helper.
  SPINIR_TRANSLATE_TERMINATE_IS_DISCARD = 1 << 17,        ///< OpTerminateInvocation is taken as OpKill.
  SPINIR_TRANSLATE_FORCE_TEX_NON_UNIFORM = 1 << 18,       ///< All sampling is NonUniform.
  SPINIR_TRANSLATE_FORCE_SSBO_NON_UNIFORM = 1 << 19,      ///< So is all access to storage buffers.
  SPINIR_TRANSLATE_FORCE_NAN_PRESERVE_MIN_MAX = 1 << 20,  ///< FMin, FMax and FClamp are NMin, NMax and NClamp.
  SPINIR_TRANSLATE_FORCE_EXACT_GLSL_FMA = 1 << 21,
};

/// The value of a specialisation constant, as in a VkSpecializationMapEntry. A boolean is true unless it is zero.
typedef struct spinir_specialization {
  uint32_t id;
  size_t size;  ///< 1, 2, 4 or 8.
  const void* data;
} spinir_specialization;

typedef struct spinir_translate_options {
  size_t size;
  /// The name and the stage filter the module's entry points. Either may be left out.
  const char* entry_point;
  spinir_stage stage;
  spinir_environment environment;
  spinir_extent extent;
  uint32_t flags;  ///< SPINIR_TRANSLATE_ bits.

  /// The SpvCapability values that the driver has enabled; what they imply is enabled too. A module that declares
  /// another is refused. Null stands for all that spinir supports.
  const uint32_t* capabilities;
  size_t num_capabilities;
  /// The first value for an id wins, and ids that the module lacks are ignored.
  const spinir_specialization* specializations;
  size_t num_specializations;
  /// Limits a library to these exports and what they use.
  const char* const* exports;
  size_t num_exports;

  /// The hardware's float controls, each a set of bit sizes such as 16 | 32. Execution modes take precedence.
  uint32_t denorm_flush_to_zero;
  uint32_t signed_zero_inf_nan_preserve;
  uint32_t rounding_mode_rtz;
  /// What OpConstantSizeOfEXT gives. Zero leaves the constant open.
  uint32_t sampler_descriptor_size;
  uint32_t image_descriptor_size;
  uint32_t buffer_descriptor_size;
  uint32_t subgroup_size;  ///< Fixes the size in a module that declares GroupNonUniform.
  uint32_t shader_index;
} spinir_translate_options;

/// Translates words in either byte order. They need not be valid SPIR-V, nor outlive the call.
SPINIR_API spinir_result spinir_translate(spinir_context* context, const uint32_t* words, size_t num_words,
                                          const spinir_translate_options* options, spinir_shader** shader);

/// Whether spinir can translate modules that declare this SpvCapability.
SPINIR_API bool spinir_capability_is_supported(uint32_t capability);
/// As the specification spells it, or "unknown".
SPINIR_API const char* spinir_capability_name(uint32_t capability);
