/// Contexts, results and errors.
///
/// A struct that starts with `size` can grow in later versions. Set `size` to its sizeof and zero the fields that you
/// do not use: zero is always the default. A null pointer to such a struct stands for all defaults.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define SPINIR_API extern "C" __attribute__((visibility("default")))
#else
#define SPINIR_API __attribute__((visibility("default")))
#endif

/// The library's version, as "MAJOR.MINOR.PATCH".
SPINIR_API const char* spinir_version(void);

/// A function that fails sets its outputs to null, and leaves the details to spinir_context_error().
typedef uint32_t spinir_result;
enum {
  SPINIR_SUCCESS = 0,
  SPINIR_ERROR_INVALID = 1,      ///< The input breaks a rule of its format.
  SPINIR_ERROR_UNSUPPORTED = 2,  ///< The input needs something that spinir, or the driver, lacks.
  SPINIR_ERROR_LIMIT = 3,        ///< The input is past a documented limit.
  SPINIR_ERROR_NOT_FOUND = 4,    ///< No entry point, function or pass answers to the name, or several do.
  SPINIR_ERROR_INTERNAL = 5,     ///< A fault in spinir.
  SPINIR_ERROR_OUT_OF_MEMORY = 6,
  SPINIR_ERROR_ARGUMENT = 7,  ///< The call breaks a rule of this API.
  SPINIR_ERROR_CACHE_MISS = 8,
  SPINIR_ERROR_UNKNOWN_SPEC_ID = 9,
};

/// Such as "out of memory".
SPINIR_API const char* spinir_result_name(spinir_result result);

#define SPINIR_NO_OFFSET UINT32_MAX

typedef uint32_t spinir_log_level;
enum { SPINIR_LOG_INFO = 0, SPINIR_LOG_WARNING = 1, SPINIR_LOG_ERROR = 2 };

/// An error, a warning or a note, and its place.
typedef struct spinir_message {
  spinir_log_level level;
  uint32_t word_offset;  ///< Of the SPIR-V instruction, or SPINIR_NO_OFFSET.
  const char* text;
  const char* file;  ///< Of the module's source text; empty if unknown.
  uint32_t line;     ///< In that file, or in NIR text; 0 if unknown.
  uint32_t column;
} spinir_message;

typedef struct spinir_context_options {
  size_t size;
  void* user;  ///< The first argument of each callback.
  /// Both or neither. They serve the context and all that is made with it, until the last of these is destroyed.
  /// `allocate` returns null when memory runs out.
  void* (*allocate)(void* user, size_t bytes, size_t alignment);
  void (*deallocate)(void* user, void* block);
  /// Hears of every error, and of each fault in a module that was tolerated. The message lasts for the call.
  void (*log)(void* user, const spinir_message* message);
  /// Where libclc's SPIR-V is. Null stands for the directory that spinir was built with.
  const char* libclc_directory;
} spinir_context_options;

/// Holds scratch memory and the last error. Keep one for each thread and reuse it. What is made with a context may
/// outlive it, and may be used with any other.
typedef struct spinir_context spinir_context;

/// Also reads the SPINIR_ environment variables.
SPINIR_API spinir_result spinir_context_create(const spinir_context_options* options, spinir_context** context);
/// Like every destroy function, it accepts null.
SPINIR_API void spinir_context_destroy(spinir_context* context);

/// Why the context's last call failed, or null if it did not. It lasts until the next call.
SPINIR_API const spinir_message* spinir_context_error(const spinir_context* context);

/// Bytes that the caller owns. They are aligned for any integer, and followed by a NUL that `size` leaves out.
typedef struct spinir_blob {
  const char* data;
  size_t size;
} spinir_blob;

SPINIR_API void spinir_blob_destroy(spinir_blob* blob);
