#version 450
// c = a * b for square matrices, through tiles in shared memory. Each invocation computes a block of 4 by 4.
layout(local_size_x = 16, local_size_y = 16) in;
layout(binding = 0) readonly buffer A { float a[]; };
layout(binding = 1) readonly buffer B { float b[]; };
layout(binding = 2) writeonly buffer C { float c[]; };
layout(push_constant) uniform Sizes { uint n; };

const uint TILE = 64;
const uint DEPTH = 16;
shared float a_tile[TILE][DEPTH];
shared float b_tile[DEPTH][TILE];

void main() {
  const uint x = gl_LocalInvocationID.x;
  const uint y = gl_LocalInvocationID.y;
  const uint left = gl_WorkGroupID.x * TILE;
  const uint top = gl_WorkGroupID.y * TILE;

  float sum[4][4];
  for (uint i = 0; i < 4; i++) {
    for (uint j = 0; j < 4; j++) sum[i][j] = 0.0;
  }
  for (uint start = 0; start < n; start += DEPTH) {
    for (uint i = 0; i < 4; i++) {
      a_tile[y + 16 * i][x] = a[(top + y + 16 * i) * n + start + x];
      b_tile[y][x + 16 * i] = b[(start + y) * n + left + x + 16 * i];
    }
    barrier();
    for (uint k = 0; k < DEPTH; k++) {
      for (uint i = 0; i < 4; i++) {
        for (uint j = 0; j < 4; j++) sum[i][j] += a_tile[y + 16 * i][k] * b_tile[k][x + 16 * j];
      }
    }
    barrier();
  }
  for (uint i = 0; i < 4; i++) {
    for (uint j = 0; j < 4; j++) c[(top + y + 16 * i) * n + left + x + 16 * j] = sum[i][j];
  }
}
