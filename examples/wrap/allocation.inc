// What a wrapped function in OpenCL C may ask of a global allocation.

typedef struct rs_allocation {
  ulong handle;
} rs_allocation;

uint rsAllocationGetDimX(rs_allocation allocation);
uint rsAllocationGetDimY(rs_allocation allocation);
uint rsAllocationGetDimZ(rs_allocation allocation);

// Declares rsGetElementAt_TYPE, for a scalar or a vector.
#define DECLARE_ELEMENT_READS(TYPE)                                                                \
  __attribute__((overloadable)) TYPE rsGetElementAt_##TYPE(rs_allocation allocation, int x);        \
  __attribute__((overloadable)) TYPE rsGetElementAt_##TYPE(rs_allocation allocation, int x, int y); \
  __attribute__((overloadable)) TYPE rsGetElementAt_##TYPE(rs_allocation allocation, int x, int y, int z)
