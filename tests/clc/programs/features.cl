// One use of each optional feature that needs no image.
// options: -cl-std=CL3.0
// items: 4
// out: 6 4 12 3 1000 7 0x80000000 70
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

global atomic_int counter = 8;

static int through_generic(int* p) { return *p; }

kernel void test(global int* out) {
  const int id = get_local_id(0);
  const int sum = sub_group_reduce_add(id);
  atomic_fetch_add(&counter, 1);
  const int most = work_group_reduce_max(id + 1);
  work_group_barrier(CLK_GLOBAL_MEM_FENCE);
  if (id != 0) return;
  int seven = 7;
  out[0] = sum;
  out[1] = most;
  out[2] = atomic_load(&counter);
  out[3] = (half)(id + 1.5f) * 2.0h;
  out[4] = rint(exp10(id + 3.0));
  out[5] = through_generic(&seven);
  out[6] = bit_reverse(id + 1);
  out[7] = dot((uchar4)(1, 2, 3, 4), (uchar4)(5, 6, 7, 8 + id));
}
