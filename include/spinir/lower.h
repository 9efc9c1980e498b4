/// Fitting a shader to a target's pointers and precision.
#pragma once

#include "spinir/context.h"
#include "spinir/shader.h"

/// The numeric form of a pointer, by Mesa's name for it.
typedef uint32_t spinir_address_format;
enum {
  SPINIR_ADDRESS_LOGICAL = 0,  ///< None: the derefs stay.
  SPINIR_ADDRESS_32BIT_GLOBAL = 1,
  SPINIR_ADDRESS_64BIT_GLOBAL = 2,
  SPINIR_ADDRESS_2X32BIT_GLOBAL = 3,
  SPINIR_ADDRESS_64BIT_GLOBAL_32BIT_OFFSET = 4,
  SPINIR_ADDRESS_64BIT_BOUNDED_GLOBAL = 5,
  SPINIR_ADDRESS_32BIT_INDEX_OFFSET = 6,
  SPINIR_ADDRESS_32BIT_INDEX_OFFSET_PACK64 = 7,
  SPINIR_ADDRESS_VEC2_INDEX_32BIT_OFFSET = 8,
  SPINIR_ADDRESS_62BIT_GENERIC = 9,
  SPINIR_ADDRESS_32BIT_OFFSET = 10,
  SPINIR_ADDRESS_32BIT_OFFSET_AS_64BIT = 11,
};

enum {
  SPINIR_LOWER_MEDIUMP_16BIT_ALU = 1 << 0,          ///< RelaxedPrecision arithmetic is done in 16 bits.
  SPINIR_LOWER_MEDIUMP_16BIT_DERIVATIVES = 1 << 1,  ///< So are RelaxedPrecision derivatives.
};

typedef struct spinir_lower_options {
  size_t size;
  uint32_t flags;  ///< SPINIR_LOWER_ bits.

  /// Kinds of memory that the shader casts between, as a kernel may through generic pointers, need formats together.
  spinir_address_format ubo_format;
  spinir_address_format ssbo_format;
  spinir_address_format push_const_format;
  spinir_address_format shared_format;
  spinir_address_format task_payload_format;
  spinir_address_format global_format;    ///< Of CrossWorkgroup and PhysicalStorageBuffer.
  spinir_address_format constant_format;  ///< Of a kernel's constant memory.
  spinir_address_format shader_record_format;
  spinir_address_format temp_format;  ///< Of Function and Private.
  spinir_address_format generic_format;
  /// The powers of two that the device aligns buffers to. Accesses rely on the smaller. Zero stands for 16.
  uint32_t min_ubo_alignment;
  uint32_t min_ssbo_alignment;
} spinir_lower_options;

/// Turns the pointers into memory that has a format into numbers, and accesses through them into intrinsics such as
/// load_ssbo. Specialise first; optimise before and after. After a failure the shader is only fit to be destroyed.
SPINIR_API spinir_result spinir_shader_lower(spinir_context* context, spinir_shader* shader,
                                             const spinir_lower_options* options);
