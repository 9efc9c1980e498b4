#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require

// The work of examples/graphs/reduce.spvasm as three dispatches. Each keeps the grid of the next up to date as it
// appends to a list, so no dispatch is spent on that.
layout(constant_id = 0) const uint stage = 0;
// Whether the first stage makes one atomic for each workgroup, or one for each subgroup.
layout(constant_id = 1) const bool by_workgroup = false;
layout(local_size_x = 256) in;

struct List {
  uint groups[3];
  uint count;
  uint padding[28];
};

layout(binding = 0) buffer Numbers { uint numbers[]; };
layout(binding = 1) buffer Result { uint sum, count; } result;
layout(binding = 2) buffer Lists { List lists[2]; };
layout(binding = 3) buffer Odd { uint odd[]; };
layout(binding = 4) buffer Parts { uvec2 parts[]; };

shared uint running;
shared uint group_start;

uint append(uint list, uint count) {
  uint start = atomicAdd(lists[list].count, count);
  uint more_groups = (start + count + 255) / 256 - (start + 255) / 256;
  if (more_groups != 0) atomicAdd(lists[list].groups[0], more_groups);
  return start;
}

void filter_odd(uint i) {
  uint number = i < numbers.length() ? numbers[i] : 0;
  bool is_odd = (number & 1) != 0;
  uvec4 ballot = subgroupBallot(is_odd);
  uint count = subgroupBallotBitCount(ballot);
  uint start = 0;
  if (by_workgroup) {
    if (gl_LocalInvocationIndex == 0) running = 0;
    barrier();
    if (subgroupElect()) start = atomicAdd(running, count);
    barrier();
    if (gl_LocalInvocationIndex == 0) group_start = append(0, running);
    barrier();
    start += group_start;
  } else if (subgroupElect()) {
    start = append(0, count);
  }
  uint place = subgroupBroadcastFirst(start) + subgroupBallotExclusiveBitCount(ballot);
  if (is_odd) odd[place] = number;
}

void sum(uint i) {
  uint count = min(lists[0].count - gl_WorkGroupID.x * 256, 256);
  uint number = gl_LocalInvocationIndex < count ? odd[i] : 0;
  if (gl_LocalInvocationIndex == 0) running = 0;
  barrier();
  uint ours = subgroupAdd(number);
  if (subgroupElect()) atomicAdd(running, ours);
  barrier();
  if (gl_LocalInvocationIndex == 0) parts[append(1, 1)] = uvec2(running, count);
}

void total(uint i) {
  uvec2 ours = subgroupAdd(i < lists[1].count ? parts[i] : uvec2(0));
  if (subgroupElect()) {
    atomicAdd(result.sum, ours.x);
    atomicAdd(result.count, ours.y);
  }
}

void main() {
  if (stage == 0) filter_odd(gl_GlobalInvocationID.x);
  if (stage == 1) sum(gl_GlobalInvocationID.x);
  if (stage == 2) total(gl_GlobalInvocationID.x);
}
