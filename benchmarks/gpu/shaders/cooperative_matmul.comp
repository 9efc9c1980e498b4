#version 450
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
// c = a * b for square matrices of halves, summed in floats. Four subgroups of 32 each compute a quarter of a tile.
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer A { uvec4 a[]; };
layout(binding = 1) readonly buffer B { uvec4 b[]; };
layout(binding = 2) writeonly buffer C { float c[]; };
layout(push_constant) uniform Sizes { uint n; };

const uint TILE = 128;
const uint DEPTH = 32;
const uint BLOCKS = TILE / 2 / 16;
// Halves move in eights. A spare eight in each row spreads the columns over the banks.
const uint A_STRIDE = DEPTH / 8 + 1;
const uint B_STRIDE = TILE / 8 + 1;
shared uvec4 a_tile[TILE * A_STRIDE];
shared uvec4 b_tile[DEPTH * B_STRIDE];

#define Left coopmat<float16_t, gl_ScopeSubgroup, 16, 16, gl_MatrixUseA>
#define Right coopmat<float16_t, gl_ScopeSubgroup, 16, 16, gl_MatrixUseB>
#define Sum coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator>

void main() {
  const uvec2 corner = gl_WorkGroupID.xy * TILE;
  const uvec2 quarter = uvec2(gl_SubgroupID % 2, gl_SubgroupID / 2) * (TILE / 2);
  Sum sums[BLOCKS][BLOCKS];
  [[unroll]] for (uint i = 0; i < BLOCKS; i++) {
    [[unroll]] for (uint j = 0; j < BLOCKS; j++) sums[i][j] = Sum(0.0);
  }

  for (uint start = 0; start < n; start += DEPTH) {
    [[unroll]] for (uint turn = 0; turn < TILE * DEPTH / 8; turn += gl_WorkGroupSize.x) {
      const uint i = turn + gl_LocalInvocationID.x;
      const uvec2 in_a = uvec2(i % (DEPTH / 8), i / (DEPTH / 8));
      const uvec2 in_b = uvec2(i % (TILE / 8), i / (TILE / 8));
      a_tile[in_a.y * A_STRIDE + in_a.x] = a[((corner.y + in_a.y) * n + start) / 8 + in_a.x];
      b_tile[in_b.y * B_STRIDE + in_b.x] = b[((start + in_b.y) * n + corner.x) / 8 + in_b.x];
    }
    barrier();
    [[unroll]] for (uint k = 0; k < DEPTH; k += 16) {
      Left left[BLOCKS];
      [[unroll]] for (uint i = 0; i < BLOCKS; i++) {
        coopMatLoad(left[i], a_tile, (quarter.y + 16 * i) * A_STRIDE + k / 8, A_STRIDE,
                    gl_CooperativeMatrixLayoutRowMajor);
      }
      [[unroll]] for (uint j = 0; j < BLOCKS; j++) {
        Right right;
        coopMatLoad(right, b_tile, k * B_STRIDE + quarter.x / 8 + 2 * j, B_STRIDE, gl_CooperativeMatrixLayoutRowMajor);
        [[unroll]] for (uint i = 0; i < BLOCKS; i++) sums[i][j] = coopMatMulAdd(left[i], right, sums[i][j]);
      }
    }
    barrier();
  }

  [[unroll]] for (uint i = 0; i < BLOCKS; i++) {
    [[unroll]] for (uint j = 0; j < BLOCKS; j++) {
      const uvec2 place = corner + quarter + 16 * uvec2(j, i);
      coopMatStore(sums[i][j], c, place.y * n + place.x, n, gl_CooperativeMatrixLayoutRowMajor);
    }
  }
}
