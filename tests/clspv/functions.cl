// Functions for test_wrap.py to wrap.

#include "../../examples/wrap/allocation.inc"

DECLARE_ELEMENT_READS(int);
DECLARE_ELEMENT_READS(float3);

typedef struct {
  int whole;
  float fraction;
  short tag;
} Number;

int scale = 3;
int3 shift = {10, 20, 30};
int steps[4] = {1, 2, 4, 8};
int count;
Number bias = {5, 0.5f, 7};
rs_allocation unread;
rs_allocation line;
rs_allocation plane;
constant int kSquares[4] = {0, 1, 4, 9};

int one(int a) { return a * a + 1; }
float two(float a, float b) { return a - 2 * b; }
uchar4 three(uchar4 a, ushort b, bool c) { return c ? a + (uchar)b : a; }
float3 padded(float3 a) { return a.zxy; }
int8 wide(int8 a) { return a.s76543210; }
int position(int a, uint x, int y, ushort z) { return a + x + 100 * y + 10000 * z; }
int row(uint y) { return y; }
float named_x(float x) { return -x; }
int globals(int a, uint x) { return a * scale + shift.y + steps[x % 4] + kSquares[x % 4]; }
void tally(int a) { atomic_add(&count, a); }

static int width_of(rs_allocation allocation) { return rsAllocationGetDimX(allocation); }

int4 allocations(uint x, uint y) {
  const int sizes = 100 * width_of(plane) + 10 * rsAllocationGetDimY(plane) + rsAllocationGetDimZ(plane);
  return (int4)(width_of(line), sizes, rsGetElementAt_int(line, (int)x - 1), rsGetElementAt_float3(plane, x, y).z);
}

Number structs(Number a) {
  Number sum = bias;
  sum.whole += a.whole;
  sum.fraction += a.fraction;
  sum.tag += a.tag;
  return sum;
}

int pointers(int a) {
  int own[4] = {a, a, a, a};
  int sum = ((uchar*)steps)[4 * (a % 4)];
  const int* first = a % 2 ? (const int*)steps : (const int*)own;
  for (const int* at = first; at <= first + a % 4; ++at) sum += *at;
  return sum;
}

int constants(int a) { return ((constant uchar*)kSquares)[4 * a]; }
float library(float a) { return exp2(a) + sqrt(a); }

void old(const float* in, float* out) { *out = *in; }
int either(int a) { return rsAllocationGetDimX(a ? line : plane); }
int missing(int a);
int calls_missing(int a) { return missing(a); }
