#include "api/config.h"
#include "spinir/spinir.h"

const char* spinir_version() { return SPINIR_VERSION; }
