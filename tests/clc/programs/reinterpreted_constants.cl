// out: 3 0x3ff00000 0x04030201
kernel void test(global int* out) {
  const uint bytes = 0x04030201;
  out[0] = as_uchar4(bytes).z;
  out[1] = as_int2(1.0).y;
  out[2] = as_int(as_short2(as_float(as_uchar4(bytes))));
}
