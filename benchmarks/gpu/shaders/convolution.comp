#version 450
// A square filter of any radius, with the picture's edges repeated.
layout(local_size_x = 32, local_size_y = 8) in;
layout(binding = 0) readonly buffer In { float picture[]; };
layout(binding = 1) readonly buffer Filter { float weights[]; };
layout(binding = 2) writeonly buffer Out { float filtered[]; };
layout(push_constant) uniform Sizes { ivec2 size; int radius; };

void main() {
  const ivec2 place = ivec2(gl_GlobalInvocationID.xy);
  const int side = 2 * radius + 1;
  float sum = 0.0;
  for (int dy = -radius; dy <= radius; dy++) {
    for (int dx = -radius; dx <= radius; dx++) {
      const ivec2 tap = clamp(place + ivec2(dx, dy), ivec2(0), size - 1);
      sum += picture[tap.y * size.x + tap.x] * weights[(dy + radius) * side + dx + radius];
    }
  }
  filtered[place.y * size.x + place.x] = sum;
}
