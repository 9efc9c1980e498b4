// Six ordinary kernels. Each writes its results to its first argument.

#define TILE 16

kernel void matrix_product(global float* c, global const float* a, global const float* b, int n) {
  local float a_tile[TILE][TILE];
  local float b_tile[TILE][TILE];
  const int x = get_local_id(0), y = get_local_id(1);
  const int column = get_global_id(0), row = get_global_id(1);
  float sum = 0;
  for (int start = 0; start < n; start += TILE) {
    a_tile[y][x] = a[row * n + start + x];
    b_tile[y][x] = b[(start + y) * n + column];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < TILE; ++k) sum += a_tile[y][k] * b_tile[k][x];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  c[row * n + column] = sum;
}

kernel void reduction(global uint* sums, global const uint* values) {
  local uint partial[256];
  const uint id = get_local_id(0);
  partial[id] = values[get_global_id(0)];
  for (uint stride = 128; stride > 0; stride /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id < stride) partial[id] += partial[id + stride];
  }
  if (id == 0) sums[get_group_id(0)] = partial[0];
}

kernel void scan(global uint* sums, global const uint* values) {
  local uint partial[256];
  const uint id = get_local_id(0);
  partial[id] = values[get_global_id(0)];
  for (uint stride = 1; stride < 256; stride *= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    const uint before = id >= stride ? partial[id - stride] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    partial[id] += before;
  }
  sums[get_global_id(0)] = partial[id];
}

kernel void stencil(global float* next, global const float* grid, int n) {
  const int x = get_global_id(0), y = get_global_id(1);
  const int at = y * n + x;
  if (x == 0 || y == 0 || x == n - 1 || y == n - 1)
    next[at] = grid[at];
  else
    next[at] = 0.5f * grid[at] + 0.125f * (grid[at - 1] + grid[at + 1] + grid[at - n] + grid[at + n]);
}

kernel void histogram(global uint* counts, global const uint* values, uint n) {
  local uint bins[256];
  const uint id = get_local_id(0);
  bins[id] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint i = get_global_id(0); i < n; i += get_global_size(0)) atomic_inc(&bins[values[i] % 256]);
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add(&counts[id], bins[id]);
}

kernel void n_body(global float4* accelerations, global const float4* bodies, int n) {
  const float4 self = bodies[get_global_id(0)];
  float4 sum = 0;
  for (int i = 0; i < n; ++i) {
    const float4 other = bodies[i];
    const float4 d = (float4)(other.xyz - self.xyz, 0);
    const float inverse = rsqrt(d.x * d.x + d.y * d.y + d.z * d.z + 1);
    sum += d * (other.w * inverse * inverse * inverse);
  }
  accelerations[get_global_id(0)] = sum;
}
