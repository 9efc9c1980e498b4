/// Reading a shader, so that a back end can be written in any language.
///
/// Each function fills in a struct whose `size` the caller has set, and writes no more than that. One that takes a
/// position returns false past the end. Nothing here allocates or fails. Handles, lists and text belong to the shader,
/// and last until it is changed or destroyed. Kinds, modes, ops and flags are given by their names in the op reference,
/// which stay the same from one version to the next.
#pragma once

#include "spinir/shader.h"

typedef struct spinir_function spinir_function;
typedef struct spinir_block spinir_block;
typedef struct spinir_instr spinir_instr;  ///< An instruction is also its own result.
typedef struct spinir_variable spinir_variable;
typedef struct spinir_type spinir_type;  ///< Equal types of one shader have equal handles.
typedef struct spinir_constant spinir_constant;

typedef struct spinir_shader_parts {
  size_t size;
  const spinir_function* const* functions;
  size_t num_functions;
  const spinir_variable* const* variables;
  size_t num_variables;
} spinir_shader_parts;
SPINIR_API void spinir_shader_describe(const spinir_shader* shader, spinir_shader_parts* parts);

typedef struct spinir_entry_point_info {
  size_t size;
  const char* name;
  spinir_stage stage;
  uint32_t workgroup_size[3];  ///< Zeros if the launch chooses it.
  const spinir_function* function;
  const spinir_variable* const* interface;
  size_t num_interface;
} spinir_entry_point_info;
SPINIR_API bool spinir_shader_entry_point(const spinir_shader* shader, size_t position, spinir_entry_point_info* info);

typedef struct spinir_function_info {
  size_t size;
  const char* name;
  const spinir_type* return_type;
  const spinir_block* first_block;  ///< Null if the function is imported.
  const spinir_variable* const* locals;
  size_t num_locals;
  uint32_t block_bound;  ///< Above the index of every block.
  uint32_t instr_bound;  ///< Above the index of every instruction.
} spinir_function_info;
SPINIR_API void spinir_function_describe(const spinir_function* function, spinir_function_info* info);

/// Blocks form a list in program order. Each is left in one way, which `exit` names:
///
///   enter                  into the `construct`: an "if" on `operand`, a "switch" on it, a "loop" or a "scope"
///   fall, break, continue  to `successor`
///   return                 with `operand`, if the function has a result
///   unreachable            nowhere
typedef struct spinir_block_info {
  size_t size;
  uint32_t index;
  const spinir_block* next;
  const spinir_instr* first_instr;
  const spinir_block* const* predecessors;  ///< In the order of the sources of the block's phis.
  size_t num_predecessors;
  const char* exit;
  const spinir_instr* operand;
  const spinir_block* successor;
  const char* construct;
  /// The first block of each arm: then and else; the body and the continue arm; or the cases and then the default.
  const spinir_block* const* arms;
  size_t num_arms;
  const spinir_block* merge;  ///< The block after the construct.
} spinir_block_info;
SPINIR_API void spinir_block_describe(const spinir_block* block, spinir_block_info* info);
/// One case of the switch that a block enters.
SPINIR_API bool spinir_block_case(const spinir_block* block, size_t position, uint64_t* value, uint32_t* arm);

typedef struct spinir_instr_info {
  size_t size;
  const char* op;
  const char* kind;  ///< "load_const", "undef", "phi", "alu", "deref", "call", "tex" or "intrinsic".
  uint32_t index;
  uint32_t bit_size;  ///< Both are 0 for a pointer, and without a result.
  uint32_t num_components;
  const char* mode;  ///< Of a pointer; otherwise null.
  const spinir_instr* next;
  const spinir_instr* const* sources;  ///< Those of a tex instruction are in the order of its flags `tex_srcs`.
  size_t num_sources;
  /// For each source of an ALU op, which components it reads: four bits for each, lowest first. Otherwise null.
  const uint64_t* swizzles;
  const uint64_t* values;  ///< The bits of each component of a load_const. Otherwise null.
  // Null unless the op has one.
  const spinir_type* type;
  const spinir_variable* variable;
  const spinir_function* callee;
  const spinir_constant* constant;
} spinir_instr_info;
SPINIR_API void spinir_instr_describe(const spinir_instr* instr, spinir_instr_info* info);

typedef struct spinir_variable_info {
  size_t size;
  const char* name;
  const char* mode;
  uint32_t index;  ///< Unique in the shader.
  const spinir_type* type;
  const spinir_constant* initializer;  ///< May be null.
} spinir_variable_info;
SPINIR_API void spinir_variable_describe(const spinir_variable* variable, spinir_variable_info* info);

typedef struct spinir_type_info {
  size_t size;
  const char* kind;
  const char* base;  ///< Of a scalar, vector, matrix or texel, such as "float32"; otherwise "void".
  const char* name;
  uint32_t bytes;
  uint32_t alignment;
  uint32_t length;  ///< Components, columns, elements or members; 0 for a run-time array.
  uint32_t stride;  ///< The bytes from one component, column or element to the next.
  const spinir_type* element;
} spinir_type_info;
SPINIR_API void spinir_type_describe(const spinir_type* type, spinir_type_info* info);

/// A member of a struct, or a parameter of a function.
typedef struct spinir_member_info {
  size_t size;
  const char* name;
  const spinir_type* type;
  uint32_t offset;  ///< Of a member.
} spinir_member_info;
SPINIR_API bool spinir_type_member(const spinir_type* type, size_t position, spinir_member_info* info);
SPINIR_API bool spinir_function_parameter(const spinir_function* function, size_t position, spinir_member_info* info);

typedef struct spinir_constant_info {
  size_t size;
  const char* kind;  ///< "scalar", "zero", "composite", "splat", "string" or "address"; or open: "spec", "expression".
  const spinir_type* type;
  uint64_t value;  ///< The bits of a scalar, an open one's default, or the offset of an address.
  uint32_t spec_id;
  const spinir_constant* const* elements;
  size_t num_elements;
  const char* text;
  const spinir_variable* variable;  ///< Of an address.
} spinir_constant_info;
SPINIR_API void spinir_constant_describe(const spinir_constant* constant, spinir_constant_info* info);

/// What else is said of a thing: a number such as `binding`, one of several names such as `atomic_op`, or a set of
/// flags such as `access`, which comes as one attribute for each flag that is set.
typedef struct spinir_attribute {
  size_t size;
  const char* key;
  const char* name;  ///< Null for a number.
  uint64_t number;
} spinir_attribute;
/// Its constant indices, then `flags` and `rounding`.
SPINIR_API bool spinir_instr_attribute(const spinir_instr* instr, size_t position, spinir_attribute* attribute);
/// Decorations: `builtin`, `qualifiers`, `access`, and numbers such as `location`.
SPINIR_API bool spinir_variable_attribute(const spinir_variable* variable, size_t position,
                                          spinir_attribute* attribute);
SPINIR_API bool spinir_member_attribute(const spinir_type* type, size_t member, size_t position,
                                        spinir_attribute* attribute);
SPINIR_API bool spinir_parameter_attribute(const spinir_function* function, size_t parameter, size_t position,
                                           spinir_attribute* attribute);
/// `flags`; a pointer's `mode`; an image's `dim`, `format` and `access`; and numbers such as a matrix's `rows`.
SPINIR_API bool spinir_type_attribute(const spinir_type* type, size_t position, spinir_attribute* attribute);
/// The execution modes, with one attribute for each operand, or with the number 1 for a mode that has none.
SPINIR_API bool spinir_entry_point_attribute(const spinir_shader* shader, size_t entry_point, size_t position,
                                             spinir_attribute* attribute);
