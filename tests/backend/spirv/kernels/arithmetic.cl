// One operation in each kernel, whose name ends in the error that OpenCL allows it, in half units of the last place.

#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define TEST(name, Result, Operand, expression)                                                   \
  kernel void name(global Result* out, global const Operand* xs, global const Operand* ys, global const Operand* zs) { \
    const size_t i = get_global_id(0);                                                            \
    const Operand x = xs[i], y = ys[i], z = zs[i];                                                \
    out[i] = expression;                                                                          \
  }

// The names start with the types of the result and of the operands.
TEST(f32_f32_divide_5, float, float, x / y)
TEST(f32_f32_sqrt_6, float, float, sqrt(x))
TEST(f32_f32_fma_0, float, float, fma(x, y, z))
TEST(f32_f32_fma_cancelling_0, float, float, fma(x, y, isnormal(x * y) ? -(x * y) : z))
TEST(f32_f32_ldexp_0, float, float, ldexp(x, as_int(y) % 300))
TEST(f32_f32_extremes_0, float, float, fabs(fmin(x, fmax(y, z))))
TEST(f32_f32_sign_0, float, float, sign(x))
TEST(f32_f32_round_0, float, float, round(x))
TEST(f32_f32_zeros_0, float, float, x * 0.0f + copysign(0.0f, y))
TEST(i32_f32_compare_0, int, float, (x < y) + 2 * !(x >= y) + 4 * isnan(x) + 8 * isinf(y) + 16 * (x != z))

TEST(f64_f64_divide_0, double, double, x / y)
TEST(f64_f64_sqrt_0, double, double, sqrt(x))
TEST(f64_f64_fma_0, double, double, fma(x, y, z))
TEST(f64_f64_fma_cancelling_0, double, double, fma(x, y, isnormal(x * y) ? -(x * y) : z))
TEST(f64_f64_ldexp_0, double, double, ldexp(x, (int)as_long(y) % 2200))
TEST(f64_f64_floor_0, double, double, floor(x))
TEST(f64_f64_ceil_0, double, double, ceil(x))
TEST(f64_f64_trunc_0, double, double, trunc(x))
TEST(f64_f64_rint_0, double, double, rint(x))
TEST(f64_f64_round_0, double, double, round(x))

TEST(f16_f16_add_0, half, half, x + y)
TEST(f16_f16_divide_2, half, half, x / y)
TEST(f16_f16_fma_0, half, half, fma(x, y, z))
TEST(f32_f16_widen_0, float, half, x)

// libclc's functions, whose steps meet denormals that the device may flush.
TEST(f32_f32_sin_8, float, float, sin(x))
TEST(f32_f32_exp_6, float, float, exp(x))
TEST(f32_f32_log_6, float, float, log(x))
TEST(f32_f32_pow_32, float, float, pow(x, y))
TEST(f32_f32_atan2_12, float, float, atan2(x, y))
TEST(f32_f32_hypot_8, float, float, hypot(x, y))
TEST(f32_f32_fmod_0, float, float, fmod(x, y))
TEST(f32_f32_remainder_0, float, float, remainder(x, y))
TEST(f64_f64_exp_6, double, double, exp(x))
TEST(f64_f64_log_6, double, double, log(x))

#define IN_EACH_MODE(name, Result, Operand, conversion) \
  TEST(name##_rte_0, Result, Operand, conversion##_rte(x)) \
  TEST(name##_rtz_0, Result, Operand, conversion##_rtz(x)) \
  TEST(name##_rtp_0, Result, Operand, conversion##_rtp(x)) \
  TEST(name##_rtn_0, Result, Operand, conversion##_rtn(x))

IN_EACH_MODE(f16_f32, half, float, convert_half)
IN_EACH_MODE(f16_f64, half, double, convert_half)
IN_EACH_MODE(f16_i32, half, int, convert_half)
IN_EACH_MODE(f32_f64, float, double, convert_float)
IN_EACH_MODE(f32_i32, float, uint, convert_float)
IN_EACH_MODE(f32_i64, float, long, convert_float)
IN_EACH_MODE(f64_i64, double, ulong, convert_double)
IN_EACH_MODE(i32_f32, int, float, convert_int_sat)
IN_EACH_MODE(i64_f64, ulong, double, convert_ulong_sat)
IN_EACH_MODE(i16_f32, short, float, convert_short_sat)
