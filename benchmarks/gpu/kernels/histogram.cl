// Counts bytes, first in local memory.
#define BINS 256

kernel void histogram(global const uchar4* pixels, global uint* bins, uint count) {
  local uint own[BINS];
  for (int i = get_local_id(0); i < BINS; i += get_local_size(0)) own[i] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint i = get_global_id(0); i < count; i += get_global_size(0)) {
    const uchar4 pixel = pixels[i];
    atomic_inc(&own[pixel.x]);
    atomic_inc(&own[pixel.y]);
    atomic_inc(&own[pixel.z]);
    atomic_inc(&own[pixel.w]);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int i = get_local_id(0); i < BINS; i += get_local_size(0)) atomic_add(&bins[i], own[i]);
}
