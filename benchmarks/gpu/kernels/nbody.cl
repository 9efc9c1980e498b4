// The acceleration of each body. A body is a place and, in w, a mass.
#define TILE 256

kernel void nbody(global const float4* bodies, global float4* accelerations, int count, float softening) {
  local float4 tile[TILE];
  const int id = get_local_id(0);
  const float4 own = bodies[get_global_id(0)];
  float3 sum = 0.0f;
  for (int start = 0; start < count; start += TILE) {
    tile[id] = bodies[start + id];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int j = 0; j < TILE; j++) {
      const float3 d = tile[j].xyz - own.xyz;
      const float inverse = rsqrt(d.x * d.x + d.y * d.y + d.z * d.z + softening);
      sum += d * (tile[j].w * inverse * inverse * inverse);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  accelerations[get_global_id(0)] = (float4)(sum, 0.0f);
}
