// The work-item functions are defined for every dimension.
// items: 2
// out: 2 1 1 1 1 0 0 0 0 1 0
kernel void test(global int* out) {
  if (get_global_id(0) == 0) return;
  const uint zero = out[0];
  out[0] = get_local_size(zero);
  out[1] = get_local_size(zero + 3);
  out[2] = get_global_size(zero + 4);
  out[3] = get_num_groups(zero - 1);
  out[4] = get_local_size(3);
  out[5] = get_global_id(zero + 3);
  out[6] = get_local_id(zero + 4);
  out[7] = get_group_id(7);
  out[8] = get_global_offset(zero - 1);
  out[9] = get_global_id(zero);
  out[10] = get_global_id(-1);
}
