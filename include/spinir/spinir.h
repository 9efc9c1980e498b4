#pragma once

#define SPINIR_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/// The library's version, as "MAJOR.MINOR.PATCH".
SPINIR_API const char* spinir_version(void);

#ifdef __cplusplus
}
#endif
