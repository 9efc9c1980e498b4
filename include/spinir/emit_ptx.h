/// NIR to PTX, for NVIDIA's GPUs.
#pragma once

#include "spinir/context.h"
#include "spinir/shader.h"
#include "spinir/translate.h"

enum {
  SPINIR_PTX_NO_OPTIMIZE = 1 << 0,
  /// An access past the size of a uniform or storage buffer reads zero or writes nothing.
  SPINIR_PTX_ROBUST_BUFFERS = 1 << 1,
  /// A block may fall short of the size that the entry point fixes, as the last of a non-uniform grid does.
  SPINIR_PTX_SHORT_GROUPS = 1 << 2,
};

typedef uint32_t spinir_precision;
enum {
  SPINIR_PRECISION_ENVIRONMENT = 0,  ///< All the error that OpenCL allows a kernel, or Vulkan a shader.
  SPINIR_PRECISION_STRICT = 1,       ///< As under -cl-fp32-correctly-rounded-divide-sqrt, and denormals stay.
  SPINIR_PRECISION_RELAXED = 2,      ///< OpenCL's functions as under -cl-unsafe-math-optimizations.
};

typedef struct spinir_emit_ptx_options {
  size_t size;
  /// The name and the stage choose one entry point. Either may be left out while the choice stays plain.
  const char* entry_point;
  spinir_stage stage;
  uint32_t flags;  ///< SPINIR_PTX_ bits.
  /// Values for the constants that were left open. The others take their defaults.
  const spinir_specialization* specializations;
  size_t num_specializations;
  uint32_t sm;  ///< The compute capability times ten. Zero is 75, the oldest. The text also runs on later GPUs.
  spinir_precision precision;
} spinir_emit_ptx_options;

/// What a field of the kernel's parameter holds.
typedef uint32_t spinir_ptx_content;
enum {
  // A kernel's arguments.
  SPINIR_PTX_VALUE_ARGUMENT = 0,   ///< Its own bytes, in OpenCL's layout.
  SPINIR_PTX_BUFFER_ARGUMENT = 1,  ///< A 64-bit device address.
  SPINIR_PTX_LOCAL_ARGUMENT = 2,   ///< A 32-bit offset into the dynamic shared memory, a multiple of 128.
  SPINIR_PTX_IMAGE_ARGUMENT = 3,
  SPINIR_PTX_SAMPLER_ARGUMENT = 4,
  // The descriptors of a binding, side by side. If there is a table, their 32-bit offset in it and their last element.
  SPINIR_PTX_BUFFERS = 5,  ///< Each is a 64-bit address, a multiple of 16, then a 32-bit size and 32 zero bits.
  SPINIR_PTX_IMAGES = 6,
  SPINIR_PTX_SAMPLERS = 7,
  SPINIR_PTX_SAMPLED_IMAGES = 8,
  SPINIR_PTX_TABLE = 9,  ///< The 64-bit address of a table of all descriptors, a multiple of 16.
  SPINIR_PTX_PUSH_CONSTANTS = 10,
  SPINIR_PTX_GLOBAL_OFFSET = 11,  ///< Three 64-bit numbers.
  SPINIR_PTX_GLOBAL_SIZE = 12,    ///< Three 64-bit numbers.
  SPINIR_PTX_BASE_GROUP = 13,     ///< Three 32-bit numbers, which are added to the block's index.
  SPINIR_PTX_GROUP_COUNT = 14,    ///< Three 32-bit numbers.
  SPINIR_PTX_ENQUEUED_SIZE = 15,  ///< Three 32-bit numbers: the size of a whole workgroup.
  SPINIR_PTX_WORK_DIM = 16,       ///< A 32-bit number.
};

typedef struct spinir_ptx_field {
  spinir_ptx_content content;
  uint32_t offset;
  uint32_t size;
  uint32_t set;
  uint32_t index;       ///< Of an argument, or the binding.
  uint32_t count;       ///< Of a binding's descriptors. UINT32_MAX for an array without a length.
  const void* literal;  ///< Unless null, the descriptor of a sampler that the module states. It has no binding.
} spinir_ptx_field;

/// A program-scope variable, for cuModuleGetGlobal().
typedef struct spinir_ptx_global {
  const char* name;
  const char* symbol;
  size_t size;
} spinir_ptx_global;

typedef struct spinir_ptx {
  const char* text;  ///< With a terminating zero, as cuModuleLoadData() takes it.
  size_t text_size;
  const char* symbol;  ///< Of the entry point. Its one parameter is `parameter_size` bytes, or there is none.
  /// What the caller must put in the parameter. A value that the code never reads may have no field.
  const spinir_ptx_field* fields;
  size_t num_fields;
  const spinir_ptx_global* globals;
  size_t num_globals;
  uint32_t parameter_size;
  uint32_t workgroup_size[3];  ///< The only block size that may be launched, or zeros if any may.
  uint32_t static_shared_size;
  uint32_t dynamic_shared_size;  ///< What variables take at its start. Local arguments follow.
} spinir_ptx;

/// Writes a compute shader or a kernel. The shader is not changed, and equal input gives equal text. It takes OpenCL's
/// built-in functions from libclc, so there is no need to optimise first, and the code is faster without.
/// A shader that prints is refused; SPINIR_TRANSLATE_NO_PRINTF drops the calls.
SPINIR_API spinir_result spinir_shader_emit_ptx(spinir_context* context, const spinir_shader* shader,
                                                const spinir_emit_ptx_options* options, spinir_ptx** ptx);
SPINIR_API void spinir_ptx_destroy(spinir_ptx* ptx);

/// Fails as spinir_shader_emit_ptx() would, judging only what the entry point reaches.
SPINIR_API spinir_result spinir_shader_can_emit_ptx(spinir_context* context, const spinir_shader* shader,
                                                    const spinir_emit_ptx_options* options);
