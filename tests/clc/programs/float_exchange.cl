// options: -cl-std=CL3.0
// items: 4
// out: 0x40c00000 0 0 0x40180000 1 0
kernel void test(global int* out) {
  global atomic_float* single = (global atomic_float*)out;
  float old = 0;
  while (!atomic_compare_exchange_weak(single, &old, old + get_local_id(0))) continue;
  global atomic_double* wide = (global atomic_double*)(out + 2);
  double seen = 0;
  while (!atomic_compare_exchange_strong_explicit(wide, &seen, seen + get_local_id(0), memory_order_relaxed,
                                                  memory_order_relaxed, memory_scope_work_group))
    continue;
  int zero = 0;
  atomic_compare_exchange_strong((global atomic_int*)out + 4, &zero, 1.5f);
}
