// options: -cl-std=CL3.0
// items: 64
// out: 63 1
static void meet(cl_mem_fence_flags flags, memory_scope scope, memory_order order) {
  barrier(flags);
  mem_fence(flags);
  read_mem_fence(flags);
  write_mem_fence(flags);
  work_group_barrier(flags);
  work_group_barrier(flags, scope);
  sub_group_barrier(flags, scope);
  atomic_work_item_fence(flags, order, scope);
}

kernel void test(global int* out) {
  local int ids[64];
  ids[get_local_id(0)] = get_local_id(0);
  meet(CLK_LOCAL_MEM_FENCE, memory_scope_work_group, memory_order_acq_rel);
  int flags = CLK_LOCAL_MEM_FENCE - 1;
  barrier(++flags);
  if (get_local_id(0) != 0) return;
  out[0] = ids[63];
  out[1] = flags;
}
