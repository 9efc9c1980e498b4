// Each kernel follows the options of spinir-run under which it prints the same on a GPU as on the interpreter.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_subgroups : enable

// --zeros 0=35 --global 7,5 --local 4,2 --offset 10,20
kernel void short_last_groups(global uint16* p) {
  p[get_global_linear_id()] =
      (uint16)(get_global_id(0), get_global_id(1), get_local_size(0), get_local_size(1), get_enqueued_local_size(0),
               get_enqueued_local_size(1), get_group_id(0), get_group_id(1), get_num_groups(0), get_num_groups(1),
               get_global_size(0), get_global_offset(1), get_work_dim(), get_local_id(0), get_local_id(1),
               get_local_linear_id());
}

// --zeros 0=110 --global 110 --local 70
kernel void short_last_subgroups(global uint8* p) {
  uint id = get_global_id(0);
  p[id] = (uint8)(get_sub_group_size(), get_num_sub_groups(), get_enqueued_num_sub_groups(), get_sub_group_id(),
                  get_sub_group_local_id(), sub_group_reduce_add(id), sub_group_scan_inclusive_max(id * 7 % 50),
                  sub_group_broadcast(id, 3));
}

typedef struct {
  char tag;
  float2 scale;
} Extra;

// --local 2 --zeros 0=2 --local-memory 1=2 --values 2=1,2 --arg 3=0,0,-4 --arg 4=1,0,10 --arg 5=0.5 --local-memory 6=3
kernel void arguments_of_every_kind(global float* p, local float* a, constant float* table, short3 v, Extra e, double d,
                                    local char* b) {
  local int own[2];
  int id = get_local_id(0);
  a[id] = table[id];
  b[id] = own[id] = 100 + id;
  barrier(CLK_LOCAL_MEM_FENCE);
  p[id] = a[1 - id] * e.scale.y + v.z + e.tag + d + b[1 - id] + own[1 - id];
}

// --local 64 --zeros 0=64 --local-memory 1=16000
kernel void much_local_memory(global uint* p, local uint* shared) {
  for (uint i = get_local_id(0); i < 16000; i += 64) shared[i] = i;
  barrier(CLK_LOCAL_MEM_FENCE);
  p[get_local_id(0)] = shared[15999 - 251 * get_local_id(0)];
}

global int numbers[3] = {10, 20, 30};
global int* global middle = &numbers[1];

// --zeros 0=3 --arg 1=3
kernel void generic_pointers(global int* out, int count) {
  local int shared;
  int own = 3;
  shared = 2;
  int* all[3] = {middle, &shared, &own};
  for (int i = 0; i < count; ++i) out[i] = *all[i] + (to_global(all[i]) ? 100 : to_local(all[i]) ? 200 : 300);
}

// --zeros 0=8 --arg 1=2048 --arg 2=16777217 --arg 3=-300.5
kernel void halves_and_rounding(global float* p, half h, int big, float x) {
  p[0] = h + (half)1;
  p[1] = convert_float_rtp(big);
  p[2] = convert_float_rtn(big);
  p[3] = convert_char_sat(x);
  p[4] = convert_int_rte(x);
  p[5] = convert_int_rtn(x);
  p[6] = convert_ushort_sat(big);
  p[7] = round(x);
}

// --zeros 0=3 --values 1=nan,2.5,-3 --global 3
kernel void nan_becomes_zero(global long4* p, global const double* in) {
  double x = in[get_global_id(0)];
  p[get_global_id(0)] = (long4)((int)x, (long)(float)x, (int)(float)x, convert_short_sat(x));
}

// --zeros 0=36 --values 1=0,1,-1,2147483647,-2147483648,123456789 --global 6,6
kernel void integer_functions(global int16* p, global const int* in) {
  int a = in[get_global_id(0)], b = in[get_global_id(1)];
  p[get_global_linear_id()] =
      (int16)(add_sat(a, b), sub_sat(a, b), mul_hi(a, b), mul_hi((uint)a, (uint)b), hadd(a, b), rhadd(a, b),
              abs_diff(a, b), clz(a), ctz(a), popcount(a), rotate(a, b), add_sat((char)a, (char)b), clz((short)a),
              mul_hi((long)a << 20, (long)b << 20), sub_sat((uint)a, (uint)b), rotate((uchar)a, (uchar)b));
}

// --values 0=1..70 --local 70
kernel void work_group_scan(global int* p) { p[get_local_id(0)] = work_group_scan_exclusive_add(p[get_local_id(0)]); }

// --zeros 0=20 --groups 50 --local 128
kernel void histogram(global int* counts) {
  local int own[16];
  int id = get_local_id(0), all = get_global_id(0);
  if (id < 16) own[id] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_inc(&own[all * all % 13]);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (id < 16) atomic_add(&counts[id], own[id]);
  atomic_min(&counts[16], 100 - all);
  atomic_xor(&counts[17], all * all);
  for (int old = 0, seen; id == 0 && (seen = atomic_cmpxchg(&counts[18], old, old + 3)) != old;) old = seen;
}

// --zeros 0=64 --local 64
kernel void subgroups_after_divergence(global int* p) {
  int id = get_local_id(0), sum = 0;
  for (int i = 0; i < id; ++i) sum += i * id % 7;
  p[id] = sub_group_scan_exclusive_add(sum) + sub_group_all(id != 40);
}
