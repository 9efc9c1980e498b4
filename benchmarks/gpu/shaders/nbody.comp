#version 450
// The acceleration of each body. A body is a place and, in w, a mass.
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer In { vec4 bodies[]; };
layout(binding = 1) writeonly buffer Out { vec4 accelerations[]; };
layout(push_constant) uniform Settings { uint count; float softening; };

shared vec4 tile[gl_WorkGroupSize.x];

void main() {
  const vec3 own = bodies[gl_GlobalInvocationID.x].xyz;
  vec3 sum = vec3(0.0);
  for (uint start = 0; start < count; start += gl_WorkGroupSize.x) {
    tile[gl_LocalInvocationID.x] = bodies[start + gl_LocalInvocationID.x];
    barrier();
    for (uint j = 0; j < gl_WorkGroupSize.x; j++) {
      const vec4 other = tile[j];
      const vec3 d = other.xyz - own;
      const float inverse = inversesqrt(dot(d, d) + softening);
      sum += d * (other.w * inverse * inverse * inverse);
    }
    barrier();
  }
  accelerations[gl_GlobalInvocationID.x] = vec4(sum, 0.0);
}
