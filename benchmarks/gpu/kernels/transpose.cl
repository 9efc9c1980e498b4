// The spare column keeps a column of the tile out of one bank.
#define TILE 32
#define STEP 8

kernel void transpose(global const float* in, global float* out, int width, int height) {
  local float tile[TILE][TILE + 1];
  const int x = get_local_id(0);
  const int y = get_local_id(1);
  const int left = get_group_id(0) * TILE;
  const int top = get_group_id(1) * TILE;
  for (int i = 0; i < TILE; i += STEP) tile[y + i][x] = in[(top + y + i) * width + left + x];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int i = 0; i < TILE; i += STEP) out[(left + y + i) * height + top + x] = tile[x][y + i];
}
