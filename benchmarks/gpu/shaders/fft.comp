#version 450
// The Fourier transform of each row of 512 complex numbers, in Stockham's order.
const uint N = 512;
const float PI = 3.14159265358979;

layout(local_size_x = N / 2) in;
layout(binding = 0) readonly buffer In { vec2 samples[]; };
layout(binding = 1) writeonly buffer Out { vec2 spectrum[]; };

shared vec2 row[N];

vec2 times(vec2 a, vec2 b) { return vec2(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }

void main() {
  const uint id = gl_LocalInvocationID.x;
  const uint base = gl_WorkGroupID.x * N;
  vec2 even = samples[base + id];
  vec2 odd = samples[base + id + N / 2];
  for (uint span = 1; span < N; span *= 2) {
    const uint k = id & (span - 1);
    const float angle = -PI * float(k) / float(span);
    const vec2 turned = times(odd, vec2(cos(angle), sin(angle)));
    row[2 * id - k] = even + turned;
    row[2 * id - k + span] = even - turned;
    barrier();
    even = row[id];
    odd = row[id + N / 2];
    barrier();
  }
  spectrum[base + id] = even;
  spectrum[base + id + N / 2] = odd;
}
