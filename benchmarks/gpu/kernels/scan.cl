// The exclusive prefix sums of each block of 512 numbers, by a sweep up a tree and one down.
#define BLOCK 512

kernel void scan(global const uint* in, global uint* out) {
  local uint tree[BLOCK];
  const int id = get_local_id(0);
  const int base = get_group_id(0) * BLOCK;
  tree[id] = in[base + id];
  tree[id + BLOCK / 2] = in[base + id + BLOCK / 2];

  int offset = 1;
  for (int busy = BLOCK / 2; busy > 0; busy >>= 1) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id < busy) tree[offset * (2 * id + 2) - 1] += tree[offset * (2 * id + 1) - 1];
    offset <<= 1;
  }
  if (id == 0) tree[BLOCK - 1] = 0;
  for (int busy = 1; busy < BLOCK; busy <<= 1) {
    offset >>= 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id < busy) {
      const int left = offset * (2 * id + 1) - 1;
      const int right = offset * (2 * id + 2) - 1;
      const uint before = tree[left];
      tree[left] = tree[right];
      tree[right] += before;
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  out[base + id] = tree[id];
  out[base + id + BLOCK / 2] = tree[id + BLOCK / 2];
}
