// options: -cl-denorms-are-zero
// out: 0 2
kernel void test(global int* out) {
  out[0] = as_int(as_float(out[0] + 1) * 2.0f);
  out[1] = as_long(as_double(out[1] + 1L) * 2.0);
}
