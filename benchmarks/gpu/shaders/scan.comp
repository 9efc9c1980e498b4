#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
// The exclusive prefix sums of each block of 512 numbers, from those of its subgroups.
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer In { uvec2 pairs[]; };
layout(binding = 1) writeonly buffer Out { uvec2 sums[]; };

shared uint totals[64];

void main() {
  const uvec2 pair = pairs[gl_GlobalInvocationID.x];
  const uint own = pair.x + pair.y;
  const uint through = subgroupInclusiveAdd(own);
  if (gl_SubgroupInvocationID == gl_SubgroupSize - 1) totals[gl_SubgroupID] = through;
  barrier();
  uint earlier = 0;
  for (uint i = gl_SubgroupInvocationID; i < gl_SubgroupID; i += gl_SubgroupSize) earlier += totals[i];
  const uint before = subgroupAdd(earlier) + through - own;
  sums[gl_GlobalInvocationID.x] = uvec2(before, before + pair.x);
}
