kernel void copy(global const float* in, global float* out, int count) {
  const int i = get_global_id(0);
  if (i < count) out[i] = in[i];
}
