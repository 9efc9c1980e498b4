// Every kernel here must leave its buffers and images, and print, exactly as it does on the interpreter. The test makes
// up the arguments: 8 KiB for each buffer, 1 KiB of local memory, images of 5x4x3 texels and every kind of sampler. The
// range is 40x3 from an offset, in workgroups of 16x2, so those at its edges are smaller.

#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable
#pragma OPENCL EXTENSION cl_khr_subgroups : enable

#define ID ((uint)get_global_linear_id())
#define LOCAL_ID ((uint)get_local_linear_id())
#define LOCAL_COUNT ((uint)(get_local_size(0) * get_local_size(1)))
#define NOINLINE __attribute__((noinline))

kernel void grid(global uint16* out, uint axis) {
  axis &= 1;
  out[ID] = (uint16)(get_global_id(0), get_global_id(1), get_global_size(axis), get_global_offset(axis), get_group_id(0),
                     get_group_id(1), get_num_groups(0), get_num_groups(1), get_local_id(axis), get_local_size(0),
                     get_local_size(1), get_enqueued_local_size(0), get_enqueued_local_size(1), get_work_dim(), LOCAL_ID,
                     get_global_id(2));
}

__attribute__((reqd_work_group_size(16, 2, 1))) kernel void required_size(global uint* out) { out[ID] = LOCAL_COUNT; }

// Arguments.

typedef struct {
  char tag;
  long wide;
  short table[7];
  float3 place;
} Padded;

typedef struct __attribute__((packed)) {
  uchar tag;
  uint word;
  ulong wide;
  ushort half_word;
} Packed;

kernel void small_arguments(global long* out, char a, ushort b, uchar3 c, long d, Packed e, short2 f) {
  out[ID] = a * 3 + b * 5 + c.x + c.z * 7 + d + e.word + e.wide + e.half_word + f.y;
}

kernel void large_arguments(global ulong* out, ulong16 a, char b, ulong16 c, constant uchar* d) {
  out[ID] = a.s0 + a.sf * b + c.s7 + c.s8 + d[ID];
}

typedef struct {
  short entries[200];
} Table;

kernel void indexed_argument(global long* out, Padded a, Table b) {
  out[ID] = a.table[ID % 7] + a.wide + a.tag + b.entries[ID % 200];
}

kernel void changed_argument(global Padded* out, Padded a) {
  a.table[ID % 7] = ID;
  out[ID].table[1] = a.table[ID % 3];
  out[ID].wide = a.wide;
}

// Memory.

kernel void packed_structs(global Packed* out, global const Packed* in) {
  out[ID].word = in[ID + 1].wide >> 20;
  out[ID].wide = in[ID].word * (ulong)in[ID].half_word;
}

kernel void wide_vectors(global int16* out, global const char16* in, global const ushort* loose, global long8* longs) {
  const int16 sum = convert_int16(in[ID]) * convert_int16(vload16(ID, loose + 1));
  out[ID] = shuffle(sum, convert_uint16(in[ID + 1])) + sum.s0123456789abcdef.sfedcba9876543210;
  longs[ID].odd = mul_hi(longs[ID].even, convert_long4(sum.lo.hi));
}

kernel void private_casts(global uint* out, global const uint* in) {
  union {
    uchar bytes[32];
    ushort halves[16];
    uint4 rows[2];
    ulong wide[4];
  } all;
  all.rows[0] = vload4(ID, in);
  all.rows[1] = vload4(ID + 1, in);
  all.bytes[in[ID] % 32] = ID;
  all.halves[in[ID] >> 28] += 77;
  out[ID] = (all.wide[ID % 4] >> 13) + all.rows[ID % 2].z;
}

kernel void local_casts(global uint4* out, global const uchar* in) {
  local uint4 rows[32];
  local uchar* bytes = (local uchar*)rows;
  for (uint i = LOCAL_ID; i < sizeof rows; i += LOCAL_COUNT) bytes[i] = in[i + ID];
  barrier(CLK_LOCAL_MEM_FENCE);
  out[ID] = rows[31 - LOCAL_ID] + vload4(LOCAL_ID % 31, (local uint*)rows + 1).wzyx;
}

kernel void local_arguments(global uint* out, local uint* first, local uchar* apart, local uint* second) {
  local uint third[32];
  first[LOCAL_ID] = out[ID];
  apart[LOCAL_ID] = ID;
  local uint *from = first, *to = second, *spare = third;
  for (uint step = 1; step < LOCAL_COUNT; step *= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    to[LOCAL_ID] = from[LOCAL_ID] + (LOCAL_ID >= step ? from[LOCAL_ID - step] : apart[0]);
    local uint* done = from;
    from = to;
    to = spare;
    spare = done;
  }
  out[ID] = from[LOCAL_ID];
}

NOINLINE uint blend(uint a, uint b, uint c) { return a * b + c; }

kernel void callee_with_more_arguments(global uint* out) { out[ID] = blend(out[ID], ID, LOCAL_ID); }

NOINLINE uint bump(uint* place, uint by) { return *place += by; }

kernel void generic_pointers(global uint* out, global uint* other) {
  local uint shared[32];
  uint own[2] = {ID, 2 * ID};
  shared[LOCAL_ID] = 5;
  uint* places[4] = {&other[ID], &shared[LOCAL_ID], &own[ID & 1], 0};
  uint* chosen = places[out[ID] % 4];
  const uint kind = (to_global(chosen) != 0) + 2 * (to_local(chosen) != 0) + 4 * (to_private(chosen) != 0);
  out[ID] = kind + 8 * (chosen ? bump(chosen, 3) : 0) + own[0] + own[1] + shared[LOCAL_ID];
}

kernel void pointers_as_numbers(global uint* out) {
  uint own[8];
  for (uint* at = own; at < own + 8; ++at) *at = out[ID] >> (at - own);
  const ulong address = (ulong)(private uint*)own + 4 * (ID % 8);
  *(global uint*)((ulong)out + 4 * ID) = *(private uint*)address;
}

kernel void struct_copies(global Padded* out, global const Padded* in) {
  local Padded shared[32];
  Padded own[2] = {in[ID], in[ID + 1]};
  shared[LOCAL_ID] = own[in[ID].tag & 1];
  barrier(CLK_LOCAL_MEM_FENCE);
  out[ID] = shared[LOCAL_COUNT - 1 - LOCAL_ID];
}

kernel void global_fence(global uint* out, global uint* notes) {
  notes[ID] = ID * ID;
  barrier(CLK_GLOBAL_MEM_FENCE);
  out[ID] = notes[ID ^ 1] + ((volatile global uint*)notes)[ID];
}

kernel void async_copies(global ushort2* out, global const ushort2* in, local ushort2* staged) {
  const uint group = get_group_id(1) * get_num_groups(0) + get_group_id(0);
  event_t event = async_work_group_strided_copy(staged, in + group, 50, 3, 0);
  wait_group_events(1, &event);
  event = async_work_group_copy(out + 50 * group, staged, 50, 0);
  wait_group_events(1, &event);
}

// Program-scope variables.

constant short primes[] = {2, 3, 5, 7, 11};
constant short* constant ends[] = {primes, primes + 4};
global uint tally[120] = {1, 2, 3};
global uint* second_tally = &tally[1];

kernel void program_scope(global uint* out) {
  tally[ID] += primes[ID % 5] * *ends[ID % 2];
  out[ID] = tally[ID] + (second_tally - tally);
}

// Atomics.

kernel void atomics(global int* out, global long* wide, global float* real) {
  local struct {
    int count;
    uchar flags[32];
  } shared;
  if (LOCAL_ID == 0) shared.count = 0;
  shared.flags[LOCAL_ID] = ID;
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add(&shared.count, shared.flags[LOCAL_ID ^ 1]);
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_min(&out[0], shared.count);
  atomic_xor(&out[1], shared.count + ID);
  atomic_cmpxchg(&out[2 + ID], out[2 + ID], ID);
  atom_add(wide, (long)ID << 31);
  atomic_xchg(&real[ID], 1.5f);
}

kernel void atomics_of_two_sizes(global ulong* out) {
  local ulong wide[2];
  if (LOCAL_ID == 0) wide[0] = wide[1] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add((local uint*)wide + LOCAL_ID % 2, 0xfffffff0u);
  atom_add(wide + 1, 0xfffffff0ul);
  barrier(CLK_LOCAL_MEM_FENCE);
  out[ID] = wide[0] ^ wide[1];
}

// Groups. Nothing here depends on the size of a subgroup.

kernel void workgroup_functions(global int8* out, global const int* in, global long* wide) {
  const int x = in[ID];
  out[ID] = (int8)(work_group_reduce_min(x), work_group_reduce_add((float)(x & 255)), work_group_scan_inclusive_max(x),
                   work_group_scan_exclusive_add(x), work_group_scan_exclusive_min((uint)x), work_group_broadcast(x, 3, 0),
                   work_group_any(x % 16 == 0), work_group_all(x % 16 != 0));
  wide[ID] = work_group_scan_inclusive_add(wide[ID]);
}

kernel void subgroup_functions(global uint4* out) {
  const uint lane = get_sub_group_local_id();
  out[ID] = (uint4)(sub_group_reduce_add(1) - get_sub_group_size(), sub_group_scan_exclusive_add(2) - 2 * lane,
                    sub_group_broadcast(LOCAL_ID, 0) + lane,
                    work_group_reduce_add((uint)(lane == 0)) - get_num_sub_groups());
}

// Integers.

kernel void integers(global int8* out, global const int2* in) {
  const int x = in[ID].x, y = in[ID].y >> ID % 31 | 1;
  out[ID] = (int8)(x % y, (x + 1) / y, (char)x % (char)y, x << y, rotate((uchar)x, (uchar)y), add_sat((short)x, (short)y),
                   clz((long)y) + popcount((ushort)x), (long)x * y % -1000003);
}

// Printing.

kernel void printing(global const int* in, global int* out) {
  if (ID != 7) return;
  out[0] = printf("%d%% %s %5.2f %v3hhd %v2ld|%c\n", in[0], "text", 2.5, vload3(0, (global const char*)in),
                  vload2(0, (global const long*)in), 'x');
  printf("%s %v2hhx %v8hlu\n", in[1] & 1 ? "odd" : "even", (uchar2)(1, 2), (uint8)(in[2]));
  if (in[3] & 1) {
    printf("one %d\n", in[4]);
  } else {
    printf("other %d\n", in[4]);
  }
}

// Images. An argument whose name ends in `i` has signed texels, one that ends in `u` unsigned ones, and one that ends
// in `r` only a red channel. The coordinates are eighths, so that filtering is exact.

#define AT(i) ((float)((int)(in[4 * ID + i] % 97) - 32) / 8)
#define INDEX (int4)(ID % 5, ID / 5 % 4, ID / 20 % 3, 0)

kernel void sample_2d(global float4* out, global const uint* in, read_only image2d_t image, sampler_t sampler) {
  out[ID] = read_imagef(image, sampler, (float2)(AT(0), AT(1)));
}

kernel void sample_3d(global float4* out, global const uint* in, read_only image3d_t image_r, sampler_t sampler) {
  out[ID] = read_imagef(image_r, sampler, (float4)(AT(0), AT(1), AT(2), 0));
}

kernel void sample_layers(global float4* out, global const uint* in, read_only image1d_array_t image, sampler_t sampler) {
  out[ID] = read_imagef(image, sampler, (float2)(AT(0), AT(1)));
}

constant sampler_t bordered = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;

kernel void integer_images(global int4* out, read_only image2d_array_t image_i, read_only image1d_t image_u,
                           read_only image1d_buffer_t buffer_u) {
  out[ID] = read_imagei(image_i, bordered, INDEX - 1) + as_int4(read_imageui(image_u, bordered, (int)ID - 2)) +
            as_int4(read_imageui(buffer_u, INDEX.x)) + read_imagei(image_i, INDEX);
}

kernel void image_writes(global float4* out, write_only image3d_t image_i, read_write image2d_t image) {
  if (ID < 60) write_imagei(image_i, INDEX, INDEX - 2);
  if (ID >= 20) return;
  out[ID] = read_imagef(image, INDEX.xy);
  write_imagef(image, INDEX.xy, out[ID].wzyx);
}

kernel void image_queries(global int8* out, read_only image3d_t image_i, write_only image2d_array_t image_r) {
  out[ID] = (int8)(get_image_dim(image_i), get_image_channel_order(image_r), get_image_channel_data_type(image_i),
                   get_image_array_size(image_r), get_image_channel_data_type(image_r));
}
