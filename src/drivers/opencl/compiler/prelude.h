#pragma once

#include <string_view>

namespace spinir::clc {

/// Clang reads this before each program. It stands in for what the LLVM-SPIRV translator loses, lacks or crashes on.
constexpr std::string_view kPrelude = R"cl(#pragma clang system_header

// SPIR-V's VecTypeHint has no sign, so the type's name travels as an annotation.
#define __spinir_text(x) #x
#define vec_type_hint(x) vec_type_hint(x), annotate(__spinir_text(vec_type_hint(x)))

// Clang's header lacks this channel type of OpenCL 2.1.
#define CLK_UNORM_INT_101010_2 0x10E0

// Clang would fold as_uchar4(1) through a vector of one component.
#define __builtin_astype(x, T) ({ __auto_type __spinir_x = x; __builtin_astype(__spinir_x, T); })

// The operands of barriers and fences must be constants. One that is not gets the strongest value.
#define __spinir_or(x, other) __builtin_choose_expr(__builtin_constant_p(x), (x), ((void)(x), (other)))
#if __OPENCL_C_VERSION__ >= 200
#define __spinir_flags(x) __spinir_or(x, CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE | CLK_IMAGE_MEM_FENCE)
#else
#define __spinir_flags(x) __spinir_or(x, CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#endif
#define __spinir_scope(x) __spinir_or(x, (memory_scope)__OPENCL_MEMORY_SCOPE_ALL_SVM_DEVICES)
#define __spinir_order(x) __spinir_or(x, (memory_order)__ATOMIC_SEQ_CST)
#define barrier(flags) barrier(__spinir_flags(flags))
#define mem_fence(flags) mem_fence(__spinir_flags(flags))
#define read_mem_fence(flags) read_mem_fence(__spinir_flags(flags))
#define write_mem_fence(flags) write_mem_fence(__spinir_flags(flags))
#define sub_group_barrier(flags, ...) sub_group_barrier(__spinir_flags(flags) __VA_OPT__(, __spinir_scope(__VA_ARGS__)))

#if __OPENCL_C_VERSION__ >= 200
#define work_group_barrier(flags, ...) \
  work_group_barrier(__spinir_flags(flags) __VA_OPT__(, __spinir_scope(__VA_ARGS__)))
#define atomic_work_item_fence(flags, order, scope) \
  atomic_work_item_fence(__spinir_flags(flags), __spinir_order(order), __spinir_scope(scope))

// Only integers can be compared and exchanged, so floats go as their bits.
#define __spinir_bits(From, To) \
  static inline __attribute__((overloadable, nodebug)) To __spinir_bits_of(From x) { return __builtin_astype(x, To); }
#define __spinir_pointer(From, To) \
  static inline __attribute__((overloadable, nodebug)) To* __spinir_bits_of(From* x) { return (To*)x; }
#define __spinir_exchangeable(From, To) \
  __spinir_bits(From, To) __spinir_pointer(From, To) __spinir_pointer(volatile atomic_##From, volatile atomic_##To)
__spinir_exchangeable(int, int)
__spinir_exchangeable(uint, uint)
__spinir_exchangeable(float, uint)
#if defined(cl_khr_int64_base_atomics) && defined(cl_khr_int64_extended_atomics)
__spinir_exchangeable(long, long)
__spinir_exchangeable(ulong, ulong)
#ifdef cl_khr_fp64
__spinir_exchangeable(double, ulong)
#endif
#endif
#define __spinir_exchange(function, object, expected, desired, ...) ({ \
  __auto_type __spinir_expected = expected; \
  __typeof__(+*__spinir_expected) __spinir_desired = desired; \
  function(__spinir_bits_of(object), __spinir_bits_of(__spinir_expected), __spinir_bits_of(__spinir_desired) \
           __VA_OPT__(, ) __VA_ARGS__); })
#define atomic_compare_exchange_strong(...) __spinir_exchange(atomic_compare_exchange_strong, __VA_ARGS__)
#define atomic_compare_exchange_weak(...) __spinir_exchange(atomic_compare_exchange_weak, __VA_ARGS__)
#define atomic_compare_exchange_strong_explicit(...) \
  __spinir_exchange(atomic_compare_exchange_strong_explicit, __VA_ARGS__)
#define atomic_compare_exchange_weak_explicit(...) __spinir_exchange(atomic_compare_exchange_weak_explicit, __VA_ARGS__)
#endif

// The packed forms of cl_khr_integer_dot_product.
#define __spinir_u(x) as_uchar4((uint)(x))
#define __spinir_s(x) as_char4((uint)(x))
#define dot_4x8packed_uu_uint(a, b) dot(__spinir_u(a), __spinir_u(b))
#define dot_4x8packed_ss_int(a, b) dot(__spinir_s(a), __spinir_s(b))
#define dot_4x8packed_us_int(a, b) dot(__spinir_u(a), __spinir_s(b))
#define dot_4x8packed_su_int(a, b) dot(__spinir_s(a), __spinir_u(b))
#define dot_acc_sat_4x8packed_uu_uint(a, b, c) dot_acc_sat(__spinir_u(a), __spinir_u(b), (uint)(c))
#define dot_acc_sat_4x8packed_ss_int(a, b, c) dot_acc_sat(__spinir_s(a), __spinir_s(b), (int)(c))
#define dot_acc_sat_4x8packed_us_int(a, b, c) dot_acc_sat(__spinir_u(a), __spinir_s(b), (int)(c))
#define dot_acc_sat_4x8packed_su_int(a, b, c) dot_acc_sat(__spinir_s(a), __spinir_u(b), (int)(c))
)cl";

}  // namespace spinir::clc
