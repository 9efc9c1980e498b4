// c = a * b for square matrices, through tiles in local memory. Each work-item computes four rows of a column.
#define TILE 32
#define ROWS 4
#define STEP (TILE / ROWS)

kernel void matmul(global const float* a, global const float* b, global float* c, int n) {
  local float a_tile[TILE][TILE];
  local float b_tile[TILE][TILE];
  const int x = get_local_id(0);
  const int y = get_local_id(1);
  const int column = get_group_id(0) * TILE + x;
  const int row = get_group_id(1) * TILE + y;

  float sum[ROWS];
  for (int r = 0; r < ROWS; r++) sum[r] = 0.0f;
  for (int start = 0; start < n; start += TILE) {
    for (int r = 0; r < ROWS; r++) {
      a_tile[y + r * STEP][x] = a[(row + r * STEP) * n + start + x];
      b_tile[y + r * STEP][x] = b[(start + y + r * STEP) * n + column];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < TILE; k++) {
      for (int r = 0; r < ROWS; r++) sum[r] += a_tile[y + r * STEP][k] * b_tile[k][x];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  for (int r = 0; r < ROWS; r++) c[(row + r * STEP) * n + column] = sum[r];
}
