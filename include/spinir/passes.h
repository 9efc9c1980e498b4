/// Changing a shader. After a failure of any of these, the shader is only fit to be destroyed.
#pragma once

#include "spinir/context.h"
#include "spinir/shader.h"
#include "spinir/translate.h"

/// Keeps the one entry point that matches, and what it reaches. The name may be null, and the stage SPINIR_STAGE_ANY.
SPINIR_API spinir_result spinir_shader_prune(spinir_context* context, spinir_shader* shader, const char* entry_point,
                                             spinir_stage stage);

/// Gives values to specialisation constants that were left open. The others take their defaults, unless `keep_open`.
SPINIR_API spinir_result spinir_shader_specialize(spinir_context* context, spinir_shader* shader,
                                                  const spinir_specialization* specializations,
                                                  size_t num_specializations, bool keep_open);

/// Adds the entry points and exports of `other`, and resolves imports in both directions.
SPINIR_API spinir_result spinir_shader_link(spinir_context* context, spinir_shader* shader, const spinir_shader* other);

enum {
  /// Inlines every call, whatever its hints and the budget, or gives SPINIR_ERROR_LIMIT.
  SPINIR_OPTIMIZE_INLINE_ALL = 1 << 0,
  /// Leaves OpenCL's built-in functions as imports, instead of linking them from libclc.
  SPINIR_OPTIMIZE_NO_LIBCLC = 1 << 1,
};

typedef struct spinir_optimize_options {
  size_t size;
  uint32_t flags;                  ///< SPINIR_OPTIMIZE_ bits.
  uint32_t inline_budget;          ///< How many instructions inlining may add. Zero takes the default.
  uint32_t max_unroll_iterations;  ///< Loops that run at most this many times are unrolled.
  uint32_t max_unroll_size;        ///< How many instructions an unrolled loop may have. Zero takes the default.
} spinir_optimize_options;

SPINIR_API spinir_result spinir_shader_optimize(spinir_context* context, spinir_shader* shader,
                                                const spinir_optimize_options* options);

/// Runs named passes in order, and stops at the first error. This is how a driver lowers a shader for its back end.
/// `passes` is a list such as "optimize(unroll=8),lower_control_flow(returns)"; `spirv2nir --list-passes` names them.
SPINIR_API spinir_result spinir_shader_run_passes(spinir_context* context, spinir_shader* shader, const char* passes);
