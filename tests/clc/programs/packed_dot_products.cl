// options: -cl-std=CL3.0
// out: 64776 8 -504 -248 0x7fffffff 0xffffffff
kernel void test(global int* out) {
  const uint a = out[0] + 0xff02;
  const uint b = 0xfe03;
  out[0] = dot_4x8packed_uu_uint(a, b);
  out[1] = dot_4x8packed_ss_int(a, b);
  out[2] = dot_4x8packed_us_int(a, b);
  out[3] = dot_4x8packed_su_int(a, b);
  out[4] = dot_acc_sat_4x8packed_ss_int(a, b, INT_MAX - 1);
  out[5] = dot_acc_sat_4x8packed_uu_uint(a, b, UINT_MAX - 1);
}
