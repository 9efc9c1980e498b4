// A square filter of any radius, with the picture's edges repeated.
kernel void convolution(global const float* in, constant float* filter, global float* out, int width, int height,
                        int radius) {
  const int x = get_global_id(0);
  const int y = get_global_id(1);
  const int side = 2 * radius + 1;
  float sum = 0.0f;
  for (int dy = -radius; dy <= radius; dy++) {
    const int row = clamp(y + dy, 0, height - 1);
    for (int dx = -radius; dx <= radius; dx++) {
      const int column = clamp(x + dx, 0, width - 1);
      sum += in[row * width + column] * filter[(dy + radius) * side + dx + radius];
    }
  }
  out[y * width + x] = sum;
}
