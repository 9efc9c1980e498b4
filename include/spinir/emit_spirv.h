/// NIR back to SPIR-V, for a Vulkan driver.
#pragma once

#include "spinir/context.h"
#include "spinir/shader.h"
#include "spinir/translate.h"

enum {
  /// Writes the open constants that get no value as specialisation constants again, instead of taking their defaults.
  SPINIR_EMIT_KEEP_OPEN = 1 << 0,
  SPINIR_EMIT_NO_OPTIMIZE = 1 << 1,  ///< The optimiser otherwise runs once the values are in place.
  SPINIR_EMIT_DEBUG_INFO = 1 << 2,   ///< Writes the names and the source lines that the shader has.
};

typedef struct spinir_emit_spirv_options {
  size_t size;
  /// The name and the stage choose one entry point. With neither, every one is written.
  const char* entry_point;
  spinir_stage stage;
  uint32_t flags;  ///< SPINIR_EMIT_ bits.
  /// Values for the constants that were left open.
  const spinir_specialization* specializations;
  size_t num_specializations;

  /// The SpvCapability values and the SPIR-V extensions that the target takes. With null capabilities it takes any.
  const uint32_t* capabilities;
  size_t num_capabilities;
  const char* const* extensions;
  size_t num_extensions;
  uint32_t version;   ///< As in a module's header. Zero is SPIR-V 1.6.
  uint32_t reserved;  ///< Zero.
} spinir_emit_spirv_options;

/// The shader is not changed, so it can be translated once and specialised many times. Equal input gives equal words.
SPINIR_API spinir_result spinir_shader_emit_spirv(spinir_context* context, const spinir_shader* shader,
                                                  const spinir_emit_spirv_options* options, spinir_blob** words);

/// Fails as spinir_shader_emit_spirv() would, judging only what the entry point reaches.
SPINIR_API spinir_result spinir_shader_can_emit_spirv(spinir_context* context, const spinir_shader* shader,
                                                      const spinir_emit_spirv_options* options);

/// From words to words: translates, runs `passes` as spinir_shader_run_passes() does unless that is null, and emits.
/// The target also takes what the input declares, and a version of zero is the input's.
SPINIR_API spinir_result spinir_recompile(spinir_context* context, const uint32_t* words, size_t num_words,
                                          const char* passes, const spinir_emit_spirv_options* options,
                                          spinir_blob** output);
